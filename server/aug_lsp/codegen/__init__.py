"""Writes August declarations, descriptor entries and C prototypes, for fixes, hover and `generate`."""
