"""Finds answers that change when calls of one function overlap.

Rounds in which the threads take turns are the control: they have the same threads, handles and calls as the rounds in
which they overlap. A counter, a clock or a random number varies there too, and whatever varies there is not judged.
"""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import comb, inf
from threading import Barrier
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.audit.instruments import gate, host
from aug_lsp.replay.program import Call, CallError, Program
from aug_lsp.replay.run import Functions, Replay

THREADS = 4

_MOST_COPIES = 16
# A long lane gets fewer copies, since only one of its calls overlaps.
_MOST_CALLS_PER_TURN = 32
_TURN_SECONDS = 0.01
# Python starts calls one at a time, so at most two brief ones overlap, and further threads only take their cores.
# Those calls are therefore made in pairs, but for one round in this many.
_BRIEF_SECONDS, _ROUNDS_PER_CROWD = 100e-6, 10
_FEWEST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 3, 30, 200
_CONVINCING_ROUNDS = 8
_NEGLIGIBLE = 1e-5
# The first controls find out how many copies fit in a turn, and run one each.
_SMALL_CONTROLS = 2
# Shares of the time allowed.
_WHILE_ALIKE, _WHILE_DIFFERING = 0.2, 0.7
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_AN_ERROR = "an error: "
_TOO_RARE = "a result differed, but too rarely to be sure"
_SHARED_OUTSIDE = "a call failed, but it uses files or sockets, whose other users may refuse it"


class Lane(Struct, frozen=True):
    """What one thread does, with handles of its own. Only the call at `target` ever overlaps another."""

    program: Program
    target: int
    prepares_on_thread: bool
    """Whether its other steps run on its thread too. If not, the main thread runs them."""
    only_reads: bool
    """The target makes and changes no handle, so it can be called again on the same ones."""

    @property
    def call(self) -> Call:
        return self.program.call_at(self.target)


class BoundLane(Struct, frozen=True):
    lane: Lane
    functions: Functions
    gated: Functions
    """The same functions, each of which waits for a second thread before it starts."""


class LaneRun(Replay):
    """One run of a lane, in three parts that may be on different threads."""

    def __init__(self, bound: BoundLane) -> None:
        super().__init__(bound.lane.program, keeps_going=True)
        self._target, self._functions = bound.lane.target, bound.functions

    def prepare(self) -> None:
        self.run(self._functions, 0, self._target)

    def call_target(self, functions: Functions) -> None:
        self.run(functions, self._target, self._target + 1)

    def finish(self) -> None:
        self.run(self._functions, self._target + 1, len(self._program.steps))
        self.release_rest()


class Race(Struct, frozen=True, tag=True):
    target: Call
    witness: Call
    """The call whose answer changed: the target, or a later call on its handles."""
    alone: str
    overlapping: str


class Unfinished(Struct, frozen=True, tag=True):
    """The search gave no verdict."""

    reason: str


_Position: TypeAlias = tuple[int, int]
"""A lane's index, and the position of its target or of a later call."""
_Answers: TypeAlias = dict[_Position, set[str]]


