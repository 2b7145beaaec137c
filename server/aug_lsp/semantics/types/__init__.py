"""Types, signatures and members: what is known of a declaration without reading its body.

The entry point is `members.Lookup`. It reads each file's `outline`, which holds the signatures and shapes of its
declarations but no positions, and the tables of `builtins`. So an edit inside a body invalidates nothing here.
`arguments.match_arguments` then pairs a call's arguments with a signature's parameters. The checker, the editor and the
interpreter all use these two. For example, for `names.get(index=0)` on a `List<string>`, `Lookup.method` returns
`get(int index) returns T` with `T` bound to `string`, and `match_arguments` gives `index` the position 0.
"""
