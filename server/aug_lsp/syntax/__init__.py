"""Turns August text into typed nodes. No other package knows tree-sitter or the names in the grammar.

The entry point is `parser.parse`, which gives a `nodes.Module` for any bytes. tree-sitter parses the text, and
`lowering` converts its tree to nodes. If the text has errors, `recovery` explains them and finds the ranges to leave
out, and the rest is parsed again. If the body of `f` is `x += 1` and `return 1`, the first statement becomes a
`Broken` node with one problem, and `f` and its `return` are kept.
"""
