"""Keeps `bindingsSha256` true when edits change a descriptor."""

from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.base.text import Source
from aug_lsp.contract.manifest import DIGEST
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import manifest
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.manifest.digest import pin, pinned_line_ends


def with_repin(snapshot: Snapshot, edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Adds an edit that pins the new digest of each edited descriptor, replacing any other edit of that digest."""
    edits = tuple(edits)
    for path in dict.fromkeys(edit.path for edit in edits if edit.path.name == DESCRIPTOR):
        edits = _repinned(snapshot, path, edits)
    return edits


def _repinned(snapshot: Snapshot, path: Path, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    pinned, source = manifest(snapshot, path.parent), read(snapshot, path)
    if pinned is None or not isinstance(source, Source) or pinned.document.place(DIGEST) is None:
        return edits
    digest = pinned.document.locate(DIGEST)
    others = tuple(
        edit for edit in edits if (edit.path, edit.start, edit.end) != (digest.path, digest.start, digest.end)
    )
    is_rewritten = any(
        edit.path == digest.path and edit.start < digest.end and digest.start < edit.end for edit in others
    )
    # A digest that fits other line ends shows that something converts them, whatever git says here.
    if is_rewritten or pinned_line_ends(pinned, source.data):
        return others
    fix = pin(snapshot, pinned, apply_edits(source.data, (edit for edit in edits if edit.path == path)))
    return others + fix.edits if fix else others
