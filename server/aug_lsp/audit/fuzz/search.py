"""Runs generated programs in children: many in one for the search, or a single one for a trial."""

import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import DecodeError, Struct

from aug_lsp.audit.fuzz.deaths import Death
from aug_lsp.audit.fuzz.explorer import Explorer
from aug_lsp.audit.fuzz.feedback import Feedback
from aug_lsp.audit.fuzz.outcomes import Key, Outcome, Symptom
from aug_lsp.audit.fuzz.probe import Probe, nearest_c_step
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.audit.instruments.examiner import Examiner
from aug_lsp.audit.instruments.guards import Guards
from aug_lsp.audit.instruments.watcher import HeapWatcher
from aug_lsp.base.text import Location
from aug_lsp.contract.entries import Entries
from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.results import CannotEvaluate, CaseResult
from aug_lsp.evaluation.session import Session
from aug_lsp.interpreter.runtime import outcomes
from aug_lsp.process import messages
from aug_lsp.process.shared_memory import SharedMemory
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.packages import Package
from aug_lsp.replay.observations import Entered, Event, Left, Run, run_of
from aug_lsp.replay.program import Program
from aug_lsp.tracing.replaying import CANNOT_BIND
from aug_lsp.tracing.results import messages_in

_LOG_BYTES = 8 << 20
_REMEMBERED_PROGRAMS = 40
_PROGRAMS_PER_COMPARISON = 128
# The cells at the start of the log: the programs that were begun, and the bytes of outcomes that follow.
_BEGUN, _LENGTH, _HEAD_BYTES = 0, 1, 16


class Survey(Struct, frozen=True, tag=True):
    """What a child found when it loaded the library."""

    unbound: dict[str, str]
    """By identity, why the library cannot serve an entry."""
    unavailable: list[str]
    """The checks that cannot be made."""
    resident_bytes: int


class _Symptoms(Struct, frozen=True, tag=True):
    symptoms: list[Symptom]


class Trial(Struct, frozen=True):
    """One program's run in a fresh process."""

    run: Run
    symptoms: list[Symptom]
    death: Death | None


class Sighting(Struct, frozen=True):
    program: Program
    symptom: Symptom
    earlier: list[Program]
    """The last programs that the same process ran before it, whose traces in the library may be part of the cause."""


class Runner:
    def __init__(self, session: Session, project: Package, timer: CallTimer) -> None:
        self._session = session
        self._project = project
        self._timer = timer
        self.feedback: Feedback | None = None
        self.writes_output: set[str] = set()

    def survey(self, described: Entries) -> tuple[Survey | None, CaseResult]:
        """Load the library and call nothing. The survey is None if the library could not be loaded."""
        result = self._run(partial(_survey, self._project, described))
        return next(iter(messages_in(result, Survey)), None), result

    def search(self, explorer: Explorer, entries: Entries, seconds: float, known: set[Key]) -> list[Sighting]:
        """Run the explorer's programs in one child, until time is up or a symptom's key is not `known`."""
        log, guards = _Log(), Guards()
        make_probe = partial(Probe, self._project, entries, guards, self._timer, self.feedback)
        result = self._run(partial(_search, make_probe, explorer, log, seconds, known))
        earlier: deque[Program] = deque(maxlen=_REMEMBERED_PROGRAMS)
        sightings, finished = [], log.outcomes()
        for outcome in finished:
            program = explorer.next_program()
            explorer.learn(program, outcome)
            self.writes_output.update(outcome.writes_output)
            fresh = (symptom for symptom in outcome.symptoms if symptom.key not in known)
            sightings += [Sighting(program, symptom, list(earlier)) for symptom in fresh]
            earlier.append(program)
        if log.begun > len(finished):
            program = explorer.next_program()
            if death := _death(program, guards, result):
                explorer.learn_of_death(death)
                if (symptom := death.symptom) is not None:
                    sightings.append(Sighting(program, symptom, list(earlier)))
        elif not finished:
            raise CannotEvaluate(f"no call could be made: {result.stop_reason or 'the process ended early'}")
        return sightings

    def trial(self, program: Program) -> Trial:
        guards = Guards()
        make_probe = partial(Probe, self._project, program.entries, guards, self._timer, None)
        result = self._run(partial(_trial, make_probe, program))
        told = messages_in(result, Event | _Symptoms)
        run = run_of(program, (message for message in told if not isinstance(message, _Symptoms)))
        death = _death(program, guards, result) if guards.running else None
        symptoms = [symptom for message in told if isinstance(message, _Symptoms) for symptom in message.symptoms]
        return Trial(run, list(filter(None, [death.symptom])) if death else symptoms, death)

    def _run(self, work: Callable[[Child], outcomes.Outcome]) -> CaseResult:
        path = self._project.root / DESCRIPTOR
        return self._session.run(Job("fuzz", path, Location(path, 0, 0), work))


