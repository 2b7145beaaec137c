"""Limits on nesting. Deeper code is refused with one problem, so code that walks the nodes can safely recurse."""

MAX_NESTING = 200
"""Blocks, brackets and elements inside one another. The scanner's state has room for no more."""

MAX_DEPTH = 1000
"""Levels of the syntax tree. Each operator of a chain is a level; the branches of an `if` are not."""

RECURSION_LIMIT = 20_000
"""Enough Python frames to walk the deepest tree."""
