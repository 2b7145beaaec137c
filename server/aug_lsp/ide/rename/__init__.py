"""Renames names (`rename.rename`) and moves files (`files.edits_for_moves`), completely or not at all.

A rename finds every occurrence of the target, checks `preconditions` and `conflicts`, and returns edits or a `Refusal`.
Renaming the local `x` to `y`, for example, turns the shorthand `f(x)` into `f(x=y)`.
"""
