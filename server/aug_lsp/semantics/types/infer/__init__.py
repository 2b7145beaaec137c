"""Type inference: builds the typed model of each body.

`files.typed` runs `bodies.infer_body` on each body of a file. That makes one pass in running order. It hands each
expression the type that its place expects, which literals and closures need, and gets the expression's type back. For
`optional int n = find()`, then `if n != null: show(n)`, the condition narrows `n` inside the block, so the model has
`int` for the last `n`. A fault is recorded once and its expression becomes `FAULTY`, about which nothing more is said.
"""
