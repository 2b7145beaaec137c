"""From an error-free tree-sitter tree to typed nodes, with the few rules that the grammar leaves to this pass."""
