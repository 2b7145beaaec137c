"""Windows DLLs, and the COFF objects and import records inside `.lib` files."""

import struct

from aug_lsp.contract.binary.model import Damaged, Image, Linkage, Symbol, Unsupported, define, name_at
from aug_lsp.contract.binary.window import Window

ARCHITECTURES = {0x8664: "x64", 0xAA64: "arm64", 0x014C: "x86"}
_EXECUTABLE = 0x20000000
_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105


def read_dll(window: Window) -> Image:
    import pefile

    dll = pefile.PE(data=window.head(window.size), fast_load=True, max_symbol_exports=2**16)
    if not dll.is_dll():
        raise Damaged("is a program, not a library")
    if len(dll.sections) < dll.FILE_HEADER.NumberOfSections:
        raise Damaged("is cut short or damaged: its table of sections is incomplete")
    for section in dll.sections:
        window.require(section.PointerToRawData, section.SizeOfRawData)
    dll.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_EXPORT"]])
    exports = getattr(dll, "DIRECTORY_ENTRY_EXPORT", None)
    if exports is None and dll.OPTIONAL_HEADER.DATA_DIRECTORY[0].Size:
        raise Damaged("is damaged: its table of exports cannot be read")
    symbols: dict[str, Symbol] = {}
    for export in exports.symbols if exports else ():
        if export.name:
            section = dll.get_section_by_rva(export.address)
            is_data = not export.forwarder and section and not section.Characteristics & _EXECUTABLE
            define(symbols, export.name.decode("utf-8", "replace"), Symbol.DATA if is_data else Symbol.FUNCTION)
    gap = "not all of its exports could be read" if exports and len(symbols) < exports.struct.NumberOfNames else None
    return Image("windows", _architecture(dll.FILE_HEADER.Machine), Linkage.SHARED, symbols, gap=gap)


def read_import_record(window: Window) -> Image:
    version, machine, size, flags = struct.unpack("<4xHH4xI2xH", window.bytes_at(0, 20))
    if version:
        raise Unsupported("is an extended COFF object")
    symbol = Symbol.DATA if flags & 3 else Symbol.FUNCTION
    return Image("windows", _architecture(machine), Linkage.IMPORT, {name_at(window.bytes_at(20, size), 0): symbol})


def read_coff(window: Window) -> Image:
    machine, sections, start, count, optional = struct.unpack("<HH4xIIH2x", window.bytes_at(0, 20))
    flags = [flag for (flag,) in struct.iter_unpack("<36xI", window.bytes_at(20 + optional, 40 * sections))]
    records = struct.iter_unpack("<8sIh2xBB", window.bytes_at(start, 18 * count))
    strings = window.bytes_at(start + 18 * count, window.size - start - 18 * count)
    symbols: dict[str, Symbol] = {}
    for short, value, section, storage, auxiliary in records:
        for _ in range(auxiliary):
            next(records, None)
        name = name_at(short + b"\0", 0) if any(short[:4]) else name_at(strings, int.from_bytes(short[4:], "little"))
        if storage == _WEAK_EXTERNAL or (storage == _EXTERNAL and section > 0 and flags[section - 1] & _EXECUTABLE):
            define(symbols, name, Symbol.FUNCTION)
        elif storage in (_EXTERNAL, _STATIC) and (section > 0 or value):
            define(symbols, name, Symbol.DATA if storage == _EXTERNAL else Symbol.HIDDEN)
    return Image("windows", _architecture(machine), Linkage.STATIC, symbols)


def _architecture(machine: int) -> str:
    return ARCHITECTURES.get(machine, f"machine {machine:#x}")
