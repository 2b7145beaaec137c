"""Reads the symbols and target of ELF, Mach-O and PE libraries and of archives, without loading them."""
