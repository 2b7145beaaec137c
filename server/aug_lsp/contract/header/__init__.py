"""Reads C headers with libclang, which runs in a process of its own and sees only the files it is handed."""
