"""Rules that compare C headers with the descriptor, such as a `float` where the entry calls for `double`.

`prototypes.check_headers` words the report of `semantics.native.headers`, and `fixes.py` edits the header.
"""
