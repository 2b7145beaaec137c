"""Finds leaks by replaying a program until the process stops growing, or has grown for too long.

This is the slow way, for memory that the heap watcher does not see or that the library still points to.
"""

import gc
import mmap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from aug_lsp.audit.instruments import heap
from aug_lsp.audit.instruments.compiled import Stack
from aug_lsp.audit.instruments.watcher import SETTLING_SECONDS
from aug_lsp.replay.program import Call, Program
from aug_lsp.replay.run import Functions, Observer, Replay, replay

# A cache or a pool that still grows after this many repetitions, or by this much, is taken for a leak.
_CONVINCING_REPETITIONS = 10_000
_CONVINCING_BYTES = 512 << 20
_ENOUGH_WHEN_SLOW = 2_500
_FEWEST_FOR_BYTES = 8
# An allocator counts a few freed blocks of each size as in use, so a shorter stretch can hide a leak.
_TELLING_STRETCH = 32
_LONGEST_STRETCH = 500
_STRETCH_BYTES = 32 << 20
# Shares of the time allowed.
_WHILE_LEVEL, _WHILE_GROWING = 0.2, 0.75


class _Gauge(Struct, frozen=True):
    read: Callable[[], int]
    least: int
    """The least growth for each repetition that counts: half of the smallest block that can be lost."""


