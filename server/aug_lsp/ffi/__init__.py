"""Calls native libraries through ctypes, from descriptor entries alone. No other package loads a package's library.

`library.open_library` loads the files, and `Library.bind` turns an entry into a Python function. That function lowers
its arguments (`inputs`), calls C, and lifts the outputs (`results`): a `utf8` parameter becomes a pointer and a length,
and a nonzero status becomes a `NativeError`. A `watching.Watcher` can observe each step.
"""
