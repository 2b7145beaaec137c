"""Reads an artifact's `.tar.gz` in place. Nothing is written, and no link in it is followed."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from msgspec import Struct

from aug_lsp.contract.binary.gzip_file import BlockStarts, GzipFile
from aug_lsp.contract.binary.model import Damaged, Unsupported
from aug_lsp.contract.binary.window import Window, open_file

MOST_ENTRIES = 20_000
"""As in the compiler."""
MOST_BYTES_OF_ALL_HEADERS = 2**26
_MOST_HEADER_BYTES = 2**16
_MOST_GLOBAL_FIELDS = 32
"""`tarfile` copies the fields of a global pax header into every entry. `git archive` writes one."""
_BAD_HEADER = "is damaged: the header of an entry cannot be read"
_CHUNK_BYTES = 2**20


class Member(Struct, frozen=True):
    offset: int
    size: int
    sha256: str


class Tarball(Struct, frozen=True):
    sha256: str
    size: int
    files: dict[str, Member]
    """The regular files, by path. A leading `./` is dropped, so that they can still be checked."""
    refused: tuple[tuple[str, str], ...]
    """Each entry that makes August refuse the archive, with words that continue a sentence about it."""

    @property
    def unpacked_size(self) -> int:
        return sum(member.size for member in self.files.values())


def read_tarball(path: Path) -> Tarball:
    """Raises `Damaged`, `Unsupported` or `OSError`."""
    return _indexed(path)[0]


@contextmanager
def open_member(path: Path, name: str) -> Iterator[Window]:
    """The contents of one regular file of the archive. Raises as `read_tarball` does."""
    try:
        tarball, starts = _indexed(path)
    except (Damaged, Unsupported) as reason:
        raise type(reason)(f"is in {path.name}, which {reason}") from None
    if name not in tarball.files:
        raise Damaged(f"is not in {path.name} as the regular file `{name}`")
    with open_file(path) as file:
        contents: Any = GzipFile(file.as_stream(), starts)
        yield Window(contents, tarball.files[name].offset, tarball.files[name].size)


def _indexed(path: Path) -> tuple[Tarball, BlockStarts]:
    status = path.stat()
    found = _index(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    if isinstance(found, Exception):
        raise type(found)(str(found))
    return found


@lru_cache(maxsize=4)
def _index(path: Path, _version: tuple[int, ...]) -> tuple[Tarball, BlockStarts] | Damaged | Unsupported:
    """One pass over the archive serves all its members. A failure is returned, so that it is remembered too."""
    starts: BlockStarts = []
    try:
        with open_file(path) as file:
            if file.head(2) != b"\x1f\x8b":
                is_pointer = file.head(64).startswith(b"version https://git-lfs")
                raise Damaged("is a Git LFS pointer, not the archive itself" if is_pointer else "is not a gzip file")
            files, refused = _read_entries(GzipFile(file.as_stream(), starts))
            digest = file_digest(file.as_stream(), "sha256")
            return Tarball(digest.hexdigest(), file.size, files, tuple(refused)), starts
    except (Damaged, Unsupported) as reason:
        return reason
    except (tarfile.TarError, ValueError, RecursionError, OverflowError, IndexError):
        return Damaged("is damaged, or is a compressed file that holds no tar archive")


class _Headers:
    """The stream that `tarfile` gets. It reads a long name whole, however long the header says that it is."""

    def __init__(self, contents: GzipFile) -> None:
        self._contents = contents
        self._left = MOST_BYTES_OF_ALL_HEADERS
        self.seek, self.tell = contents.seek, contents.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MOST_HEADER_BYTES:
            raise Unsupported(f"has a header larger than the limit of {_MOST_HEADER_BYTES >> 10} KiB")
        self._left -= size
        if self._left < 0:
            raise Unsupported(f"has more than the limit of {MOST_BYTES_OF_ALL_HEADERS >> 20} MiB of headers")
        return self._contents.read(size)


def _read_entries(contents: GzipFile) -> tuple[dict[str, Member], list[tuple[str, str]]]:
    files: dict[str, Member] = {}
    refused: list[tuple[str, str]] = []
    seen: set[str] = set()
    headers: Any = _Headers(contents)
    with tarfile.open(fileobj=headers, mode="r:", encoding="utf-8", errors="replace") as tar:
        for count, entry in enumerate(tar, 1):
            if count > MOST_ENTRIES:
                raise Damaged(f"has more than the {MOST_ENTRIES:,} entries that August allows")
            # A negative size would lead `tarfile` back to an earlier entry, again and again.
            if entry.size < 0 or tar.offset < entry.offset_data:
                raise Damaged(_BAD_HEADER)
            if len(tar.pax_headers) > _MOST_GLOBAL_FIELDS:
                raise Unsupported(f"has more than the limit of {_MOST_GLOBAL_FIELDS} global pax fields")
            is_regular = entry.isreg() and not entry.issparse()
            if entry.name in seen:
                refused.append((entry.name, "occurs twice"))
            elif entry.issparse():
                refused.append((entry.name, "is stored as a sparse file"))
            elif not (is_regular or entry.isdir()):
                refused.append((entry.name, "is a link" if entry.issym() or entry.islnk() else "is a special file"))
            elif not _is_plain_path(entry.name):
                refused.append((entry.name, "is not a plain relative path"))
            seen.add(entry.name)
            if is_regular and _is_plain_path(name := entry.name.removeprefix("./")):
                files[name] = Member(entry.offset_data, entry.size, _digest(contents, entry))
        contents.seek(tar.offset)
    # `tarfile` takes a damaged header for the end. Reading on also has zlib test the checksum.
    while rest := contents.read(_CHUNK_BYTES):
        if rest.strip(b"\0"):
            raise Damaged(_BAD_HEADER)
    return files, refused


def _digest(contents: GzipFile, entry: tarfile.TarInfo) -> str:
    contents.seek(entry.offset_data)
    digest, left = sha256(), entry.size
    while left:
        chunk = contents.read(min(left, _CHUNK_BYTES))
        if not chunk:
            raise Damaged("is cut short")
        digest.update(chunk)
        left -= len(chunk)
    return digest.hexdigest()


def _is_plain_path(name: str) -> bool:
    """August's rule for a path in an artifact."""
    return all(part and part[0] != "." for part in name.split("/")) and not set(name) & set("\\:\r\n\0")
