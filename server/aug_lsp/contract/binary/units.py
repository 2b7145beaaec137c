"""The lines and functions of one compilation unit, by address."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.dwarf.die import DIE
from msgspec import Struct, structs

from aug_lsp.contract.binary.dwarf import code_ranges, value_of
from aug_lsp.contract.binary.line_tables import line_table

# pyelftools takes a few seconds for this many. A larger unit gives no inlined calls.
_MOST_ENTRIES = 50_000
_MOST_REFERENCES = 8
_NAMESPACE, _BLOCK = "DW_TAG_namespace", "DW_TAG_lexical_block"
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
        self._functions: list[tuple[list[range], Any]] = []
        self._unseen = _descendants(unit.get_top_DIE(), lambda entry: entry.tag == _NAMESPACE)

    def line_at(self, address: int) -> Frame:
        rows = self._rows
        at = bisect_right(rows, address, key=lambda row: row[0]) - 1
        if at < 0 or address >= rows[at][1]:
            return Frame()
        return self._place(*rows[at][2:])

    def lines_in(self, code: range) -> Iterator[tuple[range, Frame]]:
        """Each stretch of instructions that starts within `code`, and its place."""
        first, last = (bisect_left(self._rows, end, key=lambda row: row[0]) for end in (code.start, code.stop))
        return ((range(*row[:2]), self._place(*row[2:])) for row in self._rows[first:last])

    def with_inlined_calls(self, innermost: Frame, address: int) -> list[Frame]:
        """Names the function of `innermost`, and adds a frame for each call that was inlined to get there."""
        if (function := self._function_at(address)) is None:
            return [innermost]

        def holds_it(entry: Any) -> bool:
            return any(address in span for span in code_ranges(entry))

        inside = _descendants(function, lambda entry: entry.tag == _BLOCK or holds_it(entry))
        frames, place = [], innermost
        for call in reversed([entry for entry in inside if entry.tag == _INLINED_CALL and holds_it(entry)]):
            frames.append(structs.replace(place, function=_name(call)))
            place = self._place(*(value_of(call, f"call_{part}", 0) for part in ("file", "line", "column")))
        return [*frames, structs.replace(place, function=_name(function) or innermost.function)]

    @cached_property
    def _line_table(self) -> Any:
        return line_table(self._unit)

    @cached_property
    def _rows(self) -> list[tuple[int, int, int, int, int]]:
        """Sorted stretches of code: start, end, file number, line and column."""
        if self._line_table is None:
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
        path = os.path.join(value_of(self._unit.get_top_DIE(), "comp_dir", b""), folder, file.name)
        return Frame(None, Path(os.path.normpath(os.fsdecode(path))), line, int(column))

    def _function_at(self, address: int) -> Any:
        """The function's entry, or None. The walk goes on from where the last search left it."""
        for spans, entry in self._functions:
            if any(address in span for span in spans):
                return entry
        for entry in self._unseen:
            if entry.tag == _FUNCTION and (spans := list(code_ranges(entry))):
                self._functions.append((spans, entry))
                if any(address in span for span in spans):
                    return entry
        return None


def _descendants(parent: Any, is_wanted: Callable[[Any], bool]) -> Iterator[Any]:
    """Skips what is inside an unwanted entry where it can. Unlike pyelftools' walk, it cannot be led in a circle."""
    unit, offset, depth = parent.cu, parent.offset + parent.size, int(parent.has_children)
    for _ in range(_MOST_ENTRIES):
        if depth <= 0 or offset >= unit.cu_offset + unit.size:
            return
        yield (entry := DIE(unit, parent.stream, offset))
        sibling = unit.cu_offset + value_of(entry, "sibling", 0)
        if sibling > offset and not is_wanted(entry):
            offset = sibling
        else:
            offset += max(entry.size, 1)
            depth += -1 if entry.is_null() else bool(entry.has_children)


def _name(entry: Any) -> str | None:
    for _ in range(_MOST_REFERENCES):
        if isinstance(name := value_of(entry, "name"), bytes):
            return name.decode(errors="replace")
        link = next((key for key in ("DW_AT_abstract_origin", "DW_AT_specification") if key in entry.attributes), None)
        if link is None:
            break
        entry = entry.get_DIE_from_attribute(link)
    return None
