"""Passes over the typed model of each body: moves, errors, tasks and calls. They work out no types of their own.

`inference.walked` walks each body of a file once, in the order in which it runs, and records faults and calls in a
`Body`. `inference.solved` then propagates errors and bounds along the calls. For `close(box); size(box)`, the first
call adds the move of `box` to the walk's history, and the second finds it there and records a fault for `rules`.
"""
