"""Two checks of a `workerSafe` function that need no race: that it works off the first thread, and that two of its
results can be live at once.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any

from msgspec import Struct

from aug_lsp.audit.instruments import outputs
from aug_lsp.audit.instruments.races import BoundLane, shown
from aug_lsp.contract.kinds import BUFFER_KINDS
from aug_lsp.ffi import watching
from aug_lsp.replay.program import Call, CallError
from aug_lsp.replay.run import Functions, Replay

# Which thread makes each call, 0 being the first. The order is uneven, so that no rhythm of the library's can match it.
_TURNS = (0, 1, 1, 0, 0, 2, 3, 2, 0, 3, 0)
# A library may hold a lock from a call until the release of its result.
_LOCKED_SECONDS = 1.0


class Away(Struct, frozen=True, tag=True):
    """Sent just before and just after the target runs on another thread, so that a crash there is known as one."""

    is_running: bool


class ThreadBound(Struct, frozen=True, tag=True):
    target: Call
    at_home: str
    elsewhere: str


class SharedResult(Struct, frozen=True, tag=True):
    target: Call


def off_the_first_thread(
    bound: BoundLane, set_up: Callable[[], object], tell: Callable[[Away], None], *, leaves: bool = True
) -> ThreadBound | None:
    """Run the whole lane on this thread and on three others, each of which first calls `set_up`.

    Unless it `leaves`, this thread takes the others' turns too, which is the control for a crash.
    """
    lane, answers = bound.lane, (set[str](), set[str]())
    if lane.program.calls[1:] and not lane.prepares_on_thread:
        return None

    def answer(turn: int, is_first: bool) -> tuple[bool, Any]:
        """Whether the target was called, and what it gave. A failure of an earlier call is that entry's own."""
        if turn and is_first:
            set_up()
        done = Replay(lane.program, keeps_going=True)
        done.run(bound.functions, 0, lane.target)
        tell(Away(bool(turn)))
        done.run(bound.functions, lane.target, lane.target + 1)
        tell(Away(False))
        done.run(bound.functions, lane.target + 1, len(lane.program.steps))
        done.release_rest()
        return done.has_called(lane.target), done.answer(lane.target)

    with ExitStack() as stack:
        threads = {turn: stack.enter_context(ThreadPoolExecutor(1)) for turn in set(_TURNS) if turn and leaves}
        for at, turn in enumerate(_TURNS):
            task = (turn, _TURNS.index(turn) == at)
            was_called, given = threads[turn].submit(answer, *task).result() if turn in threads else answer(*task)
            is_error = isinstance(given, CallError)
            if not was_called or (is_error and not turn):
                return None
            # An error's message may name its thread.
            answers[bool(turn)].add(shown(given) if not is_error else "an error")
            if leaves and (answers[0] == answers[1] or max(map(len, answers)) > 1):
                return None
            if turn:
                elsewhere = shown(given)
    return ThreadBound(_target(bound), min(answers[0]), elsewhere) if leaves else None


class _OnResult(watching.Watcher):
    def __init__(self, action: Callable[[range], object]) -> None:
        self._action = action

    def returned(self, call: watching.Call) -> None:
        if call.cells is not None and not call.status and call.cells.pointer and call.cells.length:
            self._action(range(call.cells.pointer, call.cells.pointer + outputs.result_bytes(call)))


def shared_result(
    lanes: Sequence[BoundLane], bind: Callable[[BoundLane, watching.Watcher], Functions]
) -> SharedResult | None:
    """While one result is live, make another on a second thread, and see whether that rewrites the first.

    Results that only point to the same constant are legal. To tell them from a buffer that is rewritten with the same
    bytes, one byte of the first result is changed for the time.
    """
    first, second = lanes[0], lanes[-1] if not _target(lanes[-1]).error else lanes[0]
    entry = first.lane.program.functions[_target(first).function]
    if entry.result.kind not in BUFFER_KINDS or not entry.params:
        return None
    rewritten: list[bool] = []
    runs: list[_LaneRun] = []

    def shares(live: range) -> bool:
        """Make the second result, and say whether it lies on the first."""
        made: list[range] = []
        runs.append(run := _LaneRun(second, thread))
        if not wait([thread.submit(run.call_target, bind(second, _OnResult(made.append)))], _LOCKED_SECONDS).done:
            return False
        return any(other.start < live.stop and live.start < other.stop for other in made)

    def while_live(live: range) -> None:
        before = ctypes.string_at(live.start, len(live))
        if not shares(live):
            return
        if ctypes.string_at(live.start, len(live)) != before:
            rewritten.append(True)
        elif _write_byte(live.start, before[0] ^ 1):
            rewritten.append(shares(live) and ctypes.string_at(live.start, 1)[0] == before[0])
            _write_byte(live.start, before[0])

    with ThreadPoolExecutor(1) as thread:
        runs.append(own := _LaneRun(first, None))
        own.call_target(bind(first, _OnResult(while_live)))
        # A second call that waited for a lock can end now.
        thread.submit(lambda: None).result()
        for run in runs:
            run.finish()
    return SharedResult(_target(first)) if any(rewritten) else None


class _LaneRun:
    """One run of a lane. The steps around its target run on `thread` if they may, and otherwise on this one."""

    def __init__(self, bound: BoundLane, thread: ThreadPoolExecutor | None) -> None:
        self._lane, self._functions = bound.lane, bound.functions
        self._thread = thread if bound.lane.prepares_on_thread else None
        self._replay = Replay(bound.lane.program, keeps_going=True)
        if self._thread is None:
            self._replay.run(self._functions, 0, self._lane.target)

    def call_target(self, watched: Functions) -> None:
        if self._thread is not None:
            self._replay.run(self._functions, 0, self._lane.target)
        self._replay.run(watched, self._lane.target, self._lane.target + 1)

    def finish(self) -> None:
        if self._thread is None:
            self._run_rest()
        else:
            self._thread.submit(self._run_rest).result()

    def _run_rest(self) -> None:
        self._replay.run(self._functions, self._lane.target + 1, len(self._lane.program.steps))
        self._replay.release_rest()


def _write_byte(address: int, byte: int) -> bool:
    """False for read-only memory. The kernel does the writing, since it refuses where a store would crash."""
    reading, writing = os.pipe()
    try:
        os.write(writing, bytes([byte]))
        return os.readv(reading, [(ctypes.c_char * 1).from_address(address)]) == 1
    except OSError:
        return False
    finally:
        os.close(reading)
        os.close(writing)


def _target(bound: BoundLane) -> Call:
    call = bound.lane.program.steps[bound.lane.target]
    assert isinstance(call, Call)
    return call
