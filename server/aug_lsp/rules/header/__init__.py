"""Rules that compare C headers and sources with the descriptor, such as a `float` where the entry calls for `double`.

`prototypes.py` and `definitions.py` word the reports of `semantics.native.headers`, and `fixes.py` edits the C.
"""
