"""The pages of what can go wrong when code runs, such as a failed assertion.

There is no check here: `evaluation.findings` reports these.
"""
