"""Readers of the descriptor, the manifest, C headers and binaries. Knows nothing of August source."""
