"""The heap watcher: serves a library's `malloc` in place of the C library, and notes each misuse of a block.

The allocator itself is in native/src/audit/heap. A process can start one watcher, before it loads the library.
"""

import ctypes
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from msgspec import Struct

from aug_lsp.audit.instruments import heap
from aug_lsp.audit.instruments.compiled import STACK_DEPTH, Stack, instruments
from aug_lsp.process.shared_memory import SharedMemory

FILLS = b"Z7kB%qT="
"""The bytes that new blocks can be filled with. They are ASCII, so that text with unwritten bytes is still text."""
SETTLING_SECONDS = 0.15
"""How long a library gets to finish freeing on a thread of its own."""

# The cells of `struct ledger`.
_RUNNING, _PAUSED, _FILL, _FENCES_LEFT, _FAILING, _REQUESTS, _UNWATCHED = range(7)
_UNFENCED, _LIVE_BLOCKS, _LIVE_BYTES, _OPEN_BYTES, _CAPACITY, _COUNT, _HEAD_CELLS = range(7, 14)
_EVENT_CELLS = 2 + STACK_DEPTH
_NOTE_CELLS = 3 + 3 * _EVENT_CELLS
_MOST_NOTES = 16_384
_REMEMBERED_CALLERS = 1024
_FENCED_PAGES = 20_000
_MOST_SCANNED_BYTES = 8 << 30

# The allocator writes to its ledger for as long as the process lives, since a library's threads outlast a watcher.
_IN_USE: list[SharedMemory] = []


class Family(IntEnum):
    MALLOC = 0
    NEW = 1
    NEW_ARRAY = 2


class Misuse(IntEnum):
    READ_OUTSIDE = 1
    WROTE_OUTSIDE = 2
    READ_FREED = 3
    WROTE_FREED = 4
    FREED_TWICE = 5
    FREED_INSIDE = 6
    FREED_NO_BLOCK = 7
    FREED_WRONGLY = 8
    RETURNED_FREED = 9
    RETURNED_TOO_MUCH = 10
    LOST = 11


class HeapEvent(Struct, frozen=True):
    running: int
    """The number that the watcher had been given for the call under way, or 0."""
    family: Family
    stack: Stack


class HeapNote(Struct, frozen=True):
    misuse: Misuse
    offset: int
    """From the start of the block."""
    size: int
    now: HeapEvent
    """Its stack is empty for a stray write that was found afterwards."""
    made: HeapEvent
    freed: HeapEvent


