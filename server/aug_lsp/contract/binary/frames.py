"""From an address in an ELF library to its function, file and line. Damaged data gives less, and never an error."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import structs

from aug_lsp.contract.binary.dwarf import DebugFile, code_ranges
from aug_lsp.contract.binary.mangling import readable
from aug_lsp.contract.binary.model import name_at
from aug_lsp.contract.binary.units import Frame as Frame
from aug_lsp.contract.binary.units import Unit

_FUNCTION_TYPES = (2, 10)  # STT_FUNC, STT_GNU_IFUNC
_RANGES_HEADER = struct.Struct("<I2xI6x")


class Symbolizer:
    """Reads only the units that hold the addresses it is asked about, each once."""

    def __init__(self, path: Path) -> None:
        self._units: dict[int, Unit] = {}
        self._file: DebugFile | None = None
        # pyelftools raises many kinds of exception on a malformed file.
        with suppress(Exception):
            self._file = DebugFile(path)
            self._file = self._file.debug_part

    def frames_at(self, address: int) -> tuple[Frame, ...]:
        """The instruction's frame, and then one for each call that was inlined. Subtract 1 from a return address."""
        innermost = self.line_at(address)
        with suppress(Exception):
            if innermost.path is not None and (unit := self._unit_at(address)):
                return tuple(unit.with_inlined_calls(innermost, address))
        return (innermost,)

    def line_at(self, address: int) -> Frame:
        """Quicker than `frames_at`. The line may be that of an inlined function, while the name is the symbol's."""
        frame = Frame()
        with suppress(Exception):
            if unit := self._unit_at(address):
                frame = unit.line_at(address)
        return structs.replace(frame, function=self.function_at(address))

    def function_at(self, address: int) -> str | None:
        """From the table of symbols alone."""
        with suppress(Exception):
            functions, names = self._symbols
            at = bisect_right(functions, address, key=lambda function: function[0]) - 1
            if at >= 0 and address < functions[at][1]:
                return readable(name_at(names, functions[at][2]))
        return None

    @cached_property
    def _symbols(self) -> tuple[list[tuple[int, int, int]], bytes]:
        """Each function's start, end and the offset of its name, sorted; and the names."""
        file = self._file
        if file is None or (table := file.sections.get(".symtab") or file.sections.get(".dynsym")) is None:
            return [], b""
        rows = struct.iter_unpack("<IB3xQQ", file.stream(table.name).read())
        found = [(start, start + size, name) for name, info, start, size in rows if info & 15 in _FUNCTION_TYPES]
        return sorted(found), file.stream(table.stringtable.name).read()

    def _unit_at(self, address: int) -> Unit | None:
        if self._file is None or self._file.dwarf is None:
            return None
        offset = _holding(self._listed_spans, address)
        if offset is None and (offset := _holding(self._unlisted_spans, address)) is None:
            return None
        if offset not in self._units:
            self._units[offset] = Unit(self._file.dwarf.get_CU_at(offset))
        return self._units[offset]

    @cached_property
    def _listed_spans(self) -> list[tuple[int, int, int]]:
        """Sorted stretches of code from `.debug_aranges`: start, end and the offset of the unit."""
        spans: list[tuple[int, int, int]] = []
        with suppress(Exception):
            assert self._file is not None
            spans.extend(_address_table(self._file.stream(".debug_aranges").read()))
        return sorted(spans)

    @cached_property
    def _unlisted_spans(self) -> list[tuple[int, int, int]]:
        """The same for the other units, from their own first entries. clang lists none."""
        spans: list[tuple[int, int, int]] = []
        listed = {offset for _, _, offset in self._listed_spans}
        with suppress(Exception):
            assert self._file is not None
            for unit in self._file.dwarf.iter_CUs():
                if unit.cu_offset not in listed:
                    spans += ((span.start, span.stop, unit.cu_offset) for span in code_ranges(unit.get_top_DIE()))
        return sorted(spans)


def _holding(spans: list[tuple[int, int, int]], address: int) -> int | None:
    at = bisect_right(spans, address, key=lambda span: span[0]) - 1
    return spans[at][2] if at >= 0 and address < spans[at][1] else None


def _address_table(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Reads `.debug_aranges`. pyelftools takes seconds over a large one."""
    at = 0
    while at < len(data):
        length, unit = _RANGES_HEADER.unpack_from(data, at)
        pairs = struct.iter_unpack("<QQ", data[at + _RANGES_HEADER.size : at + 4 + length])
        yield from ((start, start + size, unit) for start, size in pairs if start and size)
        at += 4 + length
