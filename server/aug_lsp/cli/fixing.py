"""`--fix` and `--diff`. Fixes are tried on unsaved buffers, and only the outcome reaches the disk."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Source
from aug_lsp.base.wording import counted
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.check import check_package
from aug_lsp.rules.fixing import compatible_fixes, edits_of
from aug_lsp.rules.manifest.repin import with_repin

_MAX_ROUNDS = 100


class Fixed(Struct):
    count: int = 0
    before: dict[Path, bytes] = {}
    after: dict[Path, bytes] = {}

    @property
    def summary(self) -> str:
        return f"{counted(self.count, 'fix', 'fixes')} to {counted(len(self.after), 'file')}"


def fix_in_buffers(snapshot: Snapshot, packages: Sequence[Package], *, unsafe: bool) -> Fixed:
    """Applies fixes to the snapshot's buffers. One fix can uncover another, so it repeats until none is left."""
    fixed = Fixed()
    for package in packages:
        seen: set[tuple[Edit, ...]] = set()
        for _ in range(_MAX_ROUNDS):
            fixes = compatible_fixes(check_package(snapshot, package), unsafe=unsafe)
            edits = edits_of(fixes)
            if not edits or edits in seen:
                break
            seen.add(edits)
            fixed.count += len(fixes)
            _apply(snapshot, with_repin(snapshot, edits), fixed)
    for path in [path for path, data in fixed.after.items() if data == fixed.before[path]]:
        del fixed.before[path], fixed.after[path]
    return fixed


def _apply(snapshot: Snapshot, edits: Sequence[Edit], fixed: Fixed) -> None:
    for path, own in grouped(edits, lambda edit: edit.path).items():
        source = read(snapshot, path)
        if isinstance(source, Source):
            fixed.before.setdefault(path, source.data)
            fixed.after[path] = apply_edits(source.data, own)
            snapshot.set_buffer(path, fixed.after[path])
