"""The files as they are now. Every other query reaches the outside world through the ones here."""

import os
import stat
import time
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from aug_lsp.base.memo import Database, query
from aug_lsp.base.text import Source

MAX_FILE_BYTES = 16 * 1024 * 1024
_SECOND = 1_000_000_000

Answer = TypeVar("Answer")


class FileKind(Enum):
    FILE = "a file"
    FOLDER = "a folder"
    LINK = "a symbolic link"
    OTHER = "a pipe, socket or device"
    MISSING = "missing"


class Stamp(Struct, frozen=True):
    """A file's kind and metadata. It differs whenever the file may have changed."""

    kind: FileKind
    identity: tuple[int, ...] = ()
    error: str | None = None
    settled: bool = True

    @property
    def modified_ns(self) -> int:
        """When it was last written. Only a file that exists has this."""
        return self.identity[2]

    @property
    def metadata(self) -> tuple[int, ...]:
        """Inode, size and times. Unlike the whole stamp, these stay equal while a new file's stamp settles."""
        return self.identity[:4]


class Unreadable(Struct, frozen=True):
    path: Path
    reason: str
    """The words that follow "cannot be read: "."""
    missing: bool = False


class Snapshot(Database):
    """Unsaved text over the disk. It does not change between calls of its methods. Paths are absolute and resolved."""

    def __init__(self, overrides: Mapping[str, object] | None = None) -> None:
        super().__init__()
        self.buffers: dict[Path, bytes] = {}
        self.overrides = dict(overrides or {})
        self.stamps: dict[Path, Stamp] = {}

    def set_buffer(self, path: Path, data: bytes | None) -> None:
        """Sets a file's unsaved text. None drops it, so that the file on disk counts again."""
        was_open = path in self.buffers
        if data is None:
            self.buffers.pop(path, None)
        else:
            self.buffers[path] = data
        self.invalidate(buffer, path)
        if was_open != (data is not None):
            self.invalidate(list_folder, path.parent)

    def set_overrides(self, overrides: Mapping[str, object]) -> None:
        """Sets the values that override every project's settings, by their field names in `Settings`."""
        self.overrides = dict(overrides)
        self.invalidate(setting_overrides)

    def refresh(self) -> bool:
        """Compares every file that was looked at with the disk. Returns whether any may have changed."""
        changed = [path for path, known in self.stamps.items() if not known.settled or _take_stamp(path) != known]
        for path in changed:
            del self.stamps[path]
            self.invalidate(stamp, path)
        return bool(changed)

    def forget_unused(self) -> None:
        """Also stops watching the files that no result depends on, unless they are open."""
        for path in self.buffers:
            stamp(self, path)
        super().forget_unused()
        self.stamps = {path: known for path, known in self.stamps.items() if self.remembers(stamp, path)}


@query
def setting_overrides(snapshot: Snapshot) -> Mapping[str, object]:
    return snapshot.overrides


@query
def buffer(snapshot: Snapshot, path: Path) -> bytes | None:
    return snapshot.buffers.get(path)


@query
def stamp(snapshot: Snapshot, path: Path) -> Stamp:
    """A file's stamp, following links. A query that opens a file itself must call this, to be refreshed with it."""
    snapshot.stamps[path] = taken = _take_stamp(path)
    return taken


@query
def file_kind(snapshot: Snapshot, path: Path) -> FileKind:
    """What `path` leads to."""
    return FileKind.FILE if buffer(snapshot, path) is not None else stamp(snapshot, path).kind


def is_file(snapshot: Snapshot, path: Path) -> bool:
    return file_kind(snapshot, path) is FileKind.FILE


def exists(snapshot: Snapshot, path: Path) -> bool:
    return file_kind(snapshot, path) is not FileKind.MISSING


@query
def read(snapshot: Snapshot, path: Path) -> Source | Unreadable:
    data = buffer(snapshot, path)
    if data is None:
        found = stamp(snapshot, path)
        # Opening a pipe would wait for ever.
        if found.kind is not FileKind.FILE:
            return Unreadable(path, found.error or f"it is {found.kind.value}", found.kind is FileKind.MISSING)
        try:
            with path.open("rb") as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            return Unreadable(path, describe_os_error(error))
    if len(data) > MAX_FILE_BYTES:
        return Unreadable(path, f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return Source(path, data)


def read_or_empty(snapshot: Snapshot, path: Path) -> Source:
    """A file's text, or an empty text if it cannot be read."""
    found = read(snapshot, path)
    return found if isinstance(found, Source) else Source(path, b"")


@query
def list_folder(snapshot: Snapshot, folder: Path) -> Mapping[str, FileKind] | Unreadable:
    """The names in a folder, sorted, with unsaved new files among them. Links are not followed."""
    found = stamp(snapshot, folder)
    kinds = {path.name: FileKind.FILE for path in snapshot.buffers if path.parent == folder}
    try:
        with os.scandir(folder) as listing:
            kinds |= {entry.name: _entry_kind(entry) for entry in listing}
    except (OSError, ValueError) as error:
        if not kinds:
            return Unreadable(folder, found.error or describe_os_error(error), found.kind is FileKind.MISSING)
    return dict(sorted(kinds.items()))


def names_in(snapshot: Snapshot, folder: Path) -> Mapping[str, FileKind]:
    """Like `list_folder`, for callers that take an unreadable folder as empty."""
    listing = list_folder(snapshot, folder)
    return {} if isinstance(listing, Unreadable) else listing


def under_settings(snapshot: Snapshot, overrides: Mapping[str, object], ask: Callable[[Snapshot], Answer]) -> Answer:
    """Asks about the same files under further settings. Nothing is reused, so keep the question small."""
    other = Snapshot({**setting_overrides(snapshot), **overrides})
    other.buffers = dict(snapshot.buffers)
    answer = ask(other)
    # The calling query must run again when anything changes that the other snapshot read.
    for path in (*other.stamps, *other.buffers):
        buffer(snapshot, path)
        stamp(snapshot, path)
        if other.remembers(list_folder, path):
            list_folder(snapshot, path)
    return answer


def describe_os_error(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return text[:1].lower() + text[1:]


def _entry_kind(entry: os.DirEntry[str]) -> FileKind:
    if entry.is_symlink():
        return FileKind.LINK
    return FileKind.FOLDER if entry.is_dir() else FileKind.FILE if entry.is_file() else FileKind.OTHER


def _take_stamp(path: Path) -> Stamp:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Stamp(FileKind.MISSING, error="it does not exist")
    except OSError as error:
        return Stamp(FileKind.OTHER, error=describe_os_error(error))
    mode = status.st_mode
    kind = FileKind.FILE if stat.S_ISREG(mode) else FileKind.FOLDER if stat.S_ISDIR(mode) else FileKind.OTHER
    identity = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    # A second write within one tick of the file system's clock leaves the times as they are, so a stamp taken that
    # soon after the first proves nothing, and must not equal any later one.
    now = time.time_ns()
    tick = 2 * _SECOND if status.st_mtime_ns % _SECOND == 0 else _SECOND // 50
    if abs(now - status.st_mtime_ns) < tick:
        return Stamp(kind, (*identity, now), settled=False)
    return Stamp(kind, identity)
