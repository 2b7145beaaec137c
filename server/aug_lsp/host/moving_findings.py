"""Keeps findings on their code while it is edited, for those that are too costly to work out at each keystroke."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.edits import changed_range
from aug_lsp.base.text import Location
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.native_code import LANGUAGES
from aug_lsp.project.snapshot import Snapshot, read_or_empty


class MovingFindings:
    def __init__(
        self, workspace: Workspace, findings: Iterable[Diagnostic], texts: Mapping[Path, bytes] | None = None
    ) -> None:
        """The findings' offsets are into `texts`, and for any other file into its saved text."""
        self._workspace = workspace
        self._findings = list(findings)
        paths = {path for finding in self._findings for path in _paths_of(finding)}
        disk, given = Snapshot(), texts or {}
        self._texts = {path: given[path] if path in given else read_or_empty(disk, path).data for path in paths}

    def now(self) -> list[Diagnostic]:
        """The findings, placed in the editor's current text."""
        texts = {path: self._workspace.source(path).data for path in self._texts}
        changes = {path: changed_range(old, texts[path]) for path, old in self._texts.items() if old != texts[path]}

        def moved(place: Location) -> Location:
            if place.path not in changes:
                return place
            start, old_end, new_end = changes[place.path]
            if place.start >= old_end:
                return Location(place.path, place.start + new_end - old_end, place.end + new_end - old_end)
            if place.end <= start:
                return place
            # The change may be several edits around the place, so look for its text, nearest to where it was.
            old, new = self._texts[place.path][place.start : place.end], texts[place.path]
            found = (new.find(old, place.start, new_end + len(old)), new.rfind(old, start, place.end))
            if starts := [each for each in found if each >= 0]:
                nearest = min(starts, key=lambda each: abs(each - place.start))
                return Location(place.path, nearest, nearest + len(old))
            return Location(place.path, min(place.start, new_end), min(place.end, len(new)))

        if changes:
            self._findings = [
                structs.replace(
                    finding,
                    location=moved(finding.location),
                    related=tuple(Note(moved(note.location), note.message) for note in finding.related),
                    fixes=(),
                )
                for finding in self._findings
            ]
            self._texts = texts
        return self._findings


def off_saved_code(workspace: Workspace, finding: Diagnostic) -> Diagnostic:
    """Moves a finding's notes from the saved text of native sources, which is what was compiled, to the editor's."""
    paths = _paths_of(finding)
    documents = (workspace.documents.get(path) for path in paths if is_compiled_source(path))
    if not any(document and document.is_edited for document in documents):
        return finding
    texts = {path: workspace.source(path).data for path in paths if not is_compiled_source(path)}
    return MovingFindings(workspace, [finding], texts).now()[0]


def _paths_of(finding: Diagnostic) -> set[Path]:
    return {finding.location.path, *(note.location.path for note in finding.related)}


def is_compiled_source(path: Path) -> bool:
    """Headers do not count, since evaluation compares entries with their unsaved text."""
    return path.suffix in (*LANGUAGES, ".rs", ".zig")
