"""The state of an editor session, independent of the protocol: open files, checking, live evaluation and consent.

`Session` is the entry point. One worker thread (`scheduler.py`) runs the editor's messages in order, and calls
`Session.work` when it is idle. After a keystroke, for example, `Workspace.update` changes the snapshot, and `work`
checks the projects, publishes the findings that changed, and starts the file's cases in a child process. Results go out
through the `Editor` interface, which `lsp/` implements.
"""
