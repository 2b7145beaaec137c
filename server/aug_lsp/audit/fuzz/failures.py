"""Confirms a symptom in fresh processes, keeps one failure for each cause, and shrinks it."""

import re
import time
from collections.abc import Hashable, Sequence

from msgspec import Struct, structs

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage
from aug_lsp.audit.findings import Breach
from aug_lsp.audit.fuzz import wording
from aug_lsp.audit.fuzz.drafts import Draft, shares_a_changed_handle
from aug_lsp.audit.fuzz.outcomes import CRASH, SLOW, UNTOUCHED, Key, Symptom
from aug_lsp.audit.fuzz.search import Runner, Sighting, Trial
from aug_lsp.evaluation.session import Session
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay import observations
from aug_lsp.replay.program import Program, Release
from aug_lsp.replay.rewriting import pruned, rebuilt
from aug_lsp.replay.shrink import shrink
from aug_lsp.rules.promise.calls import ERROR_RECORD
from aug_lsp.rules.promise.protocol import EMPTY_ERROR, UNTOUCHED_OUTPUT

_NEEDS_REPETITION = ("leak", "files", "unwritten")
_REPETITION_SECONDS = 3.0
_CHANCES = 3


class Failure(Struct):
    """One cause, with the program that shows it."""

    program: Program
    breaches: list[Breach]
    """The first is the program's. The others have the same cause in other functions."""
    trial: Trial | None
    """None for a fault that takes threads, which a trial cannot show."""


class Failures:
    def __init__(self, snapshot: Snapshot, session: Session, project: Package, runner: Runner) -> None:
        self._snapshot = snapshot
        self._session = session
        self._project = project
        self._runner = runner
        self._by_cause: dict[Hashable, Failure] = {}
        self._misses: dict[Key, int] = {}
        self._untouched: dict[str, Program] = {}
        self.known: set[Key] = set()
        """The keys of the symptoms that need no further look."""

    @property
    def found(self) -> list[Failure]:
        """A failure that is likely to have another's cause is merged into that one."""
        merged = {cause: structs.replace(failure) for cause, failure in self._by_cause.items()}
        for cause, failure in self._by_cause.items():
            if (likely := failure.breaches[0].likely_cause) in merged and likely != cause:
                merged[likely].breaches = [*merged[likely].breaches, *merged.pop(cause).breaches]
        return list(merged.values())

    @property
    def unconfirmed(self) -> list[str]:
        """The C functions that crashed during the search, and not in a fresh process."""
        return list(dict.fromkeys(symbol for kind, symbol, *_ in self._misses if kind == CRASH))

    def examine(self, sighting: Sighting) -> None:
        symptom = sighting.symptom
        if symptom.key in self.known or symptom.kind == SLOW:
            return
        if symptom.kind == UNTOUCHED:
            self._untouched[symptom.symbol] = sighting.program
        elif self.confirm(sighting.program) or (
            sighting.earlier and self.confirm(_joined([*sighting.earlier, sighting.program]))
        ):
            self._misses.pop(symptom.key, None)
        else:
            self._misses[symptom.key] = self._misses.get(symptom.key, 0) + 1
            if self._misses[symptom.key] < _CHANCES:
                return
        self.known.add(symptom.key)

    def confirm(self, program: Program) -> bool:
        """Run the program in fresh processes, and keep what it breaks. Returns whether it breaks anything."""
        program = rebuilt(program, program.steps)
        trial = self._runner.trial(program)
        breaches = self._breaches(program, trial)
        self._add(program, trial, breaches)
        if breaches:
            self.known.update(symptom.key for symptom in _telling(trial))
        return bool(breaches)

    def confirm_untouched(self) -> None:
        """Call it after the search, since an output may stay untouched in some calls, but not in all."""
        for symbol, whole in self._untouched.items():
            if symbol not in self._runner.writes_output:
                program = rebuilt(whole, whole.steps)
                trial = self._runner.trial(program)
                self._add(program, trial, self._breaches(program, trial, untouched=symbol))

    def try_on_threads(self, program: Program, identity: str, seconds: float) -> bool:
        """Returns whether the trial reached its end."""
        coverage = Coverage()
        program, auditor = rebuilt(program, program.steps), self._auditor(seconds, coverage)
        auditor.run_program(program, repeats=False)
        before, shortfalls = auditor.breaches(), coverage.shortfalls()
        for subject in auditor.worker_safe_subjects():
            if subject.entry.identity == identity:
                auditor.try_on_threads(subject)
        self._add(program, None, auditor.breaches()[len(before) :])
        return coverage.shortfalls() == shortfalls

    def shrink_each(self, seconds: float) -> None:
        """Each failure gets an equal share of the time that is left. What is achieved by then stays."""
        end, waiting = time.monotonic() + seconds, [item for item in self._by_cause.values() if item.trial]
        for done, failure in enumerate(waiting):
            self._shrink(failure, time.monotonic() + (end - time.monotonic()) / (len(waiting) - done))

    def _shrink(self, failure: Failure, deadline: float) -> None:
        assert failure.trial is not None
        first = failure.breaches[0]
        untouched = first.subject.entry.symbol if first.finding.code == UNTOUCHED_OUTPUT.code else None
        symptoms = [item for item in failure.trial.symptoms if (item.kind == UNTOUCHED) == bool(untouched)]
        # A program may break several promises, and which symptom belongs to this cause shows only afterwards.
        for symptom in {item.key: item for item in symptoms}.values():
            program, trial = _Shrinker(self._runner, symptom, deadline).run(failure.program, failure.trial)
            if program == failure.program:
                continue
            if same := [item for item in self._breaches(program, trial, untouched) if item.cause == first.cause]:
                failure.program, failure.trial, failure.breaches[0] = program, trial, same[0]
                return

    def _breaches(self, program: Program, trial: Trial, untouched: str | None = None) -> list[Breach]:
        symptoms = _telling(trial)
        if not symptoms and untouched is None:
            return []
        auditor = self._auditor(_REPETITION_SECONDS, Coverage())
        auditor.run_program(program, repeats=any(item.kind in _NEEDS_REPETITION for item in symptoms))
        breaches = [
            _with_shared_cause(breach)
            for breach in auditor.breaches()
            if breach.finding.code != EMPTY_ERROR.code
            and (breach.finding.code != UNTOUCHED_OUTPUT.code or breach.subject.entry.symbol == untouched)
        ]
        # Misuse of memory explains a crash or a garbled result better than they explain themselves.
        if not any(breach.damages_memory for breach in breaches):
            breaches += wording.breaches_of(self._snapshot, self._project, program, trial)
        return breaches

    def _auditor(self, seconds: float, coverage: Coverage) -> Auditor:
        return Auditor(self._snapshot, self._session, self._project, coverage, seconds)

    def _add(self, program: Program, trial: Trial | None, breaches: Sequence[Breach]) -> None:
        for breach in breaches:
            self._by_cause.setdefault(breach.cause, Failure(program, [], trial)).breaches.append(breach)


