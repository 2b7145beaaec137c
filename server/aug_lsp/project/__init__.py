"""Which files make up a project, and what they hold now.

`Snapshot` is the entry point: unsaved text laid over the disk. Everything else is a query of it, so an answer is
refreshed when a file that it read changes. For example, `package_of(snapshot, path)` finds a file's project,
`source_tree` lists that project's modules, and `module` parses one.
"""
