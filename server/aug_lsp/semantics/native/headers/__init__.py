"""The C headers that declare a package's symbols, compared with its descriptor."""
