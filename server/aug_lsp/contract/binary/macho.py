"""Mach-O dynamic libraries, object files and programs, of one architecture."""

import struct
from collections.abc import Iterator
from typing import Any

from macholib import mach_o
from macholib.MachO import MachO
from macholib.ptypes import sizeof

from aug_lsp.contract.binary.model import Damaged, Image, Linkage, Loading, Symbol, define, leb128, name_at
from aug_lsp.contract.binary.window import Window

_ARCHITECTURES = {0x01000007: "x64", 0x0100000C: "arm64", 7: "x86", 12: "arm"}
_REEXPORTED = 0x08
_LOADS_LIBRARY = (
    mach_o.LC_LOAD_DYLIB,
    mach_o.LC_LOAD_WEAK_DYLIB,
    mach_o.LC_REEXPORT_DYLIB,
    mach_o.LC_LOAD_UPWARD_DYLIB,
)
_PLATFORMS = {1: "macOS", 2: "iOS", 3: "tvOS", 4: "watchOS", 6: "Mac Catalyst", 7: "the iOS simulator", 11: "visionOS"}
_OLDER_PLATFORM_COMMANDS = {
    mach_o.LC_VERSION_MIN_MACOSX: "macOS",
    mach_o.LC_VERSION_MIN_IPHONEOS: "iOS",
    mach_o.LC_VERSION_MIN_TVOS: "tvOS",
    mach_o.LC_VERSION_MIN_WATCHOS: "watchOS",
}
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
    arch = _architecture(file)
    if file.header.filetype not in (mach_o.MH_OBJECT, mach_o.MH_DYLIB, mach_o.MH_DYLIB_STUB):
        raise Damaged("is a program or a bundle, not a library")
    linkage = Linkage.STATIC if file.header.filetype == mach_o.MH_OBJECT else Linkage.SHARED
    if file.MH_MAGIC != mach_o.MH_CIGAM_64:  # 64-bit and little-endian, as macholib reads it.
        return Image("macos", arch, linkage, {}, gap="it is not for a target that August supports")
    sections: list[Any] = []
    table, trie, base, gap = None, b"", 0, None
    for load, command, data in file.commands:
        if load.cmd == mach_o.LC_SEGMENT_64:
            window.require(command.fileoff, command.filesize)
            sections += data
            base = command.vmaddr if command.filesize and not command.fileoff else base
        elif load.cmd == mach_o.LC_SYMTAB:
            table = command
        elif load.cmd in (mach_o.LC_DYLD_INFO, mach_o.LC_DYLD_INFO_ONLY):
            trie = window.bytes_at(command.export_off, command.export_size)
        elif load.cmd == mach_o.LC_DYLD_EXPORTS_TRIE:
            trie = window.bytes_at(command.dataoff, command.datasize)
        elif load.cmd == mach_o.LC_REEXPORT_DYLIB:
            gap = "it passes on the symbols of another library"
    holds_code = [bool(section.flags & _HOLDS_CODE) for section in sections]
    symbols = _symbols(window, table, holds_code, linkage) if table else {}
    # Stripping empties the symbol table. The linker and the loader go by the trie.
    data = [range(one.addr, one.addr + one.size) for one in sections if not one.flags & _HOLDS_CODE]
    for name, offset in _exports(trie):
        if name.startswith("_") and symbols.get(name[1:], Symbol.HIDDEN) is Symbol.HIDDEN:
            is_data = offset is not None and any(base + offset in addresses for addresses in data)
            symbols[name[1:]] = Symbol.DATA if is_data else Symbol.FUNCTION
    external = list(_external(window, table)) if table else []
    weak = frozenset(name for name, is_defined, details in external if is_defined and details & mach_o.N_WEAK_DEF)
    loading = _loading(file, external) if linkage is Linkage.SHARED else None
    return Image("macos", arch, linkage, symbols, gap=gap, loading=loading, shareable=weak)


