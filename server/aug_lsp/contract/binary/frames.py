"""From an address in an ELF library to its function, file and line. Damaged data gives less, and never an error."""

import struct
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import structs

from aug_lsp.contract.binary.addresses import UnitFinder
from aug_lsp.contract.binary.dwarf import DebugFile
from aug_lsp.contract.binary.mangling import readable
from aug_lsp.contract.binary.model import name_at
from aug_lsp.contract.binary.units import Frame as Frame
from aug_lsp.contract.binary.units import Unit

_FUNCTION_TYPES = (2, 10)  # STT_FUNC, STT_GNU_IFUNC


class Symbolizer:
    """Reads only the units that hold the addresses it is asked about, each once."""

    def __init__(self, path: Path) -> None:
        self._units: dict[int, Unit] = {}
        self._file: DebugFile | None = None
        self._finder: UnitFinder | None = None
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
            if symbol := self._symbol_at(address):
                return readable(name_at(self._symbols[1], symbol[2]))
        return None

    def function_span(self, address: int) -> range | None:
        """The addresses of the function that holds this one."""
        with suppress(Exception):
            if symbol := self._symbol_at(address):
                return range(*symbol[:2])
        return None

    def lines_in(self, function: range) -> list[tuple[range, Frame]]:
        """Each stretch of a function's instructions, with its file and line."""
        with suppress(Exception):
            if unit := self._unit_at(function.start):
                return list(unit.lines_in(function))
        return []

    def _symbol_at(self, address: int) -> tuple[int, int, int] | None:
        functions = self._symbols[0]
        at = bisect_right(functions, address, key=lambda function: function[0]) - 1
        return functions[at] if at >= 0 and address < functions[at][1] else None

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
        self._finder = self._finder or UnitFinder(self._file)
        if (offset := self._finder.offset_at(address)) is None:
            return None
        if offset not in self._units:
            self._units[offset] = Unit(self._file.dwarf.get_CU_at(offset))
        return self._units[offset]
