"""Changes to a file's bytes."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Source, Span


class Edit(Struct, frozen=True):
    """Replaces the bytes from `start` up to `end`. The text already has the file's line ends."""

    path: Path
    start: int
    end: int
    text: str

    def collides_with(self, other: "Edit") -> bool:
        """Edits that touch collide too: the order of their texts would be a guess."""
        return self.path == other.path and self.start <= other.end and other.start <= self.end


def replace_range(source: Source, start: int, end: int, text: str) -> Edit:
    """`text` is written with LF, and gets the file's line ends."""
    return Edit(source.path, start, end, text.replace("\n", source.newline))


def replace(source: Source, span: Span, text: str) -> Edit:
    return replace_range(source, span.start, span.end, text)


def insert(source: Source, offset: int, text: str) -> Edit:
    return replace_range(source, offset, offset, text)


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits are of one file and do not overlap. Insertions at one offset keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < done:
            raise ValueError(f"overlapping edits in {edit.path} at byte {edit.start}")
        pieces += [data[done : edit.start], edit.text.encode("utf-8", "surrogateescape")]
        done = edit.end
    return b"".join([*pieces, data[done:]])
