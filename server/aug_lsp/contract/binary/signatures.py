"""The signatures of a library's exported functions, from its DWARF. Only the units that hold them are read."""

import struct
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from elftools.dwarf.die import DIE
from msgspec import Struct

from aug_lsp.contract.binary.addresses import UnitFinder
from aug_lsp.contract.binary.dwarf import DebugFile, value_of
from aug_lsp.contract.binary.model import Damaged, Unsupported, name_at
from aug_lsp.contract.binary.scanning import Scanner
from aug_lsp.contract.header.model import UNKNOWN_SIZE, UNKNOWN_TYPE, CType, Declaration

_MOST_LINKS = 64
"""References that are followed from one entry. Damaged data may lead in a circle."""
_MOST_CHILDREN = 2_000
_FUNCTION = 2  # STT_FUNC
_C_LIKE = frozenset({0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x3E, 0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B, 0x3A, 0x10, 0x11, 0x1C})
"""The codes of C, C++, Objective-C and Rust. Other compilers may describe parameters that C does not see."""
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_TRANSPARENT = tuple(f"DW_TAG_{kind}_type" for kind in ("const", "volatile", "restrict", "atomic"))
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_FLOAT, _SIGNED, _UNSIGNED = 4, (5, 6), (2, 7, 8, 16)  # DW_ATE_*
_VOID = CType("void", "void", 0)


class DebugSignatures(Struct, frozen=True):
    functions: dict[str, Declaration] = {}
    problem: str | None = None
    """Why some may be missing."""


def read_signatures(path: Path, symbols: Collection[str]) -> DebugSignatures:
    functions: dict[str, Declaration] = {}
    try:
        for declaration in _declarations(DebugFile(path), symbols):
            functions[declaration.symbol] = declaration
    except Unsupported as reason:
        return DebugSignatures(functions, str(reason))
    except Exception:  # pyelftools raises many kinds of exception on malformed data.
        # What was read before the damage showed may be wrong too.
        return DebugSignatures({}, "it is damaged, or in a form that aug-lsp does not read")
    return DebugSignatures(functions)


def _declarations(library: DebugFile, symbols: Collection[str]) -> Iterator[Declaration]:
    file = library.debug_part
    if file.dwarf is None:
        return
    finder, scanner, types = UnitFinder(file), Scanner(), _Types()
    wanted: dict[int, dict[int, set[str]]] = {}
    for symbol, address in _addresses(library, symbols):
        if (offset := finder.offset_at(address)) is not None:
            wanted.setdefault(offset, {}).setdefault(address, set()).add(symbol)
    for offset, names in wanted.items():
        unit = file.dwarf.get_CU_at(offset)
        if not 2 <= unit["version"] <= 5 or unit.get_top_DIE().tag is None:
            raise Damaged("has a unit that is none")
        if value_of(unit.get_top_DIE(), "language") not in _C_LIKE:
            continue
        for address, entry in scanner.functions_at(unit, names):
            lineage = _lineage(entry)
            # Functions with the same code may share an address, and have different types.
            for symbol in names[address] & {_text(each, key) for each in lineage for key in ("name", "linkage_name")}:
                names[address].remove(symbol)
                yield from _declaration(symbol, lineage, types)
            if not any(names.values()):
                break


def _addresses(library: DebugFile, symbols: Collection[str]) -> Iterator[tuple[str, int]]:
    table = library.sections[".dynsym"]
    names = library.stream(table.stringtable.name).read()
    for name, info, section, address in struct.iter_unpack("<IBxHQ8x", library.stream(table.name).read()):
        if section and info & 15 == _FUNCTION and (symbol := name_at(names, name)) in symbols:
            yield symbol, address


def _lineage(entry: Any) -> list[Any]:
    """A function's entry, then those that it completes."""
    lineage = [entry]
    while link := next((key for key in ("abstract_origin", "specification") if _has(lineage[-1], key)), None):
        lineage.append(lineage[-1].get_DIE_from_attribute(f"DW_AT_{link}"))
        if len(lineage) > _MOST_LINKS or lineage[-1].tag != entry.tag:
            raise Damaged("has a function that refers to something else")
    return lineage