class HeapWatcher:
    """The child starts it, and the parent can read its notes however the child ends."""

    def __init__(self) -> None:
        self._shared = SharedMemory(_HEAD_CELLS + _MOST_NOTES * _NOTE_CELLS)
        self._shared.cells[_CAPACITY] = _MOST_NOTES
        self.is_watching = False
        self.fill_with(FILLS[0])
        self.reset()

    def start(self) -> None:
        """It stays off without glibc, and when another allocator, such as a sanitizer's, has taken malloc's place."""
        if hasattr(instruments(), "aug_lsp_watch_heap") and heap.counts_allocations():
            _IN_USE.append(self._shared)
            self.is_watching = bool(
                instruments().aug_lsp_watch_heap(self._shared.address, ctypes.pythonapi.PyGILState_Check)
            )

    def watch_loaded_code(self) -> bool:
        """Call it after loading a library. Returns whether `new` can be told from `malloc`."""
        return self.is_watching and bool(instruments().aug_lsp_watch_loaded_code())

    def reset(self, fenced_pages: int = _FENCED_PAGES) -> None:
        """Forget the notes, and renew the budget for fenced blocks."""
        self._shared.cells[_COUNT], self._shared.cells[_FENCES_LEFT] = 0, fenced_pages

    def enter(self, running: int, failing_allocation: int = 0) -> None:
        """Mark what follows with the caller's number, and make the allocation of that rank fail. 0 means none."""
        self._shared.cells[_RUNNING], self._shared.cells[_FAILING] = running, failing_allocation

    def enter_on_this_thread(self, running: int) -> None:
        """Where calls overlap, each thread's own number takes the place of `enter`'s."""
        if self.is_watching:
            instruments().aug_lsp_set_running(running)

    def fill_with(self, byte: int) -> None:
        self._shared.cells[_FILL] = byte

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Inside the block, new memory comes from the C library."""
        self._shared.cells[_PAUSED] = 1
        try:
            yield
        finally:
            self._shared.cells[_PAUSED] = 0

    def check(self, result: int = 0, size: int = 0) -> None:
        """Call it when C returns. It looks for stray writes, and checks that the result lies in a live block."""
        self._shared.cells[_FAILING] = 0
        if self.is_watching:
            instruments().aug_lsp_check_heap(result, size)

    def is_freed(self, address: int) -> bool | None:
        """None for an address that is not the watcher's."""
        answer = instruments().aug_lsp_is_freed_block(address) if self.is_watching else -1
        return None if answer < 0 else bool(answer)

    @property
    def requests(self) -> int:
        """How many allocations the library has asked for."""
        return self._shared.cells[_REQUESTS]

    def callers(self, count: int) -> list[int]:
        """For each of the last `count` allocations, a number for the code that asked. Empty if they are too many."""
        if not 0 < count <= _REMEMBERED_CALLERS:
            return []
        ring, start = instruments().aug_lsp_callers(), (self.requests - count) % _REMEMBERED_CALLERS
        end = min(start + count, _REMEMBERED_CALLERS)
        return [*ring[start:end], *ring[0 : start + count - end]]

    @property
    def unwatched(self) -> int:
        """How many of them the C library served, because they were too many, too large or aligned to a page."""
        return self._shared.cells[_UNWATCHED]

    @property
    def unfenced(self) -> int:
        """How many got no fence, so that reading past them or after their release goes unseen."""
        return self._shared.cells[_UNFENCED]

    @property
    def live_blocks(self) -> int:
        return self._shared.cells[_LIVE_BLOCKS]

    @property
    def live_bytes(self) -> int:
        return self._shared.cells[_LIVE_BYTES]

    @property
    def mapped_bytes(self) -> int:
        """How much the watcher's own blocks add to the process's mappings."""
        return self._shared.cells[_OPEN_BYTES]

    def notes(self) -> list[HeapNote]:
        count = min(self._shared.cells[_COUNT], _MOST_NOTES)
        notes = (self._shared.cells[_HEAD_CELLS + at * _NOTE_CELLS :][:_NOTE_CELLS] for at in range(count))
        return [_note(list(cells)) for cells in notes if cells[0]]

    def survivors(self, since: int) -> list[HeapNote]:
        """The live blocks that were made under a number of at least `since`, newest first. It forgets the notes."""
        return self._live_blocks(since, [])

    def lost(self, since: int) -> list[HeapNote]:
        """The survivors that nothing in the process points to. None are found where memory cannot be searched."""
        roots = _writable_ranges()
        lost = self._live_blocks(since, roots) if roots else []
        if lost and len(list(Path("/proc/self/task").iterdir())) > 1:
            # Another thread may have held the only pointer in a register.
            time.sleep(SETTLING_SECONDS)
            again = set(self._live_blocks(since, _writable_ranges()))
            return [note for note in lost if note in again]
        return lost

    def _live_blocks(self, since: int, roots: list[int]) -> list[HeapNote]:
        self.reset()
        instruments().aug_lsp_note_lost(since, (ctypes.c_size_t * len(roots))(*roots), len(roots) // 2)
        notes = self.notes()
        self.reset()
        return [note for note in notes if note.misuse is Misuse.LOST]


def _note(cells: list[int]) -> HeapNote:
    misuse, offset, size = cells[:3]
    now, made, freed = (cells[start : start + _EVENT_CELLS] for start in range(3, _NOTE_CELLS, _EVENT_CELLS))
    return HeapNote(Misuse(misuse), offset, size, _event(now), _event(made), _event(freed))


def _event(cells: list[int]) -> HeapEvent:
    return HeapEvent(cells[0], Family(cells[1]), tuple(filter(None, cells[2:])))


def _writable_ranges() -> list[int]:
    """The start and the end of each range that may hold a pointer, in one list. Empty if they are too large."""
    bounds: list[int] = []
    try:
        lines = Path("/proc/self/maps").read_bytes().splitlines()
    except OSError:
        return []
    for line in lines:
        addresses, permissions, _, _, _, *name = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in addresses.split(b"-"))
        # A library may seal a table of its own once it is filled. The audit's shared memory holds no such pointer.
        may_hold = b"w" in permissions or (permissions.startswith(b"r") and not name)
        is_ours = line.endswith(b"/memfd:aug-lsp (deleted)") or instruments().aug_lsp_is_watchers_memory(start)
        if may_hold and not is_ours:
            bounds += start, end
    return bounds if sum(bounds[1::2]) - sum(bounds[::2]) <= _MOST_SCANNED_BYTES else []
