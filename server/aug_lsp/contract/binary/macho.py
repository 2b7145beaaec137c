"""Mach-O dynamic libraries and object files, of one architecture."""

import struct
from typing import Any

from macholib import mach_o
from macholib.MachO import MachO

from aug_lsp.contract.binary.model import Damaged, Image, Linkage, Symbol, define, name_at
from aug_lsp.contract.binary.window import Window

_ARCHITECTURES = {0x01000007: "x64", 0x0100000C: "arm64", 7: "x86", 12: "arm"}
_HOLDS_CODE = mach_o.S_ATTR_PURE_INSTRUCTIONS | mach_o.S_ATTR_SOME_INSTRUCTIONS


class _Slice(MachO):  # type: ignore[misc]
    """macholib's reader, on an open file instead of a path."""

    def __init__(self, window: Window) -> None:
        self.filename = "library"
        self.allow_unknown_load_commands = True
        self.headers: list[Any] = []
        self.load_header(window.as_stream(), 0, window.size)


def read_macho(window: Window) -> Image:
    (file,) = _Slice(window).headers
    arch = _ARCHITECTURES.get(file.header.cputype, f"CPU type {int(file.header.cputype)}")
    if file.header.filetype not in (mach_o.MH_OBJECT, mach_o.MH_DYLIB, mach_o.MH_DYLIB_STUB):
        raise Damaged("is a program or a bundle, not a library")
    linkage = Linkage.STATIC if file.header.filetype == mach_o.MH_OBJECT else Linkage.SHARED
    if file.MH_MAGIC != mach_o.MH_CIGAM_64:  # 64-bit and little-endian, as macholib reads it.
        return Image("macos", arch, linkage, {}, gap="it is not for a target that August supports")
    holds_code: list[bool] = []
    table, gap = None, None
    for load, command, data in file.commands:
        if load.cmd == mach_o.LC_SEGMENT_64:
            window.require(command.fileoff, command.filesize)
            holds_code += [bool(section.flags & _HOLDS_CODE) for section in data]
        elif load.cmd == mach_o.LC_SYMTAB:
            table = command
        elif load.cmd == mach_o.LC_REEXPORT_DYLIB:
            gap = "it passes on the symbols of another library"
    return Image("macos", arch, linkage, _symbols(window, table, holds_code, linkage) if table else {}, gap=gap)


def _symbols(window: Window, table: Any, holds_code: list[bool], linkage: Linkage) -> dict[str, Symbol]:
    symbols: dict[str, Symbol] = {}
    strings = window.bytes_at(table.stroff, table.strsize)
    for offset, flags, section, value in struct.iter_unpack("<IBB2xQ", window.bytes_at(table.symoff, table.nsyms * 16)):
        kind = flags & mach_o.N_TYPE
        if flags & mach_o.N_STAB or (kind == mach_o.N_UNDF and not value):
            continue
        if not flags & mach_o.N_EXT or (flags & mach_o.N_PEXT and linkage is Linkage.SHARED):
            symbol = Symbol.HIDDEN
        elif kind == mach_o.N_UNDF or (kind == mach_o.N_SECT and not holds_code[section - 1]):
            symbol = Symbol.DATA
        else:
            symbol = Symbol.FUNCTION
        name = name_at(strings, offset)
        if name.startswith("_"):
            define(symbols, name[1:], symbol)
    return symbols
