"""Runs the leak and race searches, each in its own process, so that they cannot change a case's result."""

import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.audit.instruments.gate import bind_gated
from aug_lsp.audit.instruments.leaks import Leak, Undecided, find_leaks
from aug_lsp.audit.instruments.races import BoundLane, Lane, Race, RaceSearch, Unfinished
from aug_lsp.audit.targets import Called
from aug_lsp.base.text import Location
from aug_lsp.evaluation.child import Child, Job, project_root
from aug_lsp.evaluation.session import Session
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.program import Call, Program
from aug_lsp.replay.run import replay
from aug_lsp.tracing.replaying import Homes, bind_program, library_of
from aug_lsp.tracing.results import messages_in, send_to

# The rest is for starting the process and for the call that is under way when time runs out.
_SEARCH_SHARE = 0.85
_ALARM_SHARE = 0.95


class Overlapping(Struct, frozen=True, tag=True):
    """The threads took turns without a crash, and their calls now begin to overlap."""


Verdict: TypeAlias = Leak | Undecided | Race | Unfinished | Overlapping
Search: TypeAlias = Callable[[Child, float], Iterable[Verdict]]
"""Runs in the child, for that many seconds."""


class Repetition(Struct, frozen=True):
    verdicts: Sequence[Verdict]
    stop: str | None
    """Why the process did not reach its end."""
    crashed: bool


class Repeater:
    def __init__(self, snapshot: Snapshot, session: Session, called: Mapping[int, Called]) -> None:
        self._snapshot = snapshot
        self._session = session
        self._called = called

    def for_leaks(self, place: Location, program: Program, seconds: float, known: Sequence[Call]) -> Repetition:
        return self._run(place, seconds, partial(_seek_leaks, program, self._homes(program), known))

    def for_races(
        self, place: Location, prelude: Program, lanes: Sequence[Lane], seconds: float, *, overlaps: bool = True
    ) -> Repetition:
        """`prelude` runs once, for a library that must be set up."""
        homes = self._homes(prelude, *(lane.program for lane in lanes))
        return self._run(place, seconds, partial(_seek_races, prelude, lanes, homes, overlaps))

    def _homes(self, *programs: Program) -> Homes:
        calls = (call for program in programs for call in program.calls)
        return {call.function: self._called[call.site].subject.package for call in calls}

    def _run(self, place: Location, seconds: float, search: Search) -> Repetition:
        work = partial(_search_in_child, search, seconds)
        result = self._session.run(Job("audit", place.path, place, work, project_root(self._snapshot, place.path)))
        verdicts = messages_in(result, Verdict)
        stop = result.stop_reason
        if stop is not None and stop.endswith(signal.SIGALRM.name):
            return Repetition(verdicts, "time ran out", crashed=False)
        return Repetition(verdicts, stop, crashed=stop is not None and stop.startswith("the process"))


def _search_in_child(search: Search, seconds: float, child: Child) -> Outcome:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds * _ALARM_SHARE)
    for item in search(child, seconds * _SEARCH_SHARE):
        send_to(child)([item])
    return Outcome()


def _seek_leaks(
    program: Program, homes: Homes, known: Sequence[Call], child: Child, seconds: float
) -> Iterable[Verdict]:
    return find_leaks(program, bind_program(child, program, homes), seconds, known)


def _seek_races(
    prelude: Program, lanes: Sequence[Lane], homes: Homes, overlaps: bool, child: Child, seconds: float
) -> Iterable[Verdict]:
    def bound(lane: Lane) -> BoundLane:
        program = lane.program
        gated = {
            name: bind_gated(library_of(child, homes[name]), entry, program.entries)
            for name, entry in program.functions.items()
        }
        return BoundLane(lane, bind_program(child, program, homes), gated)

    races = RaceSearch(list(map(bound, lanes)), seconds)
    replay(prelude, bind_program(child, prelude, homes), keeps_going=True)
    races.learn()
    yield Overlapping()
    if not overlaps:
        races.keep_taking_turns()
    elif verdict := races.overlap():
        yield verdict
