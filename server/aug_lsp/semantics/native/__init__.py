"""Pairs a package's `extern C` declarations with its descriptor entries, headers and libraries.

`bindings(snapshot, path)` is the entry point: it matches each extern to the entry of the same module and name, and
lists their differences as data. For example, `extern C _f(int y)` against an entry whose parameter is `x` gives one
`WrongLabel`. Rules, hover and the interpreter each put that into their own words. `deviations` is the part of it that
the checks of a clean file need. `unpaired.py` covers what has no partner, and `prototypes.py` what the headers and
libraries say about a symbol.
"""
