"""The lines and functions of one compilation unit, by address."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.dwarf.die import DIE
from msgspec import Struct

from aug_lsp.contract.binary.dwarf import code_ranges

# pyelftools takes a few seconds for either. A larger unit gives no lines, or no inlined calls.
_MOST_LINE_TABLE_BYTES = 2**20
_MOST_ENTRIES = 50_000
_MOST_REFERENCES = 8
_TYPES = frozenset(f"DW_TAG_{kind}_type" for kind in ("structure", "class", "union", "enumeration", "subroutine"))
_FUNCTION, _INLINED_CALL = "DW_TAG_subprogram", "DW_TAG_inlined_subroutine"


class Frame(Struct, frozen=True):
    """A place in native code. Lines and columns start at 1, and are 0 when unknown."""

    function: str | None = None
    path: Path | None = None
    """As the compiler saw it, so the file may not be there."""
    line: int = 0
    column: int = 0


class Unit:
    """Raises exceptions of many kinds on damaged data."""

    def __init__(self, unit: Any) -> None:
        self._unit = unit

    def line_at(self, address: int) -> Frame:
        rows = self._rows
        at = bisect_right(rows, address, key=lambda row: row[0]) - 1
        if at < 0 or address >= rows[at][1]:
            return Frame()
        return self._place(*rows[at][2:])

    def with_inlined_calls(self, innermost: Frame, address: int) -> list[Frame]:
        """Names the function of `innermost`, and adds a frame for each call that was inlined to get there."""
        frames, place = [], innermost
        for spans, entry in reversed(self._functions):
            if any(address in span for span in spans):
                frames.append(Frame(_name(entry) or innermost.function, place.path, place.line, place.column))
                if entry.tag == _FUNCTION:
                    return frames
                place = self._place(*(_value(entry, f"DW_AT_call_{part}", 0) for part in ("file", "line", "column")))
        return [innermost]

    @cached_property
    def _line_table(self) -> Any:
        return self._unit.dwarfinfo.line_program_for_CU(self._unit)

    @cached_property
    def _rows(self) -> list[tuple[int, int, int, int, int]]:
        """Sorted stretches of code: start, end, file number, line and column."""
        if self._line_table is None or self._line_table["unit_length"] > _MOST_LINE_TABLE_BYTES:
            return []
        rows, previous, is_dropped = [], None, False
        for state in filter(None, (entry.state for entry in self._line_table.get_entries())):
            if previous is None:
                is_dropped = not state.address
            elif previous.address < state.address and not is_dropped:
                rows.append((previous.address, state.address, previous.file, previous.line, previous.column))
            previous = None if state.end_sequence else state
        return sorted(rows)

    def _place(self, file_number: int, line: int, column: int) -> Frame:
        table = self._line_table
        # Before version 5 both lists start at 1, and folder 0 is the compiler's own.
        first = 0 if table["version"] >= 5 else 1
        if line <= 0 or not 0 <= file_number - first < len(table["file_entry"]):
            return Frame()
        file = table["file_entry"][file_number - first]
        folder = table["include_directory"][file.dir_index - first] if file.dir_index >= first else b""
        path = os.path.join(_value(self._unit.get_top_DIE(), "DW_AT_comp_dir", b""), folder, file.name)
        return Frame(None, Path(os.path.normpath(os.fsdecode(path))), line, column)

    @cached_property
    def _functions(self) -> list[tuple[list[range], Any]]:
        """Functions and inlined calls, each before those inside it."""
        found: list[tuple[list[range], Any]] = []
        for count, entry in enumerate(self._entries()):
            if count == _MOST_ENTRIES:
                # The last function may lack some of its inlined calls.
                while found and found.pop()[1].tag != _FUNCTION:
                    pass
                break
            if entry.tag in (_FUNCTION, _INLINED_CALL) and (spans := list(code_ranges(entry))):
                found.append((spans, entry))
        return found

    def _entries(self) -> Iterator[Any]:
        """Skips the members of types where it can. Unlike pyelftools' walk, it cannot be led in a circle."""
        unit, top = self._unit, self._unit.get_top_DIE()
        offset = top.offset + top.size
        while offset < unit.cu_offset + unit.size:
            yield (entry := DIE(unit, top.stream, offset))
            sibling = unit.cu_offset + _value(entry, "DW_AT_sibling", 0) if entry.tag in _TYPES else 0
            offset = max(offset + max(entry.size, 1), sibling)


def _name(entry: Any) -> str | None:
    for _ in range(_MOST_REFERENCES):
        if isinstance(name := _value(entry, "DW_AT_name", None), bytes):
            return name.decode(errors="replace")
        link = next((key for key in ("DW_AT_abstract_origin", "DW_AT_specification") if key in entry.attributes), None)
        if link is None:
            break
        entry = entry.get_DIE_from_attribute(link)
    return None


def _value(entry: Any, attribute: str, default: Any) -> Any:
    return entry.attributes[attribute].value if attribute in entry.attributes else default
