"""ELF shared libraries, object files and programs."""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from elftools.elf.elffile import ELFFile
from msgspec import structs

from aug_lsp.base.grouping import grouped
from aug_lsp.contract.binary.model import (
    GCC_BITCODE_MARK,
    Damaged,
    Image,
    Linkage,
    Loading,
    Symbol,
    Unsupported,
    define,
    name_at,
)
from aug_lsp.contract.binary.window import Window

_ARCHITECTURES = {"EM_X86_64": "x64", "EM_AARCH64": "arm64", "EM_386": "x86"}
_LOCAL, _GLOBAL, _UNDEFINED = 0, 1, 0
_FIRST_VERSION = 2
"""Lower indices mean that a symbol has no version."""
_DATA_TYPES = (1, 5, 6)  # STT_OBJECT, STT_COMMON, STT_TLS
_HIDDEN_VISIBILITIES = (1, 2)
_MOST_PRIVATE_SYMBOLS = 100_000
"""A larger table of private symbols is not read. It only tells a hidden symbol from a missing one."""
_OLD_VERSION = 0x8000
_POSITION_INDEPENDENT_PROGRAM = 0x08000000
_MOST_VERSIONS = 10_000

_Versions = dict[int, tuple[str, str]]
"""The library and the name of each symbol version that is needed, by its index."""


def read_elf(window: Window) -> Image:
    elf: Any = ELFFile(window.as_stream())
    # pyelftools would parse every section header a second time for the dynamic segment.
    elf.get_section = cache(elf.get_section)
    arch = _architecture(elf)
    if elf.elfclass != 64 or not elf.little_endian:
        arch += f" ({elf.elfclass}-bit)" if elf.little_endian else " (big-endian)"
        return Image("linux", arch, Linkage.SHARED, {}, gap="it is not for a target that August supports")
    window.require(elf["e_shoff"], elf["e_shnum"] * elf["e_shentsize"])
    listed = list(elf.iter_sections())
    sections = {section["sh_type"]: section for section in listed}
    if elf["e_type"] == "ET_REL":
        return _object(window, sections, arch)
    if elf["e_type"] != "ET_DYN":
        raise Damaged("is a program, not a library")
    has_debug_info = any(section.name in (".debug_info", ".gnu_debuglink") for section in listed)
    return structs.replace(_shared(window, elf, sections, arch), has_debug_info=has_debug_info)


def read_elf_program(window: Window) -> Image:
    elf: Any = ELFFile(window.as_stream())
    if elf.elfclass != 64 or not elf.little_endian or not elf["e_entry"]:
        raise Damaged("is not a program for a target that August supports")
    sections = {section["sh_type"]: section for section in elf.iter_sections()}
    symbols = {name: symbol for _, name, symbol, _ in _defined(window, sections.get("SHT_SYMTAB"))}
    dynamic = _external(window, sections.get("SHT_DYNSYM"))
    needs = frozenset(name for _, name, _, is_defined in dynamic if not is_defined)
    gap = None if symbols else "it has been stripped"
    return Image("linux", _architecture(elf), Linkage.PROGRAM, symbols, gap=gap, needs=needs)


def _architecture(elf: Any) -> str:
    machine = str(elf["e_machine"])
    return _ARCHITECTURES.get(machine) or machine.removeprefix("EM_").lower()


def _object(window: Window, sections: dict[str, Any], arch: str) -> Image:
    symbols: dict[str, Symbol] = {}
    table = sections.get("SHT_SYMTAB")
    for _, name, symbol, _ in _defined(window, table):
        define(symbols, name, symbol)  # Visibility means nothing within one link.
    if GCC_BITCODE_MARK in symbols:
        raise Unsupported("holds only GCC's intermediate code")
    external = list(_external(window, table))
    weak = frozenset(name for _, name, binding, is_defined in external if is_defined and binding != _GLOBAL)
    undefined = frozenset(name for _, name, binding, is_defined in external if not is_defined and binding == _GLOBAL)
    references = {name: undefined for _, name, binding, is_defined in external if is_defined and binding == _GLOBAL}
    return Image("linux", arch, Linkage.STATIC, symbols, shareable=weak, references=references)


