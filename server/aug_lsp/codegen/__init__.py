"""Writes August declarations, descriptor entries and C, for fixes, hover and `aug-lsp generate`.

`august.py` and `entries.py` translate one item in each direction: an entry `_add` with an `i64` parameter `x` becomes
`extern C _add(int x)`, and back. `externs.py` and `descriptor.py` do so for a whole package, `adapter.py` writes its C
side, and `sides.py` runs all three. `starter.py` writes a new package. Changes to a file that exists are small edits,
which keep its layout and, through `comments.py`, its comments.
"""
