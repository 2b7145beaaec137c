"""The audit of one project: each case under guard and then repeated, and at the end each `workerSafe` entry."""

import time
from collections.abc import Sequence
from functools import partial

from msgspec import structs

from aug_lsp.audit.coverage import Coverage
from aug_lsp.audit.findings import Breach, Wording, one_for_each_cause
from aug_lsp.audit.inspector import Inspector
from aug_lsp.audit.instruments import heap
from aug_lsp.audit.instruments.guards import Guards
from aug_lsp.audit.instruments.leaks import Leak, Undecided
from aug_lsp.audit.instruments.races import THREADS, Lane, Race, Unfinished
from aug_lsp.audit.instruments.steps import Step, Steps, calls_in, keeping, sharing_handles
from aug_lsp.audit.journal import Journal
from aug_lsp.audit.leak_exemptions import doubt_about
from aug_lsp.audit.repeating import Overlapping, Repeater
from aug_lsp.audit.targets import Called, Subject, called_at, exemption_faults, is_exempt
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.contract.kinds import Kind
from aug_lsp.evaluation.child import Child
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session, case_job, run_case
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.eval.failures import CRASH, LIMIT

_LEAST_SECONDS = 0.01


class Auditor:
    def __init__(self, snapshot: Snapshot, session: Session, project: Package, coverage: Coverage) -> None:
        self._snapshot = snapshot
        self._session = session
        self._project = project
        self._coverage = coverage
        self._timeout = settings(snapshot, project.root).timeout
        self._setting_faults = list(exemption_faults(snapshot, project))
        self._breaches: list[Breach] = []
        # The sites of all cases, numbered on from one case to the next.
        self._called: dict[int, Called] = {}
        self._site_count = 0
        # Entries that are known to leak, and whether on failure.
        self._leaking: set[tuple[Subject, bool]] = set()
        self._recordings: list[Steps] = []
        self._wording = Wording(snapshot, self._called)
        self._repeater = Repeater(snapshot, session, self._called)

    def run(self, case: Case) -> CaseResult:
        """The case's status is that of its own assertions. Broken promises come from `finish`."""
        started, job, guards = time.monotonic(), case_job(self._snapshot, case), Guards()
        work = partial(_run_inspected, guards, self._site_count + 1)
        result = self._session.run(structs.replace(job, work=work))
        journal = Journal(result.extra)
        self._site_count += len(journal.sites)
        self._called |= called_at(self._snapshot, self._project, journal.sites)
        was_stopped = any(finding.code in (CRASH.code, LIMIT.code) for finding in result.findings)
        findings = self._examine(journal, guards, result.findings)
        self._coverage.note_sites(self._identities(journal.unguarded), self._identities(journal.unrecorded))
        if journal.is_busy and any(finding.code == LIMIT.code for finding in findings) and self._may_rerun(journal):
            self._coverage.cut_short(case.id, "it reached a limit under the audit, so it was run again without it")
            return self._session.run(job)
        if was_stopped and journal.steps:
            self._coverage.cut_short(case.id, "it did not reach its end, so its calls were not repeated")
        elif steps := self._repeatable(journal.steps):
            self._recordings.append(steps)
            seconds = max(self._timeout - (time.monotonic() - started), _LEAST_SECONDS)
            self._seek_leaks(case, journal, steps, seconds)
        return structs.replace(result, findings=findings, extra=b"")

    def worker_safe_subjects(self) -> list[Subject]:
        """Those that `try_on_threads` has something to compare for."""
        called = (self._called[step.site].subject for steps in self._recordings for step in calls_in(steps))
        return [subject for subject in dict.fromkeys(called) if subject.entry.worker_safe and not _is_gauge(subject)]

    def try_on_threads(self, subject: Subject) -> None:
        chosen = self._distinct_calls(subject)
        if not chosen:
            return
        lanes = [self._lane(steps, target) for steps, target in chosen]
        steps, target = chosen[0]
        place, prelude = self._called[target.site].place, steps[: steps.index(target)]
        repetition = self._repeater.for_races(place, prelude, lanes, self._timeout)
        stop = repetition.stop
        for told in repetition.told:
            if isinstance(told, Race):
                self._breaches.append(self._wording.of_race(told))
            elif isinstance(told, Unfinished):
                stop = "a result differed, but too rarely to be sure" if told.had_differed else "time ran out"
        if stop is not None and repetition.crashed and repetition.told == [Overlapping()]:
            control = self._repeater.for_races(place, prelude, lanes, self._timeout, overlaps=False)
            if control.stop is None:
                self._breaches.append(self._wording.of_crash_on_threads(target.site, stop))
                return
        if stop is not None:
            self._coverage.cut_short(subject.entry.identity, f"on several threads, {stop}")

    def finish(self) -> list[Diagnostic]:
        """One finding for each cause."""
        called = dict.fromkeys(site.subject for site in self._called.values())
        own = (Subject(self._project, entry) for entry in entries(self._snapshot, self._project.root).functions)
        self._coverage.note_entries(
            called=len(called),
            uncalled=[subject.entry.identity for subject in own if subject not in called],
            exempt=[subject.entry.identity for subject in called if is_exempt(self._snapshot, self._project, subject)],
        )
        if self._setting_faults:
            self._coverage.cut_short(self._project.root.name, "no call was repeated, since an exemption is unknown")
        return [*self._setting_faults, *one_for_each_cause(self._breaches)]

    def _examine(self, journal: Journal, guards: Guards, findings: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
        """Take the breaches of a case's run. Returns its findings, less a crash that a breach explains."""
        crashed_in = journal.sites.get(guards.running) if any(item.code == CRASH.code for item in findings) else None
        is_explained = False
        for touch, breach in self._wording.of_touches(journal, guards.touches()):
            self._breaches.append(breach)
            is_explained |= crashed_in is not None and touch.running == crashed_in.number
        for fault in journal.faults:
            self._breaches.append(self._wording.of_fault(fault))
        if crashed_in is not None and crashed_in.left_by is not None and not is_explained:
            self._breaches.append(self._wording.of_fatal_release(crashed_in, crashed_in.left_by))
            is_explained = True
        return tuple(finding for finding in findings if not (is_explained and finding.code == CRASH.code))

    def _may_rerun(self, journal: Journal) -> bool:
        subjects = (self._called[site].subject for site in journal.sites if site in self._called)
        return not (self._setting_faults or any(is_exempt(self._snapshot, self._project, item) for item in subjects))

    def _repeatable(self, steps: Steps) -> Steps:
        """A function that damages memory would make nonsense of whatever is measured after it."""
        damaging = {breach.subject for breach in self._breaches if breach.damages_memory}

        def is_wanted(step: Step) -> bool:
            subject = self._called[step.site].subject
            if subject in damaging:
                self._coverage.cut_short(subject.entry.identity, "it misuses memory, so its calls were not repeated")
            return subject not in damaging and not is_exempt(self._snapshot, self._project, subject)

        return [] if self._setting_faults else keeping(steps, is_wanted)

    def _seek_leaks(self, case: Case, journal: Journal, steps: Steps, seconds: float) -> None:
        if not heap.counts_allocations() and not heap.counts_mappings():
            return
        known = [step for step in calls_in(steps) if (self._called[step.site].subject, step.failed) in self._leaking]
        repetition = self._repeater.for_leaks(case.location, steps, seconds, known)
        # They are found from the last call to the first.
        for told in reversed(repetition.told):
            if isinstance(told, Leak):
                subject = self._called[told.step.site].subject
                if doubt := doubt_about(told, journal, steps, self._called):
                    self._coverage.cut_short(subject.entry.identity, doubt)
                else:
                    self._leaking.add((subject, told.step.failed))
                    self._breaches.append(self._wording.of_leak(told))
            elif isinstance(told, Undecided):
                self._coverage.ran_out_of_time(case.id, told)
        if repetition.stop is not None:
            calls = "its calls" if len(steps) == len(journal.steps) else "some of its calls, without the others,"
            self._coverage.cut_short(case.id, f"while {calls} were repeated, {repetition.stop}")

    def _distinct_calls(self, subject: Subject) -> list[tuple[Steps, Step]]:
        """Threads that are given different inputs notice sooner that they share a buffer."""
        distinct: dict[str, tuple[Steps, Step]] = {}
        for steps in map(self._repeatable, self._recordings):
            for step in calls_in(steps):
                if self._called[step.site].subject == subject:
                    lane = self._lane(steps, step)
                    inputs = [call.arguments for call in calls_in(lane.steps[: lane.target + 1])]
                    distinct.setdefault(repr(inputs), (steps, step))
        succeeding, failing = ([pair for pair in distinct.values() if pair[1].failed is kind] for kind in (False, True))
        return [*succeeding[: THREADS - len(failing[:2])], *failing][:THREADS]

    def _lane(self, steps: Steps, target: Step) -> Lane:
        linked = sharing_handles(steps, target)
        is_worker_safe = all(self._called[step.site].subject.entry.worker_safe for step in calls_in(linked))
        return Lane(linked, next(at for at, step in enumerate(linked) if step is target), is_worker_safe)

    def _identities(self, sites: Sequence[int]) -> list[str]:
        return [self._called[site].subject.entry.identity for site in sites]


def _run_inspected(guards: Guards, first_site: int, child: Child) -> Outcome:
    inspector = Inspector(child, guards, child.job.place, first_site)
    child.watchers = [inspector]
    outcome = run_case(child)
    inspector.finish()
    return outcome


def _is_gauge(subject: Subject) -> bool:
    """A number for which nothing is given can only describe the library's state, such as how many calls are running."""
    return not subject.entry.params and subject.entry.result.kind in (Kind.I64, Kind.I32, Kind.F64, Kind.BOOL)
