"""Memory that a child writes and its parent reads, even after the child has crashed."""

import ctypes
import mmap
import os
import weakref
from collections.abc import MutableSequence
from typing import cast


class SharedMemory:
    """An array of 64-bit integers, at first all zero. It may be among the arguments of a child's work."""

    def __init__(self, count: int, descriptor: int | None = None) -> None:
        if descriptor is None:
            descriptor = anonymous_file()
            os.ftruncate(descriptor, 8 * count)
        weakref.finalize(self, os.close, descriptor)
        self.descriptor = descriptor
        self._memory = mmap.mmap(descriptor, 8 * count)
        self.data = memoryview(self._memory)
        self.cells = cast("MutableSequence[int]", self.data.cast("q"))

    @property
    def address(self) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

    def __reduce__(self) -> tuple[object, ...]:
        """A fresh child inherits the descriptor under the same number, and maps it again."""
        return SharedMemory, (len(self.cells), self.descriptor)


def anonymous_file() -> int:
    # Even on Linux, a Python that was built for an old glibc lacks it, as conda's does.
    if hasattr(os, "memfd_create"):
        return os.memfd_create("aug-lsp")
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
