"""Recorded native calls as programs. Checking never imports this package.

`program.Program` is the one representation, `verify.verify` checks it, and `run.replay` runs it and tells an observer
each event. `record` makes programs, and `shrink`, `batch`, `autodiff`, `saved` and `to_c` transform or print them. For
example, `sum(tensor(values=[1.0]))` becomes a constant, two calls and a release.
"""
