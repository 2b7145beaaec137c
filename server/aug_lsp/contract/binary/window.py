"""A part of an open file, which can be read as if it were the whole."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from aug_lsp.contract.binary.model import Damaged

_SMALL_BYTES = 256 * 2**10


class Window(io.RawIOBase):
    """A byte range of a file. It is read, not mapped: a build that truncates a mapped file would crash us."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file = file
        self._start = start
        self._position = 0
        self.size = size

    def part(self, offset: int, size: int) -> "Window":
        self.require(offset, size)
        return Window(self._file, self._start + offset, size)

    def require(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise Damaged("is cut short or damaged: it points past its own end")

    def bytes_at(self, offset: int, size: int) -> bytes:
        self.require(offset, size)
        self.seek(offset)
        return self.read(size)

    def head(self, size: int) -> bytes:
        return self.bytes_at(0, min(size, self.size))

    def read(self, size: int = -1) -> bytes:
        left = max(self.size - self._position, 0)
        self._file.seek(self._start + self._position)
        data = self._file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def as_stream(self) -> Any:
        """A stream of its bytes, untyped, for libraries whose annotations ask for a buffered file.

        They read a field at a time, so a small window is read whole.
        """
        if self.size <= _SMALL_BYTES:
            return io.BytesIO(self.head(self.size))
        self.seek(0)
        return self


@contextmanager
def open_file(path: Path) -> Iterator[Window]:
    # Opening a FIFO would wait for a writer.
    if not stat.S_ISREG(path.stat().st_mode):
        raise Damaged("is not a regular file")
    with path.open("rb") as file:
        yield Window(file, 0, os.fstat(file.fileno()).st_size)
