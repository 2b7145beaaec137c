"""Repeats recorded calls, each time in a fresh process, so that nothing here can change how a case went."""

import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.audit.instruments.gate import bind_gated
from aug_lsp.audit.instruments.leaks import Leak, Undecided, find_leaks
from aug_lsp.audit.instruments.races import Lane, Race, RaceSearch, Unfinished
from aug_lsp.audit.instruments.steps import Bind, Step, Steps, replay
from aug_lsp.audit.targets import Called
from aug_lsp.base.text import Location
from aug_lsp.evaluation.child import Child, Job, project_root
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.process import messages
from aug_lsp.project.native import entries
from aug_lsp.project.snapshot import Snapshot

# The rest is for starting the process and for the call that is under way when time runs out.
_SEARCH_SHARE = 0.85
_ALARM_SHARE = 0.95


class Overlapping(Struct, frozen=True, tag=True):
    """The calls have survived taking turns."""


Told: TypeAlias = Leak | Undecided | Race | Unfinished | Overlapping
Search: TypeAlias = Callable[[Bind, Bind, float], Iterable[Told]]
"""Takes a plain binder, a gated one, and its seconds."""


class Repetition(Struct, frozen=True):
    told: Sequence[Told]
    stop: str | None
    """Why the process did not reach its end."""
    crashed: bool


class Repeater:
    def __init__(self, snapshot: Snapshot, session: Session, called: Mapping[int, Called]) -> None:
        self._snapshot = snapshot
        self._session = session
        self._called = called

    def for_leaks(self, place: Location, steps: Steps, seconds: float, known: Sequence[Step]) -> Repetition:
        return self._run(place, seconds, partial(_seek_leaks, steps, known))

    def for_races(
        self, place: Location, prelude: Steps, lanes: Sequence[Lane], seconds: float, *, overlaps: bool = True
    ) -> Repetition:
        """`prelude` runs once, for a library that must be set up."""
        return self._run(place, seconds, partial(_seek_races, prelude, lanes, overlaps))

    def _run(self, place: Location, seconds: float, search: Search) -> Repetition:
        work = partial(_search_in_child, search, self._called, seconds)
        result = self._session.run(Job("audit", place.path, place, work, project_root(self._snapshot, place.path)))
        told = messages.Inbox[Told](messages.decoder(Told)).feed(result.extra)
        stop = result.stop_reason
        if stop is not None and stop.endswith(signal.SIGALRM.name):
            return Repetition(told, "time ran out", crashed=False)
        return Repetition(told, stop, crashed=stop is not None and stop.startswith("the process"))


def _search_in_child(search: Search, called: Mapping[int, Called], seconds: float, child: Child) -> Outcome:
    @cache
    def bind(site: int, *, is_gated: bool = False) -> NativeFunction:
        subject = called[site].subject
        library, described = child.library(subject.package), entries(child.snapshot, subject.package.root)
        return bind_gated(library, subject.entry, described) if is_gated else library.bind(subject.entry, described)

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds * _ALARM_SHARE)
    for item in search(bind, partial(bind, is_gated=True), seconds * _SEARCH_SHARE):
        child.attach(messages.frame(item))
    return Outcome()


def _seek_leaks(steps: Steps, known: Sequence[Step], bind: Bind, _gated: Bind, seconds: float) -> Iterable[Told]:
    return find_leaks(steps, bind, seconds, known)


def _seek_races(
    prelude: Steps, lanes: Sequence[Lane], overlaps: bool, bind: Bind, gated: Bind, seconds: float
) -> Iterable[Told]:
    races = RaceSearch(lanes, bind, gated, seconds)
    replay(prelude, bind)
    races.learn()
    yield Overlapping()
    if not overlaps:
        races.keep_taking_turns()
    elif verdict := races.overlap():
        yield verdict
