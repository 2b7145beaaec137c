"""Reads C headers with libclang, which runs in a process of its own and sees only the files it is handed.

The entry point is `Budget.read`. It takes a `Request` with a header's text, the texts that it may include and a target,
and returns a `Reply` with the prototypes, the error record's layout and Clang's errors. For `int f(void);` the reply
has one `Declaration` with the symbol `f`. `isolation` manages the process, and `reader` is what runs in it.
"""
