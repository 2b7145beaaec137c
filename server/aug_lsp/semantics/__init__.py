"""What a program means, as queries over a snapshot. The rules, the editor features and the interpreter all read these.

Each folder builds on the ones before it: `names` resolves imports and variables, `native` pairs each extern with its
entry and its prototype, `types` knows signatures and members, and `flow` follows ownership, errors and tasks through a
body. For example, `native.bindings.bindings(snapshot, path)` tells how each extern of a file differs from its entry.
Results are data: the wording of a finding belongs to `rules`.
"""
