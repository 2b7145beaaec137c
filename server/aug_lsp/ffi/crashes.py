"""What a child leaves for its parent about a crash: the stack, its libraries' addresses and the running release."""

import ctypes
import os
import struct
from collections.abc import Callable, Iterator
from ctypes import c_void_p
from functools import cache
from itertools import takewhile
from threading import get_ident

from msgspec import Struct

from aug_lsp.ffi.runtime import shipped_library
from aug_lsp.process.shared_memory import SharedMemory

# The cells of crash.c's `struct record`. Python's own follow: the thread that is in a release function, and its symbol.
_CRASHED_THREAD, _STACK, _MAP_LENGTH, _MAP = 0, 1, 65, 66
_RELEASING_THREAD = _MAP + 16_384
_SYMBOL_BYTES = 256
_MAP_ROW = struct.Struct("4q")

_current: "CrashRecord | None" = None


class MappedFile(Struct, frozen=True, array_like=True):
    path: bytes
    """Empty for the program itself."""
    base: int
    """What was added to the addresses in the file."""
    start: int
    end: int


class CodeMap(Struct, frozen=True):
    """Where one process had its libraries. It is empty without glibc."""

    files: tuple[MappedFile, ...] = ()

    def locate(self, address: int) -> tuple[str, int] | None:
        """The file that holds an address, and the address within that file."""
        file = next((file for file in self.files if file.start <= address < file.end), None)
        return None if file is None else (os.fsdecode(file.path), address - file.base)


class CrashRecord:
    """The parent makes it, the child calls `start`, and the parent reads it once the child has ended."""

    def __init__(self) -> None:
        self._shared = SharedMemory(_RELEASING_THREAD + 1 + _SYMBOL_BYTES // 8)

    def start(self) -> None:
        global _current
        if _current is not self:
            _current = self
            _recorder().aug_lsp_record_crashes(c_void_p(self._shared.address))

    def map_code(self) -> None:
        """Notes the libraries that are loaded now. A crash notes them again."""
        if _current is self:
            _recorder().aug_lsp_map_code()

    def marking(self, symbol: str, function: Callable[..., object]) -> Callable[..., None]:
        cells, name = self._shared.cells, self._bytes_from(_RELEASING_THREAD + 1)
        padded = symbol.encode()[:_SYMBOL_BYTES].ljust(_SYMBOL_BYTES, b"\0")

        def marked(*arguments: object) -> None:
            name[:] = padded
            cells[_RELEASING_THREAD] = get_ident()
            function(*arguments)
            cells[_RELEASING_THREAD] = 0

        return marked

    @property
    def release(self) -> str | None:
        """The release function that was running, unless another thread crashed."""
        releasing, crashed = self._shared.cells[_RELEASING_THREAD], self._shared.cells[_CRASHED_THREAD]
        if not releasing or crashed not in (0, releasing):
            return None
        return bytes(self._bytes_from(_RELEASING_THREAD + 1)).rstrip(b"\0").decode(errors="replace")

    @property
    def stack(self) -> tuple[int, ...]:
        """Return addresses, innermost first."""
        return tuple(takewhile(bool, self._shared.cells[_STACK:_MAP_LENGTH]))

    @property
    def code_map(self) -> CodeMap:
        return CodeMap(tuple(self._mapped_files()))

    def _mapped_files(self) -> Iterator[MappedFile]:
        """The library can write here too, so nothing is assumed about the numbers."""
        rows = self._bytes_from(_MAP)[: 8 * max(self._shared.cells[_MAP_LENGTH], 0)]
        while len(rows) >= _MAP_ROW.size:
            base, start, end, length = _MAP_ROW.unpack_from(rows)
            if length < 0:
                return
            yield MappedFile(bytes(rows[_MAP_ROW.size :][:length]), base, start, end)
            rows = rows[_MAP_ROW.size + (length + 7) // 8 * 8 :]

    def _bytes_from(self, cell: int) -> memoryview:
        return self._shared.data[8 * cell :]


def named_in_a_crash(symbol: str, function: Callable[..., object]) -> Callable[..., object]:
    """Wraps a release function so that a crash in it has its name. The stack may not, after a tail call to `free`."""
    return function if _current is None else _current.marking(symbol, function)


@cache
def _recorder() -> ctypes.CDLL:
    return ctypes.CDLL(str(shipped_library("_crash")))
