"""What the allocator and the system can tell about this process's memory."""

import ctypes
import mmap
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from functools import cache
from pathlib import Path

from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.ffi.runtime import system_libraries

_STAT, _STATM = Path("/proc/self/stat"), Path("/proc/self/statm")
_STAT_SIZE_FIELD = 20
_TRIAL_BYTES = 1 << 16
_USUAL_SPARE_BYTES = 8 << 20
_MOST_SPARE_BYTES = 128 << 20


class _GlibcStatistics(ctypes.Structure):
    """`struct mallinfo2`."""

    _fields_ = (
        ("_before", c_size_t * 4),
        ("large", c_size_t),
        ("_between", c_size_t * 2),
        ("small", c_size_t),
        ("spare", c_size_t),
        ("_after", c_size_t),
    )


class _DarwinStatistics(ctypes.Structure):
    """`struct mstats`."""

    _fields_ = (("_before", c_size_t * 2), ("used", c_size_t), ("_between", c_size_t), ("spare", c_size_t))


def allocated_bytes() -> int:
    """The bytes in use from malloc, which also serves C++'s `new` and Rust's default allocator."""
    return _statistics()()[0]


def mapped_bytes() -> int:
    """The size of all writable private mappings, including those that bypass malloc."""
    if not counts_mappings():
        return 0
    with open(_STATM, "rb", buffering=0) as figures:
        return int(figures.read(256).split()[5]) * mmap.PAGESIZE


@cache
def counts_mappings() -> bool:
    """Under qemu the figure includes the emulator's own leaks. It shows itself by a size of 0 in `stat`."""
    try:
        return _STATM.exists() and _STAT.read_bytes().rpartition(b")")[2].split()[_STAT_SIZE_FIELD] != b"0"
    except (OSError, IndexError):
        return False


@cache
def counts_allocations() -> bool:
    """Whether `allocated_bytes` works. It is tested, since a preloaded allocator does not update the figures."""
    process = ctypes.CDLL(None)
    process.malloc.restype = c_void_p
    before = allocated_bytes()
    block = c_void_p(process.malloc(c_size_t(_TRIAL_BYTES)))
    grown = allocated_bytes() - before
    process.free(block)
    return grown >= _TRIAL_BYTES // 2


def has_sanitizer() -> bool:
    """A sanitizer holds freed memory back for a long time, which looks like a leak."""
    return hasattr(ctypes.CDLL(None), "__asan_init")


def was_freed(address: int, *, is_memory: bool) -> bool:
    """Whether the address was certainly freed. A handle may be a plain number, and then `is_memory` is false."""
    # An empty buffer may have its alignment for an address, as Rust's do.
    if is_memory and address >= mmap.PAGESIZE and instruments().aug_lsp_is_unmapped(address):
        return True
    spare = _statistics()()[1] or _USUAL_SPARE_BYTES
    return bool(instruments().aug_lsp_is_free(address, min(spare, _MOST_SPARE_BYTES)))


def prepare() -> None:
    """Load what `was_freed` needs. Loading it later could allocate the freed block again."""
    instruments()
    _statistics()


@cache
def _statistics() -> Callable[[], tuple[int, int]]:
    """A function that returns the allocator's used and spare bytes."""
    libc = system_libraries()[0]
    if hasattr(libc, "mallinfo2"):
        libc.mallinfo2.restype = _GlibcStatistics
        return lambda: ((found := libc.mallinfo2()).small + found.large, found.spare)
    if hasattr(libc, "mstats"):
        libc.mstats.restype = _DarwinStatistics
        return lambda: ((found := libc.mstats()).used, found.spare)
    return lambda: (0, 0)
