"""Converts an error-free tree-sitter tree to typed nodes, and checks the few rules that the grammar leaves out.

The entry point is `items.lower_item`. Each function takes the shared `Context` as `cx` and one tree-sitter node, and
tables choose the function by the node's type: a `binary_expression` for `a + 1` becomes
`Binary("+", Name("a"), Constant(1))`. `items` calls `statements`, which calls `expressions`. This is the hottest code
of a cold check, which is why it builds tuples from lists rather than from generators.
"""
