"""Static archives and import libraries: the GNU, thin, BSD and Windows forms of `ar`."""

import struct
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from aug_lsp.contract.binary.model import (
    GCC_BITCODE_MARK,
    Damaged,
    Image,
    Linkage,
    Symbol,
    Unsupported,
    define,
    name_at,
)
from aug_lsp.contract.binary.window import Window

MAGIC, THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_MOST_BYTES, _MOST_MEMBERS = 2 * 2**20, 200
"""In a larger archive, only the index and the smallest members are read. A Rust library has hundreds of members."""


class _Member(Struct, frozen=True):
    name: str
    offset: int
    size: int
    contents: Window | None
    """None in a thin archive."""


def read_archive(window: Window, folder: Path, read_object: Callable[[Window | Path], Image]) -> Image:
    members, index = _members(window)
    indexed = {offset for name, offset in index if name != GCC_BITCODE_MARK}
    images: list[Image] = []
    spent, gap = 0, None
    for member in sorted(members, key=lambda member: member.size):
        spent += member.size
        if (spent > _MOST_BYTES or len(images) == _MOST_MEMBERS) and images and index:
            break
        try:
            images.append(read_object(member.contents or folder / member.name))
        except Unsupported as reason:
            if member.offset not in indexed:
                gap = f"its member `{member.name}` {reason}, and no index lists its symbols"
    targets = {(image.os, image.arch) for image in images}
    system, arch = min(targets, default=("", ""))
    if len(targets) > 1:
        raise Damaged(f"mixes code for {' and '.join(sorted({image.target for image in images}))}")
    symbols: dict[str, Symbol] = {}
    for image in images:
        for name, symbol in image.symbols.items():
            define(symbols, name, symbol)
    for name, _ in index:
        # With no object to tell the format by, a name may or may not carry Mach-O's underscore.
        for spelling in {"macos": [name[1:]], "": [name, name.removeprefix("_")]}.get(system, [name]):
            if symbols.get(spelling) is not Symbol.DATA:
                symbols[spelling] = Symbol.FUNCTION
    is_import = any(image.linkage is Linkage.IMPORT for image in images) or "__NULL_IMPORT_DESCRIPTOR" in symbols
    # An index does not tell weak symbols from others, so only those of the members that were read can clash.
    strong = {name for image in images for name in image.symbols if name not in image.shareable}
    linkage = Linkage.IMPORT if is_import else Linkage.STATIC
    # Of two members that define one symbol, it is not known here which a linker would take.
    definitions = Counter(name for name, _ in index)
    references = {name: used for image in images for name, used in image.references.items() if definitions[name] < 2}
    shareable = frozenset(symbols.keys() - strong)
    return Image(system, arch, linkage, symbols, gap=gap, shareable=shareable, references=references)


def _members(window: Window) -> tuple[list[_Member], list[tuple[str, int]]]:
    """The members, and the index: each symbol with the offset of the member that defines it."""
    is_thin = window.head(8) == THIN_MAGIC
    members: list[_Member] = []
    index: list[tuple[str, int]] = []
    long_names, offset = b"", 8
    while offset < window.size:
        header = window.bytes_at(offset, 60)
        if not header.endswith(b"`\n") or not header[48:58].strip().isdigit():
            raise Damaged("is damaged: the header of a member cannot be read")
        name, start, size = header[:16].rstrip(), offset + 60, int(header[48:58])
        is_table = name.startswith(b"/") and not name[1:].isdigit()
        end = start if is_thin and not is_table else start + size
        if name.startswith(b"#1/"):
            length = int(name[3:])
            name, start, size = window.bytes_at(start, length).rstrip(b"\0"), start + length, size - length
        if name == b"//":
            long_names = window.bytes_at(start, size).replace(b"/\n", b"\0\0")
        elif name in (b"/", b"/SYM64/") and offset == 8:  # Windows repeats the index in another form.
            index = _gnu_index(window.bytes_at(start, size), "I" if name == b"/" else "Q")
        elif name.startswith(b"__.SYMDEF"):
            index = _bsd_index(window.bytes_at(start, size), "Q" if b"_64" in name else "I")
        elif not is_table:
            text = (
                name_at(long_names, int(name[1:])) if name.startswith(b"/") else name_at(name.rstrip(b"/") + b"\0", 0)
            )
            members.append(_Member(text, offset, size, None if is_thin else window.part(start, size)))
        offset = end + end % 2
    if not {offset for _, offset in index} <= {member.offset for member in members}:
        raise Damaged("is cut short or damaged: its index names members that it does not have")
    return members, index


def _gnu_index(data: bytes, number: str) -> list[tuple[str, int]]:
    width = struct.calcsize(number)
    end = width * (1 + int.from_bytes(data[:width]))
    offsets = [offset for (offset,) in struct.iter_unpack(f">{number}", data[width:end])]
    return list(zip(data[end:].decode("utf-8", "replace").split("\0")[: len(offsets)], offsets, strict=True))


def _bsd_index(data: bytes, number: str) -> list[tuple[str, int]]:
    width = struct.calcsize(number)
    end = width + int.from_bytes(data[:width], "little")
    strings = data[end + width :]
    return [(name_at(strings, name), offset) for name, offset in struct.iter_unpack(f"<2{number}", data[width:end])]
