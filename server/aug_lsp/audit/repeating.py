"""Runs the leak and race searches, each in its own process, so that they cannot change a case's result."""

import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.audit.instruments.gate import bind_gated
from aug_lsp.audit.instruments.leaks import Leak, Undecided
from aug_lsp.audit.instruments.races import BoundLane, Lane, Race, RaceSearch, Unfinished
from aug_lsp.audit.instruments.repeats import Repeats, Unwritten
from aug_lsp.audit.instruments.threads import Away, SharedResult, ThreadBound, off_the_first_thread, shared_result
from aug_lsp.audit.instruments.watcher import HeapWatcher
from aug_lsp.audit.targets import Called
from aug_lsp.base.text import Location
from aug_lsp.evaluation.child import Child, Job, project_root
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.crashes import CodeMap
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.program import Call, Program
from aug_lsp.replay.rewriting import keeping_calls
from aug_lsp.replay.run import replay
from aug_lsp.rules.eval.failures import CRASH
from aug_lsp.tracing.replaying import Homes, bind_program, library_of
from aug_lsp.tracing.results import messages_in

# The rest is for starting the process and for the call that is under way when time runs out.
_SEARCH_SHARE = 0.85
_ALARM_SHARE = 0.95


class Overlapping(Struct, frozen=True, tag=True):
    """The threads took turns without a crash, and their calls now begin to overlap."""


Verdict: TypeAlias = Leak | Unwritten | Undecided | Race | Unfinished | Overlapping | Away | ThreadBound | SharedResult
Trial: TypeAlias = Literal["whole", "in turns", "on one thread"]
"""The last two are controls, which tell whether a crash needs calls to overlap, or needs another thread at all."""
Search: TypeAlias = Callable[[Child, float], Iterable[Verdict]]
"""Runs in the child, for that many seconds."""


class Repetition(Struct, frozen=True):
    verdicts: Sequence[Verdict]
    stop: str | None
    """Why the process did not reach its end."""
    crashed: bool
    code_map: CodeMap
    crash_stack: Sequence[int] = ()


class Repeater:
    def __init__(self, snapshot: Snapshot, session: Session, called: Mapping[int, Called]) -> None:
        self._snapshot = snapshot
        self._session = session
        self._called = called
        self.folder: Path | None = None
        """Where the calls were first made, if that was not their project's root."""

    def for_leaks(self, place: Location, program: Program, seconds: float, known: Sequence[Call]) -> Repetition:
        return self._run(place, seconds, partial(_seek_leaks, program, self._homes(program), known))

    def for_races(
        self, place: Location, prelude: Program, lanes: Sequence[Lane], seconds: float, trial: Trial = "whole"
    ) -> Repetition:
        """`prelude` runs once, for a library that must be set up."""
        homes = self._homes(prelude, *(lane.program for lane in lanes))
        return self._run(place, seconds, partial(_seek_races, prelude, lanes, homes, trial))

    def _homes(self, *programs: Program) -> Homes:
        calls = (call for program in programs for call in program.calls)
        return {call.function: self._called[call.site].subject.package for call in calls}

    def _run(self, place: Location, seconds: float, search: Search) -> Repetition:
        work = partial(_search_in_child, search, seconds)
        folder = self.folder or project_root(self._snapshot, place.path)
        result = self._session.run(Job("audit", place.path, place, work, folder))
        verdicts = messages_in(result, Verdict)
        stop = result.stop_reason
        if stop is not None and stop.endswith(signal.SIGALRM.name):
            return Repetition(verdicts, "time ran out", crashed=False, code_map=result.code_map)
        crashed = any(finding.code == CRASH.code for finding in result.findings)
        return Repetition(verdicts, stop, crashed, result.code_map, result.crash_stack)


def _search_in_child(search: Search, seconds: float, child: Child) -> Outcome:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds * _ALARM_SHARE)
    for item in search(child, seconds * _SEARCH_SHARE):
        child.send([item])
    return Outcome()


def _seek_leaks(
    program: Program, homes: Homes, known: Sequence[Call], child: Child, seconds: float
) -> Iterable[Verdict]:
    watcher = HeapWatcher()
    watcher.start()
    functions = bind_program(child, program, homes)
    watcher.watch_loaded_code()
    return Repeats(program, functions, watcher, seconds).search(known)


def _seek_races(
    prelude: Program, lanes: Sequence[Lane], homes: Homes, trial: Trial, child: Child, seconds: float
) -> Iterable[Verdict]:
    def bound(lane: Lane) -> BoundLane:
        program = lane.program
        gated = {
            name: bind_gated(library_of(child, homes[name]), entry, program.entries)
            for name, entry in program.functions.items()
        }
        return BoundLane(lane, bind_program(child, program, homes), gated)

    bound_lanes, set_up = list(map(bound, lanes)), bind_program(child, prelude, homes)
    races = RaceSearch(bound_lanes, seconds)
    replay(prelude, set_up, keeps_going=True)
    # A worker may have to set up its own thread, with the calls that a worker can make.
    workers_prelude = keeping_calls(prelude, lambda call: prelude.functions[call.function].worker_safe)
    fault = off_the_first_thread(
        bound_lanes[0],
        lambda: replay(workers_prelude, set_up, keeps_going=True),
        lambda away: child.send([away]),
        leaves=trial != "on one thread",
    )
    if trial == "on one thread":
        return
    if found := fault or shared_result(
        bound_lanes, lambda lane, watcher: bind_program(child, lane.lane.program, homes, watcher)
    ):
        yield found
        return
    races.learn()
    yield Overlapping()
    if trial == "in turns":
        races.keep_taking_turns()
    elif verdict := races.overlap():
        yield verdict
