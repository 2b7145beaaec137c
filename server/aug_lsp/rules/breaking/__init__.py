"""Compares a descriptor with an earlier one, for `aug-lsp breaking`.

`compare.breaks` pairs the entries and `changes.py` describes each difference, such as a parameter that is now consumed.
"""
