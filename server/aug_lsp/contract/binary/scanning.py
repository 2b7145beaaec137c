"""Finds functions among a unit's entries. It steps over the others, which is 100 times quicker than decoding them."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from elftools.dwarf.die import DIE

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.contract.binary.dwarf import code_ranges
from aug_lsp.contract.binary.model import Damaged, Unsupported, leb128

MOST_ENTRIES = 5_000_000
_BLOCK_BYTES = 2**20
_LONGEST_ENTRY = 2**16
_MOST_PADDING = 16
_FORMS_BY_SIZE = {
    0: "flag_present implicit_const",
    1: "data1 ref1 flag strx1 addrx1",
    2: "data2 ref2 strx2 addrx2",
    3: "strx3 addrx3",
    4: "data4 ref4 strx4 addrx4 ref_sup4",
    8: "data8 ref8 ref_sig8 ref_sup8 addr",
    16: "data16",
}
_SIZES = {form: size for size, forms in _FORMS_BY_SIZE.items() for form in forms.split()}
_OFFSETS = ("strp", "line_strp", "sec_offset", "ref_addr", "strp_sup", "GNU_ref_alt", "GNU_strp_alt")
_NUMBERS = ("udata", "sdata", "ref_udata", "strx", "addrx", "loclistx", "rnglistx", "GNU_addr_index", "GNU_str_index")
_BLOCKS = {"block1": 1, "block2": 2, "block4": 4}


class _Layout(NamedTuple):
    """How to step over the entries of one abbreviation."""

    steps: tuple[tuple[int, str], ...]
    """Bytes to skip, each followed by an attribute that must be read: `sibling`, `start`, or a form of varying size."""
    tail: int
    is_code: bool
    depth_change: int
    """1 for an entry with children, and -1 for the null entry that ends them."""


class Scanner:
    """Raises exceptions of many kinds on damaged data. The limit holds for all units together."""

    def __init__(self) -> None:
        self._left = MOST_ENTRIES

    def functions_at(self, unit: Any, addresses: Collection[int]) -> Iterator[tuple[int, Any]]:
        """The entry of each function that begins at one of the addresses, with that address."""
        top = unit.get_top_DIE()
        for offset, start in self._code_entries(unit, top):
            if start is None or start in addresses:
                entry = DIE(unit, top.stream, offset)
                yield from ((span.start, entry) for span in code_ranges(entry) if span.start in addresses)

    def _code_entries(self, unit: Any, top: Any) -> Iterator[tuple[int, int | None]]:
        """The offset of each function that has code, with its address if that is a single one."""
        layouts = {0: _Layout((), 0, False, -1)}
        offset, end = top.offset + top.size, unit.cu_offset + unit.size
        depth = int(top.has_children)
        while offset < end and depth:
            checkpoint()
            top.stream.seek(offset)
            data, at = top.stream.read(min(_BLOCK_BYTES + _LONGEST_ENTRY, end - offset)), 0
            stop = min(_BLOCK_BYTES, end - offset)
            while at < stop and depth:
                self._left -= 1
                if self._left < 0:
                    raise Unsupported(f"the units that hold the functions exceed the limit of {MOST_ENTRIES:,} entries")
                entry, code = at, data[at]
                code, at = (code, at + 1) if code < 0x80 else leb128(data, at)
                steps, tail, is_code, depth_change = layouts.get(code) or layouts.setdefault(code, _layout(unit, code))
                start, sibling = None, 0
                for skipped, form in steps:
                    at += skipped
                    if form == "sibling":
                        sibling, at = unit.cu_offset + int.from_bytes(data[at : at + 4], "little") - offset, at + 4
                    elif form == "start":
                        start, at = int.from_bytes(data[at : at + 8], "little"), at + 8
                    elif form == "indexed start":
                        index, at = leb128(data, at)
                        start = unit.dwarfinfo.get_addr(unit, index)
                    else:
                        at = _after(form, data, at)
                at, depth = (sibling, depth) if sibling > at else (at + tail, depth + depth_change)
                if is_code:
                    yield offset + entry, start
            offset += at
        if depth or not 0 <= end - offset <= _MOST_PADDING:
            raise Damaged("has a unit whose entries do not end where it does")


def _layout(unit: Any, code: int) -> _Layout:
    abbreviation = unit.get_abbrev_table().get_abbrev(code)
    attributes = [(spec.name, spec.form.removeprefix("DW_FORM_")) for spec in abbreviation["attr_spec"]]
    is_function = abbreviation["tag"] == "DW_TAG_subprogram"
    sizes = _SIZES | dict.fromkeys(_OFFSETS, unit.dwarf_format() // 8)
    if unit["version"] == 2:
        sizes["ref_addr"] = 8
    steps, skipped = [], 0
    for name, form in attributes:
        # A namespace is entered, since it may hold functions.
        if (name, form) == ("DW_AT_sibling", "ref4") and abbreviation["tag"] != "DW_TAG_namespace":
            form = "sibling"
        elif is_function and name == "DW_AT_low_pc":
            form = {"addr": "start", "addrx": "indexed start"}.get(form, form)
        if form in sizes:
            skipped += sizes[form]
        else:
            steps.append((skipped, form))
            skipped = 0
    is_code = is_function and any(name in ("DW_AT_low_pc", "DW_AT_ranges") for name, _ in attributes)
    return _Layout(tuple(steps), skipped, is_code, int(abbreviation.has_children()))


def _after(form: str, data: bytes, at: int) -> int:
    if form == "string":
        return data.index(0, at) + 1
    if form in _NUMBERS:
        return leb128(data, at)[1]
    if form in ("exprloc", "block"):
        return sum(leb128(data, at))
    if form in _BLOCKS:
        return at + _BLOCKS[form] + int.from_bytes(data[at : at + _BLOCKS[form]], "little")
    raise Unsupported(f"it uses DW_FORM_{form}")
