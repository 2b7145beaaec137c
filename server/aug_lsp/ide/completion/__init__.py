"""Completion in source files, the descriptor and the manifest.

The entry point is `complete`. Code that is being typed rarely parses, so the tokens before the cursor decide what kind
of word to offer. Where types are needed, `repair` parses the file again with a stand-in for the unfinished statement.
For example, after `return values(tensor).` it parses `(values(tensor))`, and offers the members of that type.
"""

from pathlib import Path

from aug_lsp.ide.completion.august import complete_source
from aug_lsp.ide.completion.documents import complete_json
from aug_lsp.ide.results import Completions
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.snapshot import Snapshot

TRIGGERS = (".", '"')


def complete(snapshot: Snapshot, path: Path, offset: int, *, templates: bool = False) -> Completions:
    """`templates` adds whole statements and declarations, which need an editor that knows snippets."""
    found = None
    if path.suffix == ".aug":
        found = complete_source(snapshot, path, offset, templates)
    elif path.name in (DESCRIPTOR, MANIFEST):
        found = complete_json(snapshot, path, offset)
    return found or Completions(offset, offset)
