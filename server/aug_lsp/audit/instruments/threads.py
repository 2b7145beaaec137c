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
from aug_lsp.audit.instruments.races import BoundLane, LaneRun, shown
from aug_lsp.contract.kinds import BUFFER_KINDS
from aug_lsp.ffi import watching
from aug_lsp.replay.program import Call, CallError
from aug_lsp.replay.run import Functions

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
    bound: BoundLane, set_up: Callable[[], object], tell: Callable[[Away], object], *, leaves: bool = True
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
        done = LaneRun(bound)
        done.prepare()
        tell(Away(bool(turn)))
        done.call_target(bound.functions)
        tell(Away(False))
        done.finish()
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
    return ThreadBound(lane.call, min(answers[0]), elsewhere) if leaves else None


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
    first, second = lanes[0], lanes[-1] if not lanes[-1].lane.call.error else lanes[0]
    entry = first.lane.program.functions[first.lane.call.function]
    if entry.result.kind not in BUFFER_KINDS or not entry.params:
        return None
    rewritten: list[bool] = []
    runs: list[LaneRun] = []
    # The steps around the second target run on its thread if they may, and otherwise on this one.
    is_away = second.lane.prepares_on_thread

    def shares(live: range) -> bool:
        """Make the second result, and say whether it lies on the first."""
        made: list[range] = []
        watched = bind(second, _OnResult(made.append))
        runs.append(run := LaneRun(second))
        if is_away:
            thread.submit(run.prepare)
        else:
            run.prepare()
        if not wait([thread.submit(run.call_target, watched)], _LOCKED_SECONDS).done:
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
        own = LaneRun(first)
        own.prepare()
        own.call_target(bind(first, _OnResult(while_live)))
        # A second call that waited for a lock can end now.
        thread.submit(lambda: None).result()
        own.finish()
        for run in runs:
            if is_away:
                thread.submit(run.finish).result()
            else:
                run.finish()
    return SharedResult(first.lane.call) if any(rewritten) else None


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
