"""Opens a unit's line table, once it is certain that pyelftools can read it in bounded time."""

from typing import Any

from elftools.common.utils import struct_parse
from elftools.dwarf.enums import DW_FORM_raw2name

from aug_lsp.contract.binary.dwarf import value_of
from aug_lsp.contract.binary.model import Damaged

_MOST_BYTES = 2**20
"""pyelftools takes a few seconds for a table of this size."""


def line_table(unit: Any) -> Any:
    """None if there is none, or it is too large. Raises exceptions of many kinds on damaged data."""
    if (start := value_of(unit.get_top_DIE(), "stmt_list")) is None:
        return None
    structs, stream = unit.structs, unit.dwarfinfo.debug_line_sec.stream
    length = struct_parse(structs.Dwarf_initial_length(""), stream, start)
    if length > _MOST_BYTES:
        return None
    if struct_parse(structs.Dwarf_uint16(""), stream) >= 5:
        _check_name_counts(structs, stream, length)
    return unit.dwarfinfo.line_program_for_CU(unit)


def _check_name_counts(structs: Any, stream: Any, most: int) -> None:
    """In version 5 a folder or a file may take no bytes, so pyelftools would read as many as a damaged count says."""

    def number() -> int:
        return int(struct_parse(structs.the_Dwarf_uleb128, stream))

    # The header's fixed fields end with the number of opcodes. All opcodes but one then have a byte each.
    opcodes = stream.read(8 + structs.dwarf_format // 8)[-1]
    stream.read(max(opcodes - 1, 0))
    for _list in ("folders", "files"):
        fields = [(number(), number()) for _ in range(stream.read(1)[0])]
        count = number()
        if count * max(len(fields), 1) > most:
            raise Damaged("has a line table with more names than bytes")
        for _content, form in fields * count:
            struct_parse(structs.Dwarf_dw_form[DW_FORM_raw2name[form]], stream)
