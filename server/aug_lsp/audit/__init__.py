"""`aug-lsp test --audit`: runs cases under guard, repeats their native calls, and words what that shows."""
