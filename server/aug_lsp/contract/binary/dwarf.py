"""Opens the debug information of an ELF library for pyelftools, without reading it whole."""

import inspect
import io
import os
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.common.utils import struct_parse
from elftools.dwarf.abbrevtable import AbbrevDecl
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo
from elftools.elf.elffile import ELFFile

from aug_lsp.contract.binary.model import Damaged, Unsupported
from aug_lsp.contract.binary.reader import open_binary
from aug_lsp.contract.binary.window import Window

_SECTIONS = (
    "info",
    "abbrev",
    "str",
    "line",
    "loc",
    "ranges",
    "addr",
    "str_offsets",
    "line_str",
    "rnglists",
    "loclists",
)
MOST_UNPACKED_BYTES = 2**29
"""For all compressed sections together, since they are held in memory."""
_ADDRESS_FORMS = "DW_FORM_addr"


class DebugFile:
    """An open ELF file. Like pyelftools, it raises exceptions of many kinds on damaged data."""

    def __init__(self, path: Path) -> None:
        opened = ExitStack()
        whole = opened.enter_context(open_binary(path))
        self.path = path
        self.window = Window(whole.as_stream(), 0, whole.size)
        weakref.finalize(self.window, opened.close)
        self.elf: Any = ELFFile(self.window.as_stream())
        self.window.require(self.elf["e_shoff"], self.elf.num_sections() * max(self.elf["e_shentsize"], 1))
        self.sections: dict[str, Any] = {section.name: section for section in self.elf.iter_sections()}

    @cached_property
    def debug_part(self) -> "DebugFile":
        """The file that `objcopy --add-gnu-debuglink` names, if it is beside this one and matches; else this one."""
        if ".debug_info" in self.sections or ".gnu_debuglink" not in self.sections:
            return self
        link = self.stream(".gnu_debuglink").read()
        name, checksum = os.path.basename(os.fsdecode(link.partition(b"\0")[0])), int.from_bytes(link[-4:], "little")
        for path in (self.path.parent / name, self.path.parent / ".debug" / name):
            if path.is_file() and (other := DebugFile(path))._checksum() == checksum:
                return other
        return self

    @cached_property
    def dwarf(self) -> Any:
        """A `DWARFInfo`, or None. `ELFFile.get_dwarf_info` would copy every section into memory."""
        if ".debug_info" not in self.sections:
            return None
        sections: dict[str, Any] = dict.fromkeys(list(inspect.signature(DWARFInfo).parameters)[1:])
        for name in _SECTIONS:
            if section := self.sections.get(f".debug_{name}"):
                stream = self.stream(section.name)
                sections[f"debug_{name}_sec"] = DebugSectionDescriptor(stream, section.name, 0, section.data_size, 0)
        config = DwarfConfig(self.elf.little_endian, self.elf.get_machine_arch(), self.elf.elfclass // 8)
        return _LazyInfo(config, **sections)

    def stream(self, name: str) -> Any:
        section = self.sections[name]
        if not section.compressed:
            self.window.require(section["sh_offset"], section["sh_size"])
            # Unlike `part`, this keeps the whole window, and so the file, open for as long as the stream lives.
            return io.BufferedReader(Window(self.window.as_stream(), section["sh_offset"], section["sh_size"]))
        if self._unpacked_bytes > MOST_UNPACKED_BYTES:
            raise Unsupported(f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 20} MiB")
        # pyelftools hands the size to zlib, for which 0 means no limit.
        if not section.data_size:
            raise Damaged("has a compressed section without a size")
        return io.BytesIO(section.data())

    @cached_property
    def _unpacked_bytes(self) -> int:
        return sum(section.data_size for section in self.sections.values() if section.compressed)

    def _checksum(self) -> int:
        checksum, stream = 0, self.window.as_stream()
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
        return checksum


class _LazyAbbreviations:
    """Parses a unit's abbreviations only as far as needed. Finding a unit takes the first of every unit's table."""

    def __init__(self, info: "_LazyInfo", offset: int) -> None:
        self._info = info
        self._offset = offset
        self._parsed: dict[int, AbbrevDecl] = {}

    def get_abbrev(self, code: int) -> AbbrevDecl:
        while code not in self._parsed:
            found, self._offset = self._info.abbreviation_at(self._offset)
            if found is None:
                raise KeyError(code)
            self._parsed[found.code] = found
        return self._parsed[code]


class _LazyInfo(DWARFInfo):
    def __init__(self, config: DwarfConfig, **sections: Any) -> None:
        super().__init__(config, **sections)
        self._abbreviations = sections["debug_abbrev_sec"]
        self._tables: dict[int, _LazyAbbreviations] = {}
        self._latest: dict[int, tuple[bytes, AbbrevDecl]] = {}
        """For each code, the abbreviation that was parsed last, with its bytes."""

    def get_abbrev_table(self, offset: int) -> Any:
        return self._tables.setdefault(offset, _LazyAbbreviations(self, offset))

    def abbreviation_at(self, offset: int) -> tuple[AbbrevDecl | None, int]:
        """The abbreviation and where it ends, or None at the end of a table.

        Parsing is slow, and one compiler begins most tables alike, so the same bytes are not parsed again.
        """
        stream = self._abbreviations.stream
        code: int = struct_parse(self.structs.the_Dwarf_uleb128, stream, offset)
        if not code:
            return None, offset
        start = stream.tell()
        data, found = self._latest.get(code, (b"", None))
        if found is None or stream.read(len(data)) != data:
            found = AbbrevDecl(code, struct_parse(self.structs.Dwarf_abbrev_declaration, stream, start))
            size = stream.tell() - start
            stream.seek(start)
            self._latest[code] = stream.read(size), found
        return found, stream.tell()


def code_ranges(entry: Any) -> Iterator[range]:
    """The addresses of a unit, a function or an inlined call. Code that the linker dropped starts at 0."""
    attributes = entry.attributes
    if "DW_AT_high_pc" in attributes and "DW_AT_low_pc" in attributes:
        low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
        if low:
            yield range(low, high.value + (0 if high.form.startswith(_ADDRESS_FORMS) else low))
    elif "DW_AT_ranges" in attributes:
        base = value_of(entry.cu.get_top_DIE(), "low_pc", 0)
        for item in entry.dwarfinfo.range_lists().get_range_list_at_offset(attributes["DW_AT_ranges"].value, entry.cu):
            if hasattr(item, "base_address"):
                base = item.base_address
            elif low := item.begin_offset + (0 if item.is_absolute else base):
                yield range(low, low + item.end_offset - item.begin_offset)


def value_of(entry: Any, attribute: str, default: Any = None) -> Any:
    """`attribute` is given without its `DW_AT_`."""
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return default if found is None else found.value
