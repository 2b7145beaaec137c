"""Editor features, as functions of a snapshot. They work in byte offsets and know nothing of LSP.

Each feature is a module or a folder, and returns the types of `results`. Most begin by asking `names` what is under the
cursor: `navigation.definition(snapshot, path, offset)` finds that target, and returns the place of its declaration.
"""