def _declaration(symbol: str, lineage: list[Any], types: "_Types") -> Iterator[Declaration]:
    # An optimised copy may lack parameters, or list them in another order.
    children = list(
        islice(_children(next(each for each in lineage if not _has(each, "abstract_origin"))), _MOST_CHILDREN)
    )
    params = [child for child in children if child.tag == "DW_TAG_formal_parameter"]
    typed = next((each for each in lineage if _has(each, "type")), None)
    # With `-g1` or line tables only, every function looks like `void f()`.
    if params or typed or any(_has(each, "prototyped") for each in lineage):
        if not all(_has(param, "type") for param in params):
            raise Damaged("has a parameter without a type")
        yield Declaration(
            symbol,
            0,
            0,
            types.of(typed) if typed else _VOID,
            tuple(map(types.of, params)),
            tuple(_text(param, "name") for param in params),
            variadic=any(child.tag == "DW_TAG_unspecified_parameters" for child in children),
        )


def _children(entry: Any) -> Iterator[Any]:
    """The entries up to the first nested block. Compilers write the parameters before that."""
    offset = entry.offset + entry.size
    while entry.has_children and not (child := DIE(entry.cu, entry.stream, offset)).is_null():
        if child.has_children and not _has(child, "sibling"):
            return
        yield child
        offset = max(offset + child.size, entry.cu.cu_offset + (value_of(child, "sibling") or 0))


class _Types:
    def __init__(self) -> None:
        self._known: dict[int, CType] = {}

    def of(self, owner: Any, depth: int = 0) -> CType:
        """The type that an entry refers to."""
        if not _has(owner, "type"):
            return _VOID
        if depth > _MOST_LINKS:
            raise Damaged("has a type that contains itself")
        if owner.attributes["DW_AT_type"].form == "DW_FORM_ref_sig8":
            return CType(UNKNOWN_TYPE, UNKNOWN_TYPE)
        entry = owner.get_DIE_from_attribute("DW_AT_type")
        if entry.offset not in self._known:
            self._known[entry.offset] = self._describe(entry, depth + 1)
        return self._known[entry.offset]

    def _describe(self, entry: Any, depth: int) -> CType:
        name, size = _text(entry, "name"), value_of(entry, "byte_size")
        if entry.tag in _TRANSPARENT:
            return self.of(entry, depth)
        if entry.tag == "DW_TAG_typedef":
            meant = self.of(entry, depth)
            return CType(name, f"struct {name}" if meant.plain == "struct " else meant.plain, meant.size)
        if entry.tag in _POINTERS:
            target = self.of(entry, depth)
            return CType(name or _pointer_to(target.written), _pointer_to(target.plain), target.size)
        if name == "c_void" or (name == "()" and not size):
            return CType(name, "void", 0)
        if entry.tag in _RECORDS:
            return CType(name, f"struct {name}", UNKNOWN_SIZE if _has(entry, "signature") else size or 0)
        encoding = value_of(entry, "encoding")
        if entry.tag == "DW_TAG_base_type" and encoding == _FLOAT:
            return CType(name, {4: "float", 8: "double"}.get(size, "long double"), size)
        if size and (entry.tag == "DW_TAG_enumeration_type" or encoding in (*_SIGNED, *_UNSIGNED)):
            return CType(name, f"{'u' * (encoding in _UNSIGNED)}int{8 * size}_t", size)
        if not str(entry.tag).endswith("_type"):
            raise Damaged("has a type that is none")
        return CType(name or UNKNOWN_TYPE, UNKNOWN_TYPE)


def _pointer_to(text: str) -> str:
    return text + ("*" if text.endswith("*") else " *")


def _has(entry: Any, attribute: str) -> bool:
    return f"DW_AT_{attribute}" in entry.attributes


def _text(entry: Any, attribute: str) -> str:
    value = value_of(entry, attribute)
    return value[:200].decode(errors="replace") if isinstance(value, bytes) else ""
