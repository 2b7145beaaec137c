"""The pass that checks who may read, change, lend and keep each object, and what tasks hold and throw.

`bodies.check_loans` walks a body. Each object that the body makes or receives is a bit, and each value is the set
of objects that it may be (`objects`). In `alias = items; borrow items: alias.length()`, both names have the same bit,
so the read of `alias` overlaps the loan of `items`, and the pass records a fault for `rules`.
"""
