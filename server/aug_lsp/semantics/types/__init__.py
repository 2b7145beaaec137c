"""Types, signatures and members, and the typed `model` of each body, which `infer` builds from them.

For declarations, the entry point is `members.Lookup`. It reads each file's `outline`, which holds signatures and
shapes but no positions, and the tables of `builtins`. So an edit inside a body invalidates none of its answers.
`arguments.match_arguments` then pairs a call's arguments with a signature's parameters. The checker, the editor and the
interpreter all use these two. For example, for `names.get(index=0)` on a `List<string>`, `Lookup.method` returns
`get(int index) returns T` with `T` bound to `string`, and `match_arguments` gives `index` the position 0.
"""
