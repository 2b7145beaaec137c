"""`aug-lsp fuzz`: audits calls that are generated from the descriptor.

`engine.fuzz` is the entry point. `explorer.Explorer` chooses each next program: `seeds` from the package's cases, edge
`values`, and `mutations` of programs that did something new. `search.Runner` runs them by the hundred in a child, under
the `probe`, and every child runs in the `sandbox`. `failures` confirms what looks wrong in a fresh process and
shrinks it, `wording` makes the finding, and `kept` saves it for the next run.
"""