class RaceSearch:
    def __init__(self, lanes: Sequence[BoundLane], seconds: float) -> None:
        self._lanes = lanes
        self._started = time.monotonic()
        self._seconds = seconds
        self._threads = [ThreadPoolExecutor(1, initializer=_settle, initargs=(at,)) for at in range(THREADS)]
        self._copies = 1
        self._controls = self._overlaps = 0
        self._quickest_call = inf
        # Rounds that count for nothing, since the machine was too busy to run two threads at once.
        self._wasted_rounds = 0
        self._alone: _Answers = {}
        self._uses_files = False

    def learn(self) -> None:
        """Record what the calls answer when the threads take turns."""
        self._control()
        started, writes, files = time.monotonic(), host.write_count(), host.open_file_count()
        self._control(midway=lambda: self._note_files(host.open_file_count() > files))
        turn = (time.monotonic() - started) / THREADS
        self._note_files(host.write_count() > writes)
        self._copies = max(min(int(_TURN_SECONDS / turn), _MOST_COPIES), 1)
        self._control()

    def overlap(self) -> Race | Unfinished | None:
        differing: Counter[_Position] = Counter()
        odd: dict[_Position, str] = {}
        longest = 0.0
        while self._wants_round(differing):
            started = time.monotonic()
            answers = self._round(overlaps=True)
            longest = max(longest, time.monotonic() - started)
            changed = {at: min(seen - self._alone[at]) for at, seen in answers.items() if self._differs(at, seen)}
            if changed:
                odd = changed | odd
                differing.update(changed.keys())
                self._control()
                differing = self._still_stable(differing)
        if differing:
            # An answer may tell how long its handle has lived, so one control is slower than any round was.
            self._control(midway=lambda: time.sleep(2 * longest))
            differing = self._still_stable(differing)
        convincing = [at for at, count in sorted(differing.items()) if count >= _CONVINCING_ROUNDS]
        # Threads that open one database are refused by its lock, as two processes would be. That is no race.
        if self._uses_files and any(odd[at].startswith(_AN_ERROR) for at in differing):
            return Unfinished(_SHARED_OUTSIDE)
        if not convincing:
            return Unfinished(_TOO_RARE) if differing else self._shortfall()
        while convincing := [at for at in convincing if self._is_stable(at)]:
            if _chance(differing[convincing[0]], self._overlaps, self._controls - _SMALL_CONTROLS) < _NEGLIGIBLE:
                return self._race(convincing[0], odd[convincing[0]])
            if self._share_used() > 1:
                return Unfinished(_TOO_RARE)
            self._control()
        return None

    def keep_taking_turns(self) -> None:
        """Make more calls than `overlap` usually does, but in turns, to see if a crash needs them to overlap."""
        for _ in range(2 * _USUAL_ROUNDS):
            if self._share_used() < _WHILE_DIFFERING:
                self._control()

    def _note_files(self, were_used: bool) -> None:
        self._uses_files |= were_used

    def _shortfall(self) -> Unfinished | None:
        if self._useful_rounds >= _FEWEST_ROUNDS:
            return None
        return Unfinished("the machine was too busy to overlap its calls" if self._wasted_rounds else "time ran out")

    @property
    def _useful_rounds(self) -> int:
        return self._overlaps - self._wasted_rounds

    def _wants_round(self, differing: Counter[_Position]) -> bool:
        rounds = self._useful_rounds
        if differing:
            is_open = max(differing.values()) < _CONVINCING_ROUNDS
            return is_open and rounds < _MOST_ROUNDS and self._share_used() < _WHILE_DIFFERING
        share = _WHILE_DIFFERING if rounds < _FEWEST_ROUNDS else _WHILE_ALIKE
        return rounds < _USUAL_ROUNDS and self._share_used() < share

    def _control(self, midway: Callable[[], object] = lambda: None) -> None:
        self._controls += 1
        for position, seen in self._round(overlaps=False, midway=midway).items():
            if len(known := self._alone.setdefault(position, set())) < 2:
                known |= seen

    def _round(self, *, overlaps: bool, midway: Callable[[], object] = lambda: None) -> _Answers:
        """`midway` runs before and after the targets, while the threads' handles are open."""
        works = [_Work(number % len(self._lanes), self._lanes, self._copies) for number in range(THREADS)]
        # The order changes, so that an answer which depends on it, such as a handle's serial number, varies.
        first = self._controls % THREADS
        turns = [*zip(self._threads, works, strict=True)]
        turns = turns[first:] + turns[:first]

        def in_turn(task: Callable[["_Work"], None]) -> None:
            for thread, work in turns:
                if work.lane.prepares_on_thread:
                    thread.submit(task, work).result()
                else:
                    task(work)

        in_turn(_Work.prepare)
        midway()
        if overlaps:
            self._call_together(works)
        else:
            for thread, work in turns:
                self._quickest_call = min(self._quickest_call, thread.submit(work.call_target).result())
        midway()
        in_turn(_Work.finish)
        answers: _Answers = {}
        for work in works:
            for position, step in enumerate(work.lane.program.steps):
                if position >= work.lane.target and isinstance(step, Call):
                    seen = answers.setdefault((work.number, position), set())
                    seen.update(map(shown, work.answers(position)))
        return answers

    def _call_together(self, works: Sequence["_Work"]) -> None:
        self._overlaps += 1
        groups: Sequence[Sequence[int]] = [range(THREADS)]
        if self._quickest_call < _BRIEF_SECONDS and self._overlaps % _ROUNDS_PER_CROWD:
            # Neighbours are pinned to different cores.
            groups = [(at, (at + 1) % THREADS) for at in range(self._overlaps % 2, THREADS, 2)]
        failures = 0
        for group in groups:
            gate.open_for(len(group))
            start = Barrier(len(group))
            for running in [self._threads[at].submit(works[at].call_target_together, start) for at in group]:
                running.result()
            failures += gate.has_failed()
        self._wasted_rounds += failures == len(groups)

    def _still_stable(self, differing: Counter[_Position]) -> Counter[_Position]:
        return Counter({at: count for at, count in differing.items() if self._is_stable(at)})

    def _is_stable(self, position: _Position) -> bool:
        return len(self._alone[position]) == 1

    def _differs(self, position: _Position, seen: set[str]) -> bool:
        return self._is_stable(position) and seen != self._alone[position]

    def _race(self, position: _Position, overlapping: str) -> Race:
        lane = self._lanes[position[0]].lane
        return Race(lane.call, lane.program.call_at(position[1]), min(self._alone[position]), overlapping)

    def _share_used(self) -> float:
        return (time.monotonic() - self._started) / self._seconds


