"""Replays a program a few times under the heap watcher, for what one run cannot prove.

A block that every repetition loses is a leak at once. Memory that grows while the library still points to it may be a
cache, and is left to `leaks`, which repeats for much longer. Each repetition fills new blocks with another byte, so a
byte of a result that always equals the fill was never written.
"""

import struct
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from aug_lsp.audit.instruments import heap, host
from aug_lsp.audit.instruments.compiled import Stack
from aug_lsp.audit.instruments.leaks import Leak, Undecided, find_leaks
from aug_lsp.audit.instruments.watcher import FILLS, SETTLING_SECONDS, HeapNote, HeapWatcher
from aug_lsp.contract.kinds import Ownership
from aug_lsp.replay.observations import Entered, Event, Left
from aug_lsp.replay.program import Call, Program, failing_allocation, passed_as
from aug_lsp.replay.run import Functions, Replay, replay

# The least repetitions in each stretch.
_STRETCHES = (1, 1, 2, 4, 8, 16)
# A short program gets more, which shows a leak that is not in every call. Its calls are counted instead of timed, so
# that a busy machine finds what an idle one does. Only a stretch of slow calls is cut short.
_LONGEST_STRETCH, _CALLS_IN_STRETCH, _SLOW_STRETCH_SECONDS = 32, 128, 0.1
# After these stretches, memory is searched for lost blocks.
_SEARCHED_STRETCHES = (2, len(_STRETCHES) - 1)
# A byte that was written equals this many fills in a row once in 10^14 times.
_CONVINCING_FILLS = 6
# A pool of files or connections is taken to be smaller than this.
_CONVINCING_FILES, _ENOUGH_FILES_WHEN_SLOW, _QUIET_REPETITIONS = 300, 32, 8
_TIME_SHARE = 0.75


class Unwritten(Struct, frozen=True, tag=True):
    call: Call
    first: int
    """The offset of the first byte of the result that was never written."""
    count: int
    size: int


class _Totals(NamedTuple):
    blocks: int
    bytes: int
    unwatched: int
    mapped: int


