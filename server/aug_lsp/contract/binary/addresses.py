"""Which compilation unit holds an address."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from aug_lsp.contract.binary.dwarf import DebugFile, code_ranges

_RANGES_HEADER = struct.Struct("<I2xI6x")
_Span = tuple[int, int, int]
"""A stretch of code: its start, its end and the offset of its unit."""


class UnitFinder:
    """Reads units' first entries only as far as it must, and each once."""

    def __init__(self, file: DebugFile) -> None:
        self._file = file
        self._unlisted: list[_Span] = []
        self._unread = self._unlisted_spans()

    def offset_at(self, address: int) -> int | None:
        """Raises exceptions of many kinds on damaged data."""
        at = bisect_right(self._listed, address, key=lambda span: span[0]) - 1
        if at >= 0 and address < self._listed[at][1]:
            return self._listed[at][2]
        for start, end, offset in self._unlisted:
            if start <= address < end:
                return offset
        for span in self._unread:
            self._unlisted.append(span)
            if span[0] <= address < span[1]:
                return span[2]
        return None

    @cached_property
    def _listed(self) -> list[_Span]:
        """From `.debug_aranges`, sorted."""
        spans: list[_Span] = []
        with suppress(Exception):  # The units themselves say the same.
            spans.extend(_address_table(self._file.stream(".debug_aranges").read()))
        return sorted(spans)

    def _unlisted_spans(self) -> Iterator[_Span]:
        """The same for the other units. clang lists none."""
        listed = {offset for _, _, offset in self._listed}
        for unit in self._file.dwarf.iter_CUs():
            if unit.cu_offset not in listed:
                yield from ((span.start, span.stop, unit.cu_offset) for span in code_ranges(unit.get_top_DIE()))


def _address_table(data: bytes) -> Iterator[_Span]:
    """Reads `.debug_aranges`. pyelftools takes seconds over a large one."""
    at = 0
    while at < len(data):
        length, unit = _RANGES_HEADER.unpack_from(data, at)
        pairs = struct.iter_unpack("<QQ", data[at + _RANGES_HEADER.size : at + 4 + length])
        yield from ((start, start + size, unit) for start, size in pairs if start and size)
        at += 4 + length
