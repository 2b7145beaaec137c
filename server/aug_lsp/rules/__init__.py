"""Turns a snapshot into findings. The entry point is `check.check_package`.

It runs each check that `registry.py` lists, then drops what `selection.py` silences. Each folder is one family of
codes, in which a rule sits with its manual page and its fixes; the files beside the folders serve several families.
The layers below do the analysis, and a rule words the result. For example, `semantics.native` finds that an extern
lacks a parameter of its entry, and `signature/parameters.py` reports that with a fix for each side.
"""
