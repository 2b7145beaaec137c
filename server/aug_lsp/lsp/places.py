"""Paths and byte offsets to URIs and positions, and back."""

from pathlib import Path

from lsprotocol import types

from aug_lsp.base.text import BOM, Location, Position, Unit, width
from aug_lsp.host.documents import Document
from aug_lsp.host.workspace import Workspace
from aug_lsp.lsp.uris import Uris, path_of


class Places:
    def __init__(self, workspace: Workspace) -> None:
        self.unit = Unit.UTF16
        self.uris = Uris()
        self._workspace = workspace

    def path(self, uri: str) -> Path | None:
        document = self._workspace.by_uri.get(uri)
        return document.path if document else path_of(uri)

    def document(self, uri: str) -> Document | None:
        """An open file, under any of its spellings."""
        path = self.path(uri)
        return self._workspace.by_uri.get(uri) or (self._workspace.documents.get(path) if path else None)

    def uri(self, path: Path) -> str:
        document = self._workspace.documents.get(path)
        return document.uri if document else self.uris.spell(path)

    def offset(self, path: Path, position: types.Position) -> int:
        lines = self._workspace.source(path).editor_lines
        place = Position(position.line, max(position.character - self._mark_width(path, position.line), 0))
        if (document := self._workspace.documents.get(path)) and document.is_transcoded:
            shown = document.shown.editor_lines
            return lines.offset(shown.position(shown.offset(place, self.unit)))
        return lines.offset(place, self.unit)

    def position(self, path: Path, offset: int) -> types.Position:
        lines = self._workspace.source(path).editor_lines
        if (document := self._workspace.documents.get(path)) and document.is_transcoded:
            lines, offset = document.shown.editor_lines, document.shown.editor_lines.offset(lines.position(offset))
        place = lines.position(offset, self.unit)
        return types.Position(place.line, place.column + self._mark_width(path, place.line))

    def range(self, location: Location) -> types.Range:
        return types.Range(self.position(location.path, location.start), self.position(location.path, location.end))

    def location(self, location: Location) -> types.Location:
        return types.Location(self.uri(location.path), self.range(location))

    def width(self, text: str) -> int:
        """How many columns a piece of text takes."""
        return width(text.encode("utf-8", "replace"), self.unit)

    def _mark_width(self, path: Path, line: int) -> int:
        """The columns that a byte order mark takes on this line: none, unless the editor keeps it in the text."""
        document = self._workspace.documents.get(path) if line == 0 else None
        return self.width("\ufeff") if document and document.shown.data.startswith(BOM) else 0
