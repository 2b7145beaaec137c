"""Repeats a finding of native code on the line of C and on the entry, where an editor would else show only a link."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.text import Location
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native_code import CODE_SUFFIXES
from aug_lsp.rules.eval.failures import CRASH


def with_echoes(workspace: Workspace, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Many cases may crash on one line, so each place gets one echo of a rule."""
    seen: set[tuple[str, Location]] = set()
    for finding in findings:
        yield finding
        for echo in echoes(workspace, finding):
            if (echo.code, echo.location) not in seen:
                seen.add((echo.code, echo.location))
                yield echo


def echoes(workspace: Workspace, finding: Diagnostic) -> Iterator[Diagnostic]:
    if finding.code != CRASH.code and finding.family != "promise":
        return
    # The first note in C is the innermost frame.
    own = [note for note in finding.related if workspace.belongs(note.location.path)]
    in_c = next((note for note in own if note.location.path.suffix in CODE_SUFFIXES), None)
    on_entry = next((note for note in own if note.location.path.name == DESCRIPTOR), None)
    is_on_entry = finding.location.path.name == DESCRIPTOR
    origin = Note(finding.location, "the entry" if is_on_entry else "reached from here")
    for note in filter(None, (in_c, None if is_on_entry else on_entry)):
        related = (origin, *(other for other in finding.related if other != note))
        message = f"{finding.message}; {note.message}" if note is in_c else finding.message
        yield structs.replace(finding, location=note.location, message=message, related=related, fixes=())
