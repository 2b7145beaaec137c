"""Converts an error-free tree-sitter tree to typed nodes, and checks the few rules that the grammar leaves out.

The entry point is `module.lower`. It works from the leaves up: `items`, `statements`, `expressions` and `signatures`
each have a table with a builder for every kind of node, which gets the node's children already lowered. For `a.b`, the
builder of `member_expression` is called as `Member(0, 3, Name(0, 1, "a"), Name(2, 3, "b"))`. `builders` has the
conventions. This is the hottest code of a cold check, so the walk itself is in C (`native/python/fold.c`).
"""
