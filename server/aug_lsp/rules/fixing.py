"""Keeps comments through every fix, and chooses fixes that can be applied together."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Source
from aug_lsp.codegen.comments import keep_comments
from aug_lsp.project.snapshot import Snapshot, read


def with_comments_kept(snapshot: Snapshot, finding: Diagnostic) -> Diagnostic:
    """Rewrites a finding's fixes so that they delete no comment. Every finding passes through here."""
    fixes = tuple(_keeping_comments(snapshot, fix) for fix in finding.fixes)
    return finding if fixes == finding.fixes else structs.replace(finding, fixes=fixes)


def _keeping_comments(snapshot: Snapshot, fix: Fix) -> Fix:
    changed: dict[Edit, Edit] = {}
    for path in {edit.path for edit in fix.edits if edit.start < edit.end and edit.path.suffix != ".json"}:
        if isinstance(source := read(snapshot, path), Source):
            edits = [edit for edit in fix.edits if edit.path == path]
            changed.update(zip(edits, keep_comments(source, edits), strict=True))
    return structs.replace(fix, edits=tuple(changed.get(edit, edit) for edit in fix.edits))


def preferred_fix(finding: Diagnostic, *, unsafe: bool) -> Fix | None:
    return next((fix for fix in finding.fixes if fix.safe or unsafe), None)


def compatible_fixes(findings: Iterable[Diagnostic], *, unsafe: bool = False) -> list[Fix]:
    """Each finding's preferred fix. One that collides with an earlier fix is left for the next round."""
    chosen = []
    taken: dict[Path, list[Edit]] = {}
    for finding in findings:
        fix = preferred_fix(finding, unsafe=unsafe)
        if fix is None or any(_collides(edit, taken.get(edit.path, [])) for edit in fix.edits):
            continue
        chosen.append(fix)
        for edit in fix.edits:
            insort(taken.setdefault(edit.path, []), edit, key=_extent)
    return chosen


def edits_of(fixes: Iterable[Fix]) -> tuple[Edit, ...]:
    """All the fixes' edits. One that several fixes share, such as an import, appears once."""
    return tuple(dict.fromkeys(edit for fix in fixes for edit in fix.edits))


def _collides(edit: Edit, taken: list[Edit]) -> bool:
    """True if `edit` conflicts with a taken edit. Those are sorted and disjoint, so only two need testing."""
    index = bisect_left(taken, _extent(edit), key=_extent)
    touching = (other for other in taken[max(index - 1, 0) : index + 1] if edit.touches(other))
    return any(other != edit and not (_only_adds(edit) and _only_adds(other)) for other in touching)


def _extent(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


def _only_adds(edit: Edit) -> bool:
    """True for inserting whole lines or JSON list items; several of those can share one position."""
    is_whole = edit.text.startswith(",") if edit.path.suffix == ".json" else edit.text.endswith("\n")
    return edit.start == edit.end and is_whole