_GAUGES = (_Gauge(heap.allocated_bytes, 8), _Gauge(heap.mapped_bytes, mmap.PAGESIZE // 2))


class Leak(Struct, frozen=True, tag=True):
    call: Call
    """The call that allocates the memory."""
    size: int
    repetitions: int
    answers_vary: bool
    kind: Literal["growth", "lost", "files"] = "growth"
    """Memory that kept growing, blocks that nothing points to, or open files, of which `size` is the number."""
    stack: Stack = ()
    """Where the largest lost block was allocated."""
    was_handed_over: bool = False
    """An earlier call allocated it, and this one took it over with a handle."""


class Undecided(Struct, frozen=True, tag=True):
    """Time ran out."""

    repetitions: int
    was_growing: bool


class _OutOfTime(Exception):
    pass


def find_leaks(
    program: Program, functions: Functions, seconds: float, known: Sequence[Call], observer: Observer | None
) -> Iterator[Leak | Undecided]:
    """Yield the calls that leak. Growth that the `known` leaks explain is not proved again."""
    # Keep existing objects out of the many garbage collections that follow.
    gc.freeze()
    search = _Search(program, functions, seconds, observer)
    try:
        if gauge := search.lasting_growth(known):
            yield from search.culprits(gauge)
    except _OutOfTime:
        yield Undecided(search.repetitions, search.is_growing)


class _Search:
    def __init__(self, program: Program, functions: Functions, seconds: float, observer: Observer | None) -> None:
        self._observer = observer
        self._program = program
        self._functions = functions
        self._started = time.monotonic()
        self._seconds = seconds
        self._rate = 0.0
        self.repetitions = 0
        self.is_growing = False

    def lasting_growth(self, known: Sequence[Call]) -> _Gauge | None:
        """The gauge that rose in every stretch of repetitions, or None once a long enough stretch shows no growth."""
        self._stretch(self._program, 1)
        origins = {gauge: gauge.read() for gauge in _GAUGES}
        length = 1
        while True:
            rates = self._stretch(self._program, length)
            gauge = next((gauge for gauge in _GAUGES if rates[gauge] >= gauge.least), None)
            self.is_growing = gauge is not None
            if gauge is None and length >= _TELLING_STRETCH:
                return None
            is_late = self._share_used() > (_WHILE_GROWING if gauge else _WHILE_LEVEL)
            if gauge is not None:
                self._rate = rates[gauge]
                if known and length >= self._fitting(_TELLING_STRETCH):
                    if all(leak.call in known for leak in self.culprits(gauge)):
                        return None
                    known = ()
                if self._is_convincing(gauge.read() - origins[gauge], is_late):
                    return gauge if self._stays(gauge, origins[gauge]) else None
            if is_late:
                raise _OutOfTime
            length = min(2 * length, self._fitting(_LONGEST_STRETCH) if gauge else _TELLING_STRETCH)

    def culprits(self, gauge: _Gauge) -> Iterator[Leak]:
        repetitions = self.repetitions
        for position, size in _never_freed(self._changes(gauge), gauge.least):
            call = self._program.call_at(position)
            answers = {repr(self._replay(self._program.before(position + 1)).answer(position)) for _ in range(2)}
            yield Leak(call, round(size), repetitions, len(answers) > 1)

    def _changes(self, gauge: _Gauge) -> Iterator[tuple[int, float]]:
        """What each call adds to the growth, found by dropping calls from the end. One that frees subtracts."""
        level = self._steady_rate(self._program, gauge)
        for position, step in reversed(list(enumerate(self._program.steps))):
            if isinstance(step, Call) and level >= gauge.least:
                without = self._steady_rate(self._program.before(position), gauge)
                yield position, level - without
                level = without

    def _is_convincing(self, grown: int, is_late: bool) -> bool:
        # One large block among much small growth does not make the small growth a leak.
        if min(grown, self._rate * self.repetitions) >= _CONVINCING_BYTES:
            return self.repetitions >= _FEWEST_FOR_BYTES
        return self.repetitions >= (_ENOUGH_WHEN_SLOW if is_late else _CONVINCING_REPETITIONS)

    def _stays(self, gauge: _Gauge, origin: int) -> bool:
        """Whether the growth outlasts a pause. A library may free on a thread of its own, which needs time."""
        peak = gauge.read()
        time.sleep(SETTLING_SECONDS)
        return peak - gauge.read() < max((peak - origin) / 100, self._rate)

    def _steady_rate(self, program: Program, gauge: _Gauge) -> float:
        """The median growth of three stretches, so that a one-time allocation or release does not count."""
        length = max(self._fitting(8 * _TELLING_STRETCH) // 8, 1)
        return max(sorted(self._stretch(program, length)[gauge] for _ in range(3))[1], 0)

    def _fitting(self, length: int) -> int:
        """Shorten a stretch for a large leak, to stay within the limit on memory."""
        return max(min(length, int(_STRETCH_BYTES / self._rate)), 1)

    def _stretch(self, program: Program, length: int) -> dict[_Gauge, float]:
        """Replay `length` times, and return the growth in bytes for each repetition."""
        gc.collect()
        before = [gauge.read() for gauge in _GAUGES]
        for _ in range(length):
            if self._share_used() > 1:
                raise _OutOfTime
            self._replay(program)
            self.repetitions += program is self._program
        gc.collect()
        return {gauge: (gauge.read() - start) / length for gauge, start in zip(_GAUGES, before, strict=True)}

    def _replay(self, program: Program) -> Replay:
        return replay(program, self._functions, self._observer, keeps_going=True)

    def _share_used(self) -> float:
        return (time.monotonic() - self._started) / self._seconds


def _never_freed(changes: Iterable[tuple[int, float]], least: int) -> Iterator[tuple[int, float]]:
    """The allocations left after matching each free to its likeliest source. `changes` run from last to first."""
    freed: dict[int, float] = {}
    held: dict[int, float] = {}
    for position, change in changes:
        if change <= -least:
            freed[position] = -change
        elif change >= least and freed:
            held[position] = change
        elif change >= least:
            yield position, change
    for position, size in reversed(freed.items()):
        while size >= least and (earlier := [at for at in held if at < position and held[at] >= least]):
            covering = [at for at in earlier if held[at] > size - least]
            source = min(covering, key=held.__getitem__) if covering else max(earlier, key=held.__getitem__)
            held[source], size = held[source] - size, size - held[source]
    yield from ((position, size) for position, size in held.items() if size >= least)
