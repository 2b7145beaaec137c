"""Changes to a file's bytes."""

from collections.abc import Iterable
from typing import AnyStr

from aug_lsp.base.text import Location, Source, Span


class Edit(Location, frozen=True):
    """Replaces the bytes from `start` up to `end`. The text already has the file's line ends."""

    text: str


def replace_range(source: Source, start: int, end: int, text: str) -> Edit:
    """An edit that replaces a range. Write `text` with LF: it is converted to the file's line ends."""
    return Edit(source.path, start, end, text.replace("\n", source.newline))


def replace(source: Source, span: Span, text: str) -> Edit:
    return replace_range(source, span.start, span.end, text)


def insert(source: Source, offset: int, text: str) -> Edit:
    return replace_range(source, offset, offset, text)


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits that belong to one file and do not overlap. Insertions at one offset keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < done:
            raise ValueError(f"overlapping edits in {edit.path} at byte {edit.start}")
        pieces += [data[done : edit.start], edit.text.encode("utf-8", "surrogateescape")]
        done = edit.end
    return b"".join([*pieces, data[done:]])


def changed_range(old: AnyStr, new: AnyStr) -> tuple[int, int, int]:
    """The stretch in which two versions differ: its start, its end in `old` and its end in `new`."""
    start = _common_prefix(old, new)
    suffix = _common_prefix(old[start:][::-1], new[start:][::-1])
    return start, len(old) - suffix, len(new) - suffix


def _common_prefix(first: AnyStr, second: AnyStr) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