class _Shrinker:
    """Shrinks a program for as long as a fresh process shows one symptom."""

    def __init__(self, runner: Runner, symptom: Symptom, deadline: float) -> None:
        self._runner = runner
        self._symptom = symptom
        self._deadline = deadline
        self._trials: dict[str, Trial] = {}

    def run(self, program: Program, trial: Trial) -> tuple[Program, Trial]:
        self._trials[repr(program.steps)] = trial
        smaller = self._with_plain_releases(shrink(self._with_plain_releases(program), None, self._judged))
        return smaller, self._trials.get(repr(smaller.steps)) or self._runner.trial(smaller)

    def _with_plain_releases(self, program: Program) -> Program:
        """The program with all releases at its end, unless their order matters."""
        plain = rebuilt(program, (step for step in program.steps if not isinstance(step, Release)))
        return plain if self._judged(plain).failure else program

    def _judged(self, program: Program) -> observations.Run:
        key = repr(program.steps)
        if key not in self._trials:
            if not program.calls or shares_a_changed_handle(program) or time.monotonic() > self._deadline:
                return observations.Run()
            self._trials[key] = self._runner.trial(program)
        same = next((item for item in self._trials[key].symptoms if item.key == self._symptom.key), None)
        return observations.Run(failure=observations.Failure("fatal", same.kind, same.position) if same else None)


def as_it_ran(failure: Failure) -> Program:
    """The program with the errors that its calls gave, and without the steps that were skipped because of them."""
    steps = list(failure.program.steps)
    for position, error in failure.trial.run.errors.items() if failure.trial else ():
        steps[position] = structs.replace(steps[position], out=0, error=error, caught=bool(error.code))
    return pruned(failure.program, steps)


def _with_shared_cause(breach: Breach) -> Breach:
    """One helper usually fills every function's error record, so the same fault in two records has one cause."""
    if breach.finding.code != ERROR_RECORD.code:
        return breach
    fault = re.sub(r"`[^`]*`|[\d,]+", "", breach.finding.message)
    return structs.replace(breach, cause=(ERROR_RECORD.code, fault))


def _telling(trial: Trial) -> list[Symptom]:
    return [symptom for symptom in trial.symptoms if symptom.kind not in (SLOW, UNTOUCHED)]


def _joined(programs: Sequence[Program]) -> Program:
    draft = Draft(programs[-1].entries, programs[-1].functions)
    for program in programs:
        draft.copy(program.steps, {})
    return draft.finish()
