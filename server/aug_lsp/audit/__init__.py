"""`aug-lsp test --audit`: finds the promises of a descriptor that its library breaks.

`auditor.Auditor` is the entry point: `run` takes a case, `run_main` an application, `run_program` a `Program`, and
`finish` gives the findings. Each runs in a child under `inspector.Inspector`, which guards inputs, watches the heap,
checks outputs and records a sample of the calls as a `Program`. `repeating` then replays that program to look for leaks
and races. For example, a `strlen` on a text input touches a guard page, and `findings` words that as an input overrun.
`fuzz.probe.Probe` makes the same checks on many programs in one process.
"""
