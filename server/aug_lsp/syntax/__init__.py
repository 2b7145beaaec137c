"""August text to typed nodes. The only code that knows tree-sitter and the names in the grammar."""
