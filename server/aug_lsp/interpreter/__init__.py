"""The interpreter and the test runner. It knows nothing of processes or findings."""
