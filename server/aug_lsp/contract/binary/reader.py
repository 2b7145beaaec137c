"""Tells a library's format by its first bytes, and imports only that format's reader."""

import re
import struct
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from aug_lsp.contract.binary import archive, pe
from aug_lsp.contract.binary.model import Binary, Damaged, Image, Unsupported
from aug_lsp.contract.binary.window import Window, open_file
from aug_lsp.contract.packed_paths import file_on_disk

_Result = TypeVar("_Result")
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa\xcf", b"\xfe\xed\xfa\xce")
_UNIVERSAL_ENTRIES = {b"\xca\xfe\xba\xbe": ">8xII4x", b"\xca\xfe\xba\xbf": ">8xQQ8x"}
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_LINKER_SCRIPT = rb"(?s)\s*(?:/\*|(?:GROUP|INPUT|OUTPUT_FORMAT|SEARCH_DIR)\s*\()"


def read_binary(path: Path) -> Binary:
    return _read(path, lambda window: _read_image(window, path.resolve().parent))


def read_program(path: Path) -> Binary:
    """Reads an executable, which `read_binary` would refuse."""
    return _read(path, _read_program)


def _read(path: Path, read_image: Callable[[Window], Image]) -> Binary:
    def read_images() -> Binary:
        with open_binary(path) as window:
            return Binary(tuple(map(read_image, _slices(window))))

    return or_problem(read_images)


def or_problem(read: Callable[[], _Result]) -> _Result | Binary:
    """What `read` returns, or else a `Binary` that says why the file could not be read."""
    try:
        return read()
    except Unsupported as reason:
        return Binary(problem=str(reason))
    except Damaged as reason:
        return Binary(problem=str(reason), damaged=True)
    except FileNotFoundError:
        return Binary(problem="does not exist", damaged=True)
    except OSError as error:
        return Binary(problem=f"cannot be read: {error.strerror}" if error.strerror else "is damaged", damaged=True)
    except ImportError as error:
        return Binary(problem=f"needs the Python module `{error.name}`, which is not installed")
    except Exception:  # The three readers raise many kinds of exception on a malformed file.
        return Binary(problem="is cut short or damaged: its headers cannot be read", damaged=True)


def may_be_code(path: Path) -> bool:
    """Whether the file starts like one that a loader takes, even if it is damaged further on."""
    start = or_problem(lambda: _first_bytes(path))
    return isinstance(start, Binary) or start in (b"\x7fELF", *_MACH_O, *_UNIVERSAL_ENTRIES)


def _first_bytes(path: Path) -> bytes:
    with open_binary(path) as window:
        return window.head(4)


def digest_of(path: Path) -> str | None:
    """The file's SHA-256, or None if it cannot be read."""
    from hashlib import file_digest

    try:
        with open_binary(path) as window:
            return file_digest(window.as_stream(), "sha256").hexdigest()
    except (OSError, Damaged, Unsupported):
        return None


def open_binary(path: Path) -> AbstractContextManager[Window]:
    """Opens a file, which may lie inside a `.tar.gz`. Raises `Damaged`, `Unsupported` or `OSError`."""
    if (tarball := file_on_disk(path)) == path:
        return open_file(path)
    from aug_lsp.contract.binary.tarball import open_member

    return open_member(tarball, path.relative_to(tarball).as_posix())


def _slices(window: Window) -> list[Window]:
    entry = _UNIVERSAL_ENTRIES.get(window.head(4))
    if entry is None:
        return [window]
    count = int.from_bytes(window.bytes_at(4, 4))
    if not 0 < count < 20:  # A Java class file has the same magic number.
        raise Damaged("is not a library")
    table = window.bytes_at(8, count * struct.calcsize(entry))
    return [window.part(offset, size) for offset, size in struct.iter_unpack(entry, table)]


def _read_image(window: Window, folder: Path) -> Image:
    head = window.head(4096)
    if head.startswith((archive.MAGIC, archive.THIN_MAGIC)):
        return archive.read_archive(window, folder, _read_member)
    if head.startswith(b"MZ"):
        return pe.read_dll(window)
    if image := _read_object(window):
        return image
    if re.match(_LINKER_SCRIPT, head) and re.search(rb"\b(?:GROUP|INPUT)\s*\(", head):
        raise Unsupported("is a linker script")
    if head.startswith(b"--- !tapi-tbd") or b'"tapi_tbd_version"' in head:
        raise Unsupported("is a text-based stub")
    if head.startswith(b"version https://git-lfs"):
        raise Damaged("is a Git LFS pointer, not the library itself")
    if head.startswith(_PACKED):
        raise Damaged("is a compressed file: unpack it, or name an artifact that ends in `.tar.gz`")
    raise Damaged("is not an ELF, Mach-O or PE library, nor an archive" if head else "is empty")


def _read_program(window: Window) -> Image:
    if window.head(4) == b"\x7fELF":
        from aug_lsp.contract.binary.elf import read_elf_program

        return read_elf_program(window)
    if window.head(4) in _MACH_O:
        from aug_lsp.contract.binary.macho import read_macho_program

        return read_macho_program(window)
    raise Damaged("is not an ELF or Mach-O program")


def _read_member(member: Window | Path) -> Image:
    if isinstance(member, Path):
        if not member.is_file():
            raise Damaged(f"is a thin archive, and its member `{member.name}` is gone")
        with open_file(member) as window:
            return _read_member(window)
    if image := _read_object(member):
        return image
    raise Unsupported("is not an object file")


def _read_object(window: Window) -> Image | None:
    head = window.head(4)
    if head == b"\x7fELF":
        from aug_lsp.contract.binary.elf import read_elf

        return read_elf(window)
    if head in _MACH_O:
        from aug_lsp.contract.binary.macho import read_macho

        return read_macho(window)
    if head in _BITCODE:
        raise Unsupported("is LLVM bitcode")
    if head == b"\0\0\xff\xff":
        return pe.read_import_record(window)
    return pe.read_coff(window) if int.from_bytes(head[:2], "little") in pe.ARCHITECTURES else None