class Repeats:
    def __init__(self, program: Program, functions: Functions, watcher: HeapWatcher, seconds: float) -> None:
        self._program = program
        self._functions = functions
        self._watcher = watcher
        self._deadline = time.monotonic() + seconds
        self._late = time.monotonic() + seconds * _TIME_SHARE
        self._longest = 0.0
        self._wanted_repetitions = min(_CALLS_IN_STRETCH // max(len(program.calls), 1), _LONGEST_STRETCH)
        self._count = 0
        # The watcher's mark for a call is `_first_mark + repetition * _stride + position`.
        self._stride = len(program.steps) + 1
        self._first_mark = time.monotonic_ns()
        self._repetition = 0
        # By the position of a call: the size of its result, and one bit in each byte that has always been the fill.
        self._unwritten: dict[int, tuple[int, int]] = {}
        self._opener_of: dict[int, int] | None = None

    def glance(self, seeks_leaks: bool) -> list[Leak | Unwritten]:
        """The lost blocks and unwritten results, from as few repetitions as can show them. It needs the watcher."""
        self._wanted_repetitions = 0
        lost = self._lost_memory()[0] if seeks_leaks else []
        return [*lost, *self._unwritten_results()]

    def search(self, known: Sequence[Call]) -> Iterator[Leak | Unwritten | Undecided]:
        """Growth that the `known` leaks explain is not proved again."""
        files = host.open_file_count()
        lost, is_growing = self._lost_memory() if self._watcher.is_watching else ([], not heap.has_sanitizer())
        yield from lost
        yield from self._unwritten_results()
        left_open = list(self._leaked_files(files))
        yield from left_open
        if is_growing and not left_open:
            found = [leak.call for leak in lost]
            seconds = self._deadline - time.monotonic()
            if seconds < 2 * self._longest:
                yield from [] if lost else [Undecided(self._count, was_growing=self._count > 1)]
                return
            with self._watcher.paused():
                observer = self._observe if self._program.starved_call else None
                verdicts = find_leaks(self._program, self._functions, seconds, [*known, *found], observer)
                yield from (item for item in verdicts if not (isinstance(item, Leak) and item.call in found))

    def _lost_memory(self) -> tuple[list[Leak], bool]:
        """The calls whose blocks are lost, and whether memory grows in some other way."""
        for number, least in enumerate(_STRETCHES):
            before, repetitions = self._totals(), self._stretch(least)
            grown = _Totals(*(new - old for new, old in zip(self._totals(), before, strict=True)))
            if repetitions and max(grown) <= 0:
                return [], False
            if (number in _SEARCHED_STRETCHES or not self._has_time()) and (lost := self._leaks()):
                explained = sum(leak.size for leak in lost) * repetitions
                return lost, grown.bytes > explained or grown.unwatched > 0 or grown.mapped > 0
            if not self._has_time():
                break
        return [], True

    def _stretch(self, least: int) -> int:
        count, end = 0, time.monotonic() + _SLOW_STRETCH_SECONDS
        while self._has_time() and (count < least or (count < self._wanted_repetitions and time.monotonic() < end)):
            self._repeat()
            count += 1
        return count

    def _leaks(self) -> list[Leak]:
        """A leak for each call that lost blocks in at least two repetitions."""
        lost: dict[int, list[HeapNote]] = defaultdict(list)
        for note in self._watcher.lost(self._first_mark):
            lost[self._position_of(note)].append(note)
        sizes: Counter[int] = Counter()
        stacks: dict[int, Stack] = {}
        consumers: set[int | None] = set()
        for position, notes in sorted(lost.items()):
            by_repetition: Counter[int] = Counter()
            for note in notes:
                by_repetition[note.made.running] += note.size
            if len(by_repetition) > 1 and isinstance(self._program.steps[position], Call):
                consumers.add(consumer := self._consumer_that_loses(position))
                culprit = consumer or position
                sizes[culprit] += median_low(by_repetition.values())
                stacks.setdefault(culprit, max(notes, key=lambda note: note.size).made.stack)
        return [
            structs.replace(self._leak(at, sizes[at], "lost"), stack=stacks[at], was_handed_over=at in consumers)
            for at in sorted(sizes, reverse=True)
        ]

    def _consumer_that_loses(self, maker: int) -> int | None:
        """The call that takes over a handle, if the blocks that `maker` allocates survive only when it is made."""
        for position, step in enumerate(self._program.steps):
            if position > maker and isinstance(step, Call) and self._has_time():
                consumes = any(passed_as(Ownership.CONSUME, step, self._program.functions[step.function]))
                if consumes and not self._survives(maker, position) and self._survives(maker, position + 1):
                    return position
        return None

    def _survives(self, maker: int, stop: int) -> bool:
        self._replay(self._program.before(stop))
        return any(self._position_of(note) == maker for note in self._watcher.survivors(self._mark(0)))

    def _leak(self, position: int, size: int, kind: Literal["lost", "files"]) -> Leak:
        call, prefix = self._program.call_at(position), self._program.before(position + 1)
        # A result that varies may be a key to what the library keeps.
        answers = {repr(self._replay(prefix).answer(position)) for _ in range(2) if self._has_time()}
        return Leak(call, size, self._count, len(answers) > 1, kind)

    def _unwritten_results(self) -> Iterator[Unwritten]:
        while not self._count or (self._unwritten and self._count < _CONVINCING_FILLS and self._has_time()):
            self._repeat()
        for position, (size, bits) in self._unwritten.items() if self._count >= _CONVINCING_FILLS else ():
            call = self._program.call_at(position)
            yield Unwritten(call, ((bits & -bits).bit_length() - 1) // 8, bits.bit_count(), size)

    def _leaked_files(self, origin: int) -> Iterator[Leak | Undecided]:
        """Repeat for as long as files stay open. A pool fills up, and a leak does not."""
        count, quiet = host.open_file_count(), 0
        while origin < count < origin + _CONVINCING_FILES and quiet < _QUIET_REPETITIONS and self._has_time():
            self._repeat()
            before, count = count, host.open_file_count()
            quiet = 0 if count > before else quiet + 1
        if count <= origin + 1 or quiet >= _QUIET_REPETITIONS:
            return
        if count < origin + _ENOUGH_FILES_WHEN_SLOW:
            yield Undecided(self._count, was_growing=False)
            return
        time.sleep(SETTLING_SECONDS)
        if host.open_file_count() >= count:
            for position, opened in sorted(Counter(self._openers()).items(), reverse=True):
                if position >= 0 and isinstance(self._program.steps[position], Call):
                    yield self._leak(position, opened, "files")

    def _openers(self) -> list[int]:
        """For each file that one more repetition leaves open, the position of the step that opened it."""
        self._opener_of = openers = dict.fromkeys(host.open_files(), -1)
        self._replay(self._program)
        self._opener_of = None
        return [openers.get(number, -1) for number in host.open_files()]

    def _repeat(self) -> None:
        started, fill = time.monotonic(), FILLS[self._count % len(FILLS)]
        self._watcher.fill_with(fill)
        done = self._replay(self._program)
        if self._watcher.is_watching and self._count < _CONVINCING_FILLS:
            self._compare_with_fill(done, fill)
        self._count += 1
        self._longest = max(self._longest, time.monotonic() - started)

    def _compare_with_fill(self, done: Replay, fill: int) -> None:
        earlier, self._unwritten = self._unwritten, {}
        for position in earlier if self._count else range(len(self._program.steps)):
            data = result_as_bytes(done.answer(position))
            if fill in data:
                marks = data.translate(bytes(fill) + b"\1" + bytes(255 - fill))
                if bits := int.from_bytes(marks, "little") & earlier.get(position, (0, -1))[1]:
                    self._unwritten[position] = len(data), bits

    def _replay(self, program: Program) -> Replay:
        self._repetition += 1
        self._watcher.reset()
        return replay(program, self._functions, self._observe, keeps_going=True)

    def _observe(self, event: Event) -> None:
        if isinstance(event, Entered):
            self._watcher.enter(self._mark(event.position), failing_allocation(self._program.steps[event.position]))
        elif isinstance(event, Left):
            self._watcher.enter(0)
            if self._opener_of is not None:
                still_open = {number: self._opener_of.get(number, event.position) for number in host.open_files()}
                self._opener_of.clear()
                self._opener_of.update(still_open)

    def _mark(self, position: int) -> int:
        return self._first_mark + self._repetition * self._stride + position

    def _position_of(self, note: HeapNote) -> int:
        return (note.made.running - self._first_mark) % self._stride

    def _totals(self) -> _Totals:
        watcher = self._watcher
        mapped = heap.mapped_bytes() - watcher.mapped_bytes
        return _Totals(watcher.live_blocks, watcher.live_bytes, watcher.unwatched and heap.allocated_bytes(), mapped)

    def _has_time(self) -> bool:
        return time.monotonic() + self._longest < self._late


def result_as_bytes(result: object) -> bytes:
    """A call's result as C wrote it. Empty for an error."""
    if type(result) is bytes:
        return result
    if type(result) is str:
        return result.encode()
    if type(result) is int:
        return result.to_bytes(8, "little", signed=True)
    items = [result] if type(result) is float else result if type(result) is list else []
    return struct.pack(f"<{len(items)}d", *items)
