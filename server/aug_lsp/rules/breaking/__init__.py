"""A descriptor against an earlier one. These rules run for `aug-lsp breaking`, not in a check."""
