"""Applying many fixes at once."""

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
        if fix is None or any(_collide(edit, other) for edit in fix.edits for other in taken.get(edit.path, ())):
            continue
        chosen.append(fix)
        for edit in fix.edits:
            taken.setdefault(edit.path, []).append(edit)
    return chosen


def edits_of(fixes: Iterable[Fix]) -> tuple[Edit, ...]:
    """An edit that several fixes share, such as one import, is made once."""
    return tuple(dict.fromkeys(edit for fix in fixes for edit in fix.edits))


def _collide(edit: Edit, other: Edit) -> bool:
    if not edit.collides_with(other) or edit == other:
        return False
    return not (_adds_lines(edit) and _adds_lines(other))


def _adds_lines(edit: Edit) -> bool:
    """Whole lines of August can go in at one place in any order."""
    return edit.start == edit.end and edit.path.suffix == ".aug" and edit.text.endswith("\n")
