"""A file's bytes, and the one place where byte offsets become lines and columns."""

import re
from bisect import bisect_right
from enum import StrEnum
from functools import cached_property
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Protocol

from msgspec import Struct

BOM = b"\xef\xbb\xbf"
_INDENTATION = re.compile(rb"[ \t]*")
_LONG_LINE = 512
_STRETCH = re.compile(rb"(?s).{256}[\x80-\xbf]{0,3}")
"""A piece of a long line that does not end inside a character."""


class Span(Protocol):
    """Anything that covers the bytes from `start` up to `end`."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Location(Struct, frozen=True, order=True):
    path: Path
    start: int
    end: int

    def touches(self, other: "Location") -> bool:
        """Whether the two overlap or meet at an end."""
        return self.path == other.path and self.start <= other.end and other.start <= self.end


class Position(Struct, frozen=True, order=True):
    """A line and a column, both counted from 0."""

    line: int
    column: int


class Unit(StrEnum):
    """What a column counts. The values are LSP's names."""

    BYTES = "utf-8"
    UTF16 = "utf-16"
    CODE_POINTS = "utf-32"


class Lines:
    """A line index. A byte order mark takes no column, and no position lies inside a line break."""

    def __init__(self, data: bytes, *, breaks_at_cr: bool = False) -> None:
        self._data = data
        lines = data.splitlines(keepends=True) if breaks_at_cr else BytesIO(data)
        self._starts = [len(BOM) if data.startswith(BOM) else 0, *accumulate(map(len, lines))]
        if data and not data.endswith((b"\n", b"\r") if breaks_at_cr else b"\n"):
            self._starts.pop()
        self._milestones: dict[tuple[int, Unit, str], tuple[list[int], list[int]]] = {}

    def __len__(self) -> int:
        return len(self._starts)

    def line_at(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset) - 1, 0)

    def start(self, line: int) -> int:
        """Where a line begins; the end of the file for a line past the last."""
        return self._starts[line] if line < len(self._starts) else len(self._data)

    def end(self, line: int) -> int:
        """Where a line's text ends, before its line break."""
        start, end = self.start(line), self.start(line + 1)
        if line + 1 >= len(self._starts):
            return end
        return end - 2 if self._data.endswith(b"\r\n", start, end) else end - 1

    def text(self, line: int) -> str:
        return self._data[self.start(line) : self.end(line)].decode("utf-8", "replace")

    def position(self, offset: int, unit: Unit = Unit.CODE_POINTS) -> Position:
        line = self.line_at(offset)
        start, end = self.start(line), min(offset, self.end(line))
        column = 0
        if end - start > _LONG_LINE:
            offsets, columns = self._milestones_of(line, unit, "replace")
            index = bisect_right(offsets, end) - 1
            start, column = offsets[index], columns[index]
        return Position(line, column + width(self._data[start:end], unit, "replace"))

    def offset(self, position: Position, unit: Unit = Unit.CODE_POINTS) -> int:
        """The byte offset of a position. A column past the end of its line means that end."""
        offset, end = self.start(position.line), self.end(position.line)
        column = 0
        if end - offset > _LONG_LINE:
            offsets, columns = self._milestones_of(position.line, unit, "surrogateescape")
            index = max(bisect_right(columns, position.column) - 1, 0)
            offset, column = offsets[index], columns[index]
            end = offsets[index + 1] if index + 1 < len(offsets) else end
        for character in self._data[offset:end].decode("utf-8", "surrogateescape"):
            if column >= position.column:
                break
            size = len(character.encode("utf-8", "surrogateescape"))
            offset += size
            column += size if unit is Unit.BYTES else 2 if unit is Unit.UTF16 and size == 4 else 1
        return offset

    def _milestones_of(self, line: int, unit: Unit, errors: str) -> tuple[list[int], list[int]]:
        """Offsets along a long line and their columns, so that no answer has to count from the line's start."""
        key = (line, unit, errors)
        if key not in self._milestones:
            offsets, columns = [self.start(line)], [0]
            for stretch in _STRETCH.finditer(self._data, self.start(line), self.end(line)):
                offsets.append(stretch.end())
                columns.append(columns[-1] + width(stretch[0], unit, errors))
            self._milestones[key] = offsets, columns
        return self._milestones[key]


def width(data: bytes, unit: Unit, errors: str = "replace") -> int:
    """How many columns the bytes take."""
    if unit is Unit.BYTES or data.isascii():
        return len(data)
    text = data.decode("utf-8", errors)
    return len(text) if unit is Unit.CODE_POINTS else len(text.encode("utf-16-le", "surrogatepass")) // 2


class Source:
    """The exact bytes of one file, saved or not."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.data = data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.data == other.data and self.path == other.path

    def __hash__(self) -> int:
        return hash((self.path, self.data))

    def __repr__(self) -> str:
        return f"Source({str(self.path)!r}, {len(self.data)} bytes)"

    @cached_property
    def lines(self) -> Lines:
        """Lines as the August compiler, git and the command line count them: only LF starts one."""
        return Lines(self.data)

    @cached_property
    def editor_lines(self) -> Lines:
        """Lines as LSP counts them: a lone CR starts one too."""
        has_lone_cr = self.data.count(b"\r") != count_crlf(self.data)
        return Lines(self.data, breaks_at_cr=True) if has_lone_cr else self.lines

    @cached_property
    def newline(self) -> str:
        """The line end that inserted text should use."""
        return "\r\n" if 2 * count_crlf(self.data) > self.data.count(b"\n") else "\n"

    def text(self, span: Span) -> str:
        return self.data[span.start : span.end].decode("utf-8", "replace")

    def locate(self, span: Span) -> Location:
        return Location(self.path, span.start, span.end)

    def indentation(self, offset: int) -> str:
        """The spaces and tabs that begin the line which holds `offset`."""
        found = _INDENTATION.match(self.data, self.lines.start(self.lines.line_at(offset)))
        return found[0].decode() if found else ""

    def line_start(self, offset: int) -> int:
        return self.lines.start(self.lines.line_at(offset))

    def line_end(self, offset: int) -> int:
        """Where the text of the line that holds `offset` ends, before its line break."""
        return self.lines.end(self.lines.line_at(offset))

    def begins_line(self, offset: int) -> bool:
        """Whether only whitespace lies between the start of its line and `offset`."""
        return not self.data[self.lines.start(self.lines.line_at(offset)) : offset].strip()


def count_crlf(data: bytes) -> int:
    """Quick for a file without any, since one byte is found many times faster than two."""
    return data.count(b"\r\n") if b"\r" in data else 0


def is_utf16(data: bytes) -> bool:
    """Detects UTF-16 by its byte order mark, or by four ASCII characters at the start."""
    return re.match(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}", data) is not None
