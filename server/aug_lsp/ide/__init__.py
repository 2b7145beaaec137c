"""Editor features as functions of a snapshot. They answer in byte offsets, and know nothing of LSP."""
