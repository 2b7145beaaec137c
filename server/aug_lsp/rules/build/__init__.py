"""What can go wrong when the library is built."""
