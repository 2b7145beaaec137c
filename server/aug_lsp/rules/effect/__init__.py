"""Rules about an extern's `uses` and `changes`, such as changing a parameter that is only read.

`clauses.py` resolves each path in those clauses, and reports where they differ from the entry.
"""
