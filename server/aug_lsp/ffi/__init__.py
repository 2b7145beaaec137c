"""The only code that loads a native library. It calls C from a descriptor's entries alone."""
