"""Remembers what each object file and library was made from, so that only what changed is made again."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

_SECOND = 1_000_000_000
_DEPENDENCY = re.compile(rb"(?:\\[ #]|\S)+")


class Record(Struct, frozen=True, array_like=True):
    files: dict[bytes, tuple[int, ...] | None]
    """The stamp of each file that was read or written. None is for one that changed while it was being read."""
    namesakes: list[bytes]
    """The files in the include folders that are named like one of `files`. A new one may hide a header."""


def stamp_of(path: bytes | str | Path) -> tuple[int, ...]:
    """Differs after any write, even one that restores the modification time. Empty for a missing file."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_current(product: Path, folders: Sequence[Path]) -> bool:
    try:
        record = msgpack.decode(product.with_suffix(".record").read_bytes(), type=Record)
    except (OSError, DecodeError):
        return False
    unchanged = all(stamp_of(path) == stamp for path, stamp in record.files.items())
    return unchanged and record.namesakes == _namesakes(record.files, folders)


def remember(product: Path, inputs: Iterable[bytes], folders: Sequence[Path], began_ns: int) -> None:
    """`began_ns` is when the tool that made the product was started."""
    files: dict[bytes, tuple[int, ...] | None] = {os.fsencode(product): stamp_of(product)}
    for path in inputs:
        stamp = stamp_of(path)
        # Some file systems round times down to one or two seconds.
        is_settled = stamp and stamp[-1] + (0 if stamp[-1] % _SECOND else 2 * _SECOND) <= began_ns
        files[path] = stamp if is_settled else None
    product.with_suffix(".record").write_bytes(msgpack.encode(Record(files, _namesakes(files, folders))))


def read_dependencies(file: Path, folder: Path) -> list[bytes]:
    """The prerequisites in a file that `-MD` wrote. Relative paths start at `folder`."""
    words = _DEPENDENCY.findall(file.read_bytes().replace(b"\\\n", b" ").partition(b":")[2])
    paths = (re.sub(rb"\\([ #])", rb"\1", word).replace(b"$$", b"$") for word in words)
    return [os.path.join(os.fsencode(folder), path) for path in paths]


def _namesakes(files: Iterable[bytes], folders: Sequence[Path]) -> list[bytes]:
    names = {name for path in files for name in path.split(b"/")}
    found: list[bytes] = []
    for folder in map(os.fsencode, folders):
        with suppress(OSError):
            found += (os.path.join(folder, name) for name in sorted(names.intersection(os.listdir(folder))))
    return found
