"""Applying many fixes at once."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix
from aug_lsp.base.edits import Edit


def preferred_fix(finding: Diagnostic, *, unsafe: bool) -> Fix | None:
    return next((fix for fix in finding.fixes if fix.safe or unsafe), None)


def compatible_fixes(findings: Iterable[Diagnostic], *, unsafe: bool = False) -> list[Fix]:
    """Each finding's preferred fix, less those that collide with an earlier one: they wait for the next round."""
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
    """An edit that several fixes share, such as one import, is made once."""
    return tuple(dict.fromkeys(edit for fix in fixes for edit in fix.edits))


def _collides(edit: Edit, taken: list[Edit]) -> bool:
    """The taken edits are in order and do not overlap, so only the two neighbours can be in the way."""
    index = bisect_left(taken, _extent(edit), key=_extent)
    touching = (other for other in taken[max(index - 1, 0) : index + 1] if edit.collides_with(other))
    return any(other != edit and not (_only_adds(edit) and _only_adds(other)) for other in touching)


def _extent(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


def _only_adds(edit: Edit) -> bool:
    """Whole lines of August, and further items of a JSON list, can go in at one place in any order."""
    is_whole = edit.text.startswith(",") if edit.path.suffix == ".json" else edit.text.endswith("\n")
    return edit.start == edit.end and is_whole