class _Work:
    """One thread's share of a round: several calls of a lane's target, each in a copy of the lane if it needs one."""

    def __init__(self, number: int, lanes: Sequence[BoundLane], copies: int) -> None:
        self.number = number
        self._bound = lanes[number]
        self.lane = self._bound.lane
        if not self.lane.only_reads:
            copies = min(copies, max(_MOST_CALLS_PER_TURN // len(self.lane.program.calls), 2))
        self._calls_per_copy = copies if self.lane.only_reads else 1
        self.copies = [LaneRun(self._bound) for _ in range(copies // self._calls_per_copy)]
        self._targets_answers: list[object] = []

    def answers(self, position: int) -> list[object]:
        is_target = position == self.lane.target
        return self._targets_answers if is_target else [copy.answer(position) for copy in self.copies]

    def prepare(self) -> None:
        for copy in self.copies:
            copy.prepare()

    def call_target(self) -> float:
        """Returns the seconds that a call took on average."""
        started = time.monotonic()
        self._call_target(self._bound.functions)
        return (time.monotonic() - started) / len(self._targets_answers)

    def call_target_together(self, start: Barrier) -> None:
        """Make the calls overlap those of the other threads that wait for `start`."""
        start.wait()
        try:
            self._call_target(self._bound.gated)
        finally:
            gate.leave()

    def finish(self) -> None:
        for copy in self.copies:
            copy.finish()

    def _call_target(self, functions: Functions) -> None:
        for copy in self.copies * self._calls_per_copy:
            copy.call_target(functions)
            self._targets_answers.append(copy.answer(self.lane.target))


def _settle(number: int) -> None:
    """Pin this thread to a core. Threads that wake one another tend to share one, where short calls never overlap."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[number % len(cores)]])


def _chance(differing: int, rounds: int, controls: int) -> float:
    """The probability that a random difference shows only in overlapping rounds: Fisher's exact test."""
    return comb(rounds, differing) / comb(rounds + controls, differing)


def shown(answer: object) -> str:
    """An answer as text, so that NaN equals itself."""
    if isinstance(answer, CallError):
        return _AN_ERROR + answer.message + (f" (code {answer.code})" if answer.code else "")
    if isinstance(answer, bytes):
        return f"Bytes {answer.hex()}"
    return _as_json(answer)