def _shared(window: Window, elf: Any, sections: dict[str, Any], arch: str) -> Image:
    dynamic = None
    for segment in elf.iter_segments():
        window.require(segment["p_offset"], segment["p_filesz"])
        dynamic = segment if segment["p_type"] == "PT_DYNAMIC" else dynamic
    if dynamic is None or not dynamic["p_filesz"]:
        raise Damaged("has no dynamic section, so nothing can link to it")
    tags = list(dynamic.iter_tags())
    if any(tag["d_tag"] == "DT_FLAGS_1" and tag["d_val"] & _POSITION_INDEPENDENT_PROGRAM for tag in tags):
        raise Damaged("is a program, not a library")
    needed = [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"]
    versions = _needed_versions(sections.get("SHT_GNU_verneed"))
    glibc = max(_glibc_versions(version for _, version in versions.values()), default=())
    uses_musl = any(name == "libc.so" or name.startswith("libc.musl") for name in needed)
    libc = "glibc" if glibc or "libc.so.6" in needed else "musl" if uses_musl else None
    if "SHT_DYNSYM" not in sections and elf["e_shnum"]:
        # A linker gives the file its full size first, and writes the section headers late.
        raise Damaged("is damaged or still being written: it has no table of exports")
    if "SHT_DYNSYM" not in sections:
        gap = "its section headers have been removed"
        return Image("linux", arch, Linkage.SHARED, {}, libc, glibc, gap)
    imports, shareable = _imports_and_shareable(window, sections, versions)
    loading = _loading(tags, imports, versions, sections.get("SHT_GNU_verdef"))
    symbols = _shared_symbols(window, sections)
    return Image("linux", arch, Linkage.SHARED, symbols, libc, glibc, loading=loading, shareable=shareable)


def _loading(tags: list[Any], imports: dict[str, str | None], versions: _Versions, definitions: Any) -> Loading:
    def texts(kind: str) -> list[str]:
        return [getattr(tag, kind) for tag in tags if tag["d_tag"] == f"DT_{kind.upper()}"]

    by_library = grouped(versions.values(), lambda pair: pair[0])
    return Loading(
        own_name=next(iter(texts("soname")), None),
        libraries=tuple(texts("needed")),
        search_paths=tuple(path for text in texts("runpath") or texts("rpath") for path in text.split(":")),
        passes_on_paths=not texts("runpath"),
        imports=imports,
        needed_versions={library: tuple(name for _, name in pairs) for library, pairs in by_library.items()},
        defined_versions=frozenset(next(names).name for _, names in _version_records(definitions)),
    )


def _imports_and_shareable(
    window: Window, sections: dict[str, Any], versions: _Versions
) -> tuple[dict[str, str | None], frozenset[str]]:
    indices = _contents(window, sections["SHT_GNU_versym"]) if "SHT_GNU_versym" in sections else b""
    imports: dict[str, str | None] = {}
    shareable = set()
    for index, name, binding, is_defined in _external(window, sections["SHT_DYNSYM"]):
        version = int.from_bytes(indices[2 * index : 2 * index + 2], "little") & ~_OLD_VERSION
        if not is_defined and binding == _GLOBAL:
            imports[name] = versions[version][0] if version in versions else None
        elif is_defined and (binding != _GLOBAL or version >= _FIRST_VERSION):
            shareable.add(name)
    return imports, frozenset(shareable)


def _external(window: Window, table: Any) -> Iterator[tuple[int, str, int, bool]]:
    """The index, name and binding of each symbol that is not local, and whether it is defined."""
    if table is None:
        return
    strings = _contents(window, table.stringtable)
    for index, (name, info, section) in enumerate(struct.iter_unpack("<IBxH16x", _contents(window, table))):
        if name and info >> 4 != _LOCAL:
            yield index, name_at(strings, name), info >> 4, section != _UNDEFINED


def _shared_symbols(window: Window, sections: dict[str, Any]) -> dict[str, Symbol]:
    private = sections.get("SHT_SYMTAB")
    is_small = private is not None and private.num_symbols() <= _MOST_PRIVATE_SYMBOLS
    symbols = {name: Symbol.HIDDEN for _, name, _, _ in _defined(window, private if is_small else None)}
    versions = _contents(window, sections["SHT_GNU_versym"]) if "SHT_GNU_versym" in sections else b""
    for index, name, symbol, visibility in _defined(window, sections["SHT_DYNSYM"]):
        version = int.from_bytes(versions[2 * index : 2 * index + 2], "little")
        is_hidden = visibility in _HIDDEN_VISIBILITIES or version & _OLD_VERSION
        define(symbols, name, Symbol.HIDDEN if is_hidden else symbol)
    return symbols


def _defined(window: Window, table: Any) -> Iterator[tuple[int, str, Symbol, int]]:
    """Each defined symbol's index, name, kind and visibility. pyelftools takes seconds over a large table."""
    if table is None:
        return
    strings = _contents(window, table.stringtable)
    for index, (name, info, other, section) in enumerate(struct.iter_unpack("<IBBH16x", _contents(window, table))):
        if section != _UNDEFINED and name:
            kind = Symbol.DATA if info & 15 in _DATA_TYPES else Symbol.FUNCTION
            yield index, name_at(strings, name), Symbol.HIDDEN if info >> 4 == _LOCAL else kind, other & 3


def _contents(window: Window, section: Any) -> bytes:
    return window.bytes_at(section["sh_offset"], section["sh_size"])


def _version_records(section: Any) -> Iterator[tuple[Any, Any]]:
    if section is None:
        return iter(())
    if section.num_versions() * 16 > section["sh_size"]:
        raise Damaged("is damaged: its table of versions is too short")
    return islice(section.iter_versions(), _MOST_VERSIONS)


def _needed_versions(section: Any) -> _Versions:
    pairs = ((library, version) for library, versions in _version_records(section) for version in versions)
    return {version["vna_other"]: (library.name, version.name) for library, version in islice(pairs, _MOST_VERSIONS)}


def _glibc_versions(names: Iterable[str]) -> Iterator[tuple[int, ...]]:
    for name in names:
        if name == "GLIBC_ABI_DT_RELR":
            yield (2, 36)
        elif found := re.fullmatch(r"GLIBC_(\d+(?:\.\d+)+)", name):
            yield tuple(map(int, found[1].split(".")))
