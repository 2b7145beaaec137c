"""Evaluation in disposable processes. `Session` forks them; `Evaluator` keeps a session warm for an editor."""
