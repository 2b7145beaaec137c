"""Finds what the name at a position refers to, and everywhere else that it occurs.

The entry points are `occurrences.found_at` and `found_everywhere`. Each `in_*` module lists the occurrences in one kind
of text, each with a target; equal targets are one thing. An extern's label `count`, for example, has the same `Input`
target in its declaration, in calls, in the descriptor and in the C prototype.
"""
