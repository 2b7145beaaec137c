"""Runs generated programs in children: many in one for the search, or a single one for a trial."""

import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec import DecodeError, Struct

from aug_lsp.audit.fuzz.deaths import Death, death_of
from aug_lsp.audit.fuzz.explorer import Explorer, is_plain
from aug_lsp.audit.fuzz.feedback import Feedback
from aug_lsp.audit.fuzz.outcomes import INVALID, Answer, Key, Outcome, Symptom
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.audit.instruments.guards import Guards
from aug_lsp.audit.probe import Probe, Probed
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
from aug_lsp.replay.observations import Entered, Event, Left, Run, run_of, symbol_of
from aug_lsp.replay.program import Call, CallError, Program, Release
from aug_lsp.replay.run import A_HANDLE
from aug_lsp.tracing.replaying import CANNOT_BIND
from aug_lsp.tracing.results import messages_in, send_to

_LOG_BYTES = 8 << 20
_LARGEST_FED_BACK = 8192
_REMEMBERED_PROGRAMS = 40
_MOST_COMPARISONS = 300
_PROGRAMS_PER_COMPARISON = 128
# The cells at the start of the log: the programs that were begun, and the bytes of outcomes that follow.
_BEGUN, _LENGTH, _HEAD_BYTES = 0, 1, 16
# The ABI allows a failure without a message, so to a fuzzer it is a fine answer.
_HARMLESS = "empty"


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
        result = self._run(
            partial(_search, self._prober(entries, guards, self.feedback), explorer, log, seconds, known)
        )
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
            if death := death_of(program, _running(program, guards), result):
                _tell_of_death(explorer, death)
                if (symptom := death.symptom) is not None:
                    sightings.append(Sighting(program, symptom, list(earlier)))
        elif not finished:
            raise CannotEvaluate(f"no call could be made: {result.stop_reason or 'the process ended early'}")
        return sightings

    def trial(self, program: Program) -> Trial:
        guards = Guards()
        result = self._run(partial(_trial, self._prober(program.entries, guards), program))
        told = messages_in(result, Event | _Symptoms)
        run = run_of(program, (message for message in told if not isinstance(message, _Symptoms)))
        death = death_of(program, _running(program, guards), result) if guards.running else None
        symptoms = [symptom for message in told if isinstance(message, _Symptoms) for symptom in message.symptoms]
        return Trial(run, list(filter(None, [death.symptom])) if death else symptoms, death)

    def _prober(
        self, entries: Entries, guards: Guards, feedback: Feedback | None = None
    ) -> Callable[[Child], "_Prober"]:
        return partial(_Prober, self._project, entries, guards, self._timer, feedback)

    def _run(self, work: Callable[[Child], outcomes.Outcome]) -> CaseResult:
        path = self._project.root / DESCRIPTOR
        return self._session.run(Job("fuzz", path, Location(path, 0, 0), work))


def _tell_of_death(explorer: Explorer, death: Death) -> None:
    starved = next((call for call in death.program.calls if call.failing_allocation), None)
    explorer.learn_of_death(
        starved or death.call, is_slow=death.is_slow, is_deliberate=death.is_deliberate, is_huge=death.is_huge
    )
    # C++ throws by itself, so an exception that nothing catches shows no care on the library's part.
    if death.is_starved and death.is_deliberate and not death.is_out_of_memory_exception:
        explorer.handles_allocation_failure = True


def _running(program: Program, guards: Guards) -> int:
    """The position of the step that ran last. The library may have written over the cell that says so."""
    position = guards.running - 1
    is_sound = 0 <= position < len(program.steps) and isinstance(program.steps[position], Call | Release)
    return position if is_sound else program.position_of(program.calls[-1])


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


class _Prober:
    """Runs programs in the child, each call under the timer."""

    def __init__(
        self,
        project: Package,
        entries: Entries,
        guards: Guards,
        timer: CallTimer,
        feedback: Feedback | None,
        child: Child,
    ) -> None:
        everything = Program(entries, ())
        self._probe = Probe(child, everything, dict.fromkeys(everything.functions, project), guards)
        self._timer = timer
        self._feedback = feedback if feedback is not None and feedback.attach() else None
        self._known_writers: set[str] = set()

    def run(
        self, program: Program, observer: Callable[[Event], None] | None = None, *, wants_comparisons: bool = False
    ) -> Outcome:
        """It reports the comparisons of a program that reached new code even if they are not wanted."""
        # The explorer keeps only plain programs, so another must not use up the newness of the code that it reaches.
        feedback, is_new, compared = self._feedback if is_plain(program) else None, False, []

        def read_feedback() -> None:
            nonlocal is_new, compared
            if feedback is not None:
                is_new = feedback.end()
                compared = feedback.compared()[:_MOST_COMPARISONS] if is_new or wants_comparisons else []

        def observe(event: Event) -> None:
            if observer is not None:
                observer(event)
            if type(event) is Entered:
                self._timer.start()
            elif type(event) is Left:
                self._timer.stop()

        if feedback is not None:
            feedback.begin()
        probed = self._probe.run(program, observe, read_feedback)
        answers = [_answer(probed, position) for position in probed.allocations]
        found = [(item.kind, item.position) for item in probed.suspicions if item.kind != _HARMLESS]
        found += ((INVALID, answer.position) for answer in answers if answer.error_code == 0)
        writers = sorted(self._probe.examiner.writes_output - self._known_writers)
        self._known_writers.update(writers)
        return Outcome(
            answers, [_symptom(program, kind, position) for kind, position in found], writers, is_new, compared
        )


def _answer(probed: Probed, position: int) -> Answer:
    result, allocations = probed.replay.answer(position), (probed.allocations[position], probed.callers[position])
    if isinstance(result, CallError):
        return Answer(position, *allocations, result.code, result.message)
    is_large = isinstance(result, str | bytes | list) and len(result) > _LARGEST_FED_BACK
    return Answer(position, *allocations, None, None if result is A_HANDLE or is_large else result)


def _symptom(program: Program, kind: str, position: int) -> Symptom:
    if position >= len(program.steps) or not isinstance(program.steps[position], Call | Release):
        position = program.position_of(program.calls[-1])
    is_starved = any(call.failing_allocation for call in program.calls)
    return Symptom(kind, symbol_of(program, program.steps[position]), position, is_starved=is_starved)


def _survey(project: Package, described: Entries, child: Child) -> outcomes.Outcome:
    import resource

    try:
        probe = Probe(child, Program(Entries(), ()), {})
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
    send_to(child)([Survey(unbound, probe.examiner.unavailable(), peak)])
    return outcomes.Outcome()


def _search(
    make_prober: Callable[[Child], _Prober],
    explorer: Explorer,
    log: _Log,
    seconds: float,
    known: set[Key],
    child: Child,
) -> outcomes.Outcome:
    prober, end = make_prober(child), time.monotonic() + seconds
    while True:
        program = explorer.next_program()
        log.begin()
        outcome = prober.run(program, wants_comparisons=explorer.program_count % _PROGRAMS_PER_COMPARISON == 0)
        log.add(outcome)
        is_news = any(symptom.key not in known for symptom in outcome.symptoms)
        if is_news or not log.has_room or time.monotonic() > end:
            return outcomes.Outcome()
        explorer.learn(program, outcome)


def _trial(make_prober: Callable[[Child], _Prober], program: Program, child: Child) -> outcomes.Outcome:
    send = send_to(child)
    outcome = make_prober(child).run(
        program, lambda event: send([event]) if isinstance(event, Entered | Left) else None
    )
    send([_Symptoms(outcome.symptoms)])
    return outcomes.Outcome()