def _loading(file: Any, external: list[tuple[str, bool, int]]) -> Loading:
    own_name, search_paths, platforms = None, [], []
    numbered: list[tuple[str, bool]] = []  # Each library, and whether it is required. Symbols count them from 1.
    for load, command, data in file.commands:
        if load.cmd == mach_o.LC_ID_DYLIB:
            own_name = _text(command.name, command, data)
        elif load.cmd in _LOADS_LIBRARY:
            numbered.append((_text(command.name, command, data), load.cmd != mach_o.LC_LOAD_WEAK_DYLIB))
        elif load.cmd == mach_o.LC_RPATH:
            search_paths.append(_text(command.path, command, data))
        elif load.cmd == mach_o.LC_BUILD_VERSION:
            platforms.append((_PLATFORMS.get(command.platform, "another Apple platform"), _release(command.minos)))
        elif load.cmd in _OLDER_PLATFORM_COMMANDS:
            platforms.append((_OLDER_PLATFORM_COMMANDS[load.cmd], _release(command.version)))
    # In a flat namespace nothing tells the system's symbols from those that the linker did not find.
    undefined = external if file.header.flags & mach_o.MH_TWOLEVEL else []
    imports = {
        name: numbered[(details >> 8) - 1][0] if 0 < details >> 8 <= len(numbered) else None
        for name, is_defined, details in undefined
        if not is_defined and not details & mach_o.N_WEAK_REF
    }
    required = tuple(name for name, is_required in numbered if is_required)
    return Loading(own_name, required, tuple(search_paths), imports=imports, platforms=tuple(platforms))


def _text(offset: int, command: Any, data: bytes) -> str:
    """A string of a load command. `offset` counts from the command's start, and `data` follows its fixed part."""
    return name_at(data + b"\0", offset - sizeof(mach_o.load_command) - sizeof(type(command)))


def _release(packed: int) -> tuple[int, ...]:
    return packed >> 16, packed >> 8 & 0xFF, packed & 0xFF


def _external(window: Window, table: Any) -> Iterator[tuple[str, bool, int]]:
    """The C name of each external symbol, whether it is defined, and its `n_desc`."""
    strings = window.bytes_at(table.stroff, table.strsize)
    for offset, flags, details, value in struct.iter_unpack("<IBxHQ", window.bytes_at(table.symoff, table.nsyms * 16)):
        if flags & mach_o.N_EXT and not flags & mach_o.N_STAB and (name := name_at(strings, offset)).startswith("_"):
            yield name[1:], flags & mach_o.N_TYPE != mach_o.N_UNDF or bool(value), details


def read_macho_program(window: Window) -> Image:
    (file,) = _Slice(window).headers
    if file.header.filetype != mach_o.MH_EXECUTE or file.MH_MAGIC != mach_o.MH_CIGAM_64:
        raise Damaged("is not a program for a target that August supports")
    sections = [section for load, _, data in file.commands if load.cmd == mach_o.LC_SEGMENT_64 for section in data]
    table = next(command for load, command, _ in file.commands if load.cmd == mach_o.LC_SYMTAB)
    symbols = _symbols(window, table, [bool(section.flags & _HOLDS_CODE) for section in sections], Linkage.PROGRAM)
    needs = frozenset(name for name, is_defined, _ in _external(window, table) if not is_defined)
    return Image("macos", _architecture(file), Linkage.PROGRAM, symbols, needs=needs)


def _architecture(file: Any) -> str:
    return _ARCHITECTURES.get(file.header.cputype, f"CPU type {int(file.header.cputype)}")


def _exports(trie: bytes) -> Iterator[tuple[str, int | None]]:
    """Each name with its offset in the image; None for one that is passed on from another library."""
    pending, seen = [(0, "")] if trie else [], set()
    while pending:
        node, name = pending.pop()
        if node in seen:
            raise Damaged("is damaged: its table of exports leads in a circle")
        seen.add(node)
        size, at = leb128(trie, node, "exports")
        if size:
            flags, after_flags = leb128(trie, at, "exports")
            yield name, None if flags & _REEXPORTED else leb128(trie, after_flags, "exports")[0]
        children, at = trie[at + size], at + size + 1
        for _ in range(children):
            ending = name_at(trie, at)
            child, at = leb128(trie, trie.index(0, at) + 1, "exports")
            pending.append((child, name + ending))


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