def _death(program: Program, guards: Guards, result: CaseResult) -> Death | None:
    return Death(program, nearest_c_step(program, guards.running - 1), result, result.death) if result.death else None


class _Log:
    """The outcomes of a child's programs, in memory that outlives its crash."""

    def __init__(self) -> None:
        self._shared = SharedMemory(_LOG_BYTES // 8)

    @property
    def begun(self) -> int:
        return self._shared.cells[_BEGUN]

    @property
    def has_room(self) -> bool:
        return self._shared.cells[_LENGTH] < _LOG_BYTES // 4

    def begin(self) -> None:
        self._shared.cells[_BEGUN] += 1

    def add(self, outcome: Outcome) -> None:
        data, start = messages.frame(outcome), _HEAD_BYTES + self._shared.cells[_LENGTH]
        self._shared.data[start : start + len(data)] = data
        self._shared.cells[_LENGTH] += len(data)

    def outcomes(self) -> list[Outcome]:
        with suppress(DecodeError):
            data = self._shared.data[_HEAD_BYTES:][: max(self._shared.cells[_LENGTH], 0)]
            return messages.Inbox(messages.decoder(Outcome)).feed(bytes(data))
        # A stray write of the library has damaged the log.
        return []


def _survey(project: Package, described: Entries, child: Child) -> outcomes.Outcome:
    import resource

    child.watchers = [examiner := Examiner(HeapWatcher(), lambda _kind, _text: None)]
    try:
        library = child.library(project)
    except CANNOT_BIND as reason:
        return outcomes.Outcome((outcomes.Failure("unloadable", str(reason), (child.job.place,)),))
    unbound = {}
    for entry in described.functions:
        try:
            library.bind(entry, described)
        except CANNOT_BIND as reason:
            unbound[entry.identity] = child.explain_absence(project, str(reason)) if library.is_bundled else str(reason)
    if len(unbound) < len(described.functions):
        child.note_use(library)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    child.send([Survey(unbound, examiner.unavailable(), peak)])
    return outcomes.Outcome()


def _search(
    make_probe: Callable[[Child], Probe], explorer: Explorer, log: _Log, seconds: float, known: set[Key], child: Child
) -> outcomes.Outcome:
    probe, end = make_probe(child), time.monotonic() + seconds
    while True:
        program = explorer.next_program()
        log.begin()
        outcome = probe.run(program, wants_comparisons=explorer.program_count % _PROGRAMS_PER_COMPARISON == 0)
        log.add(outcome)
        is_news = any(symptom.key not in known for symptom in outcome.symptoms)
        if is_news or not log.has_room or time.monotonic() > end:
            return outcomes.Outcome()
        explorer.learn(program, outcome)


def _trial(make_probe: Callable[[Child], Probe], program: Program, child: Child) -> outcomes.Outcome:
    outcome = make_probe(child).run(
        program, lambda event: child.send([event]) if isinstance(event, Entered | Left) else None
    )
    child.send([_Symptoms(outcome.symptoms)])
    return outcomes.Outcome()
