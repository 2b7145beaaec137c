"""Audits one project: runs each case or program under guard, repeats its calls, and then tries threads."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec import structs

from aug_lsp.audit.coverage import Coverage
from aug_lsp.audit.findings import Breach, one_for_each_cause
from aug_lsp.audit.heap_findings import HeapWording
from aug_lsp.audit.inspector import Inspector
from aug_lsp.audit.instruments.guards import Guards
from aug_lsp.audit.instruments.leaks import Leak, Undecided
from aug_lsp.audit.instruments.races import THREADS, Lane, Race, Unfinished
from aug_lsp.audit.instruments.repeats import Unwritten
from aug_lsp.audit.instruments.threads import Away, SharedResult, ThreadBound
from aug_lsp.audit.instruments.watcher import HeapWatcher
from aug_lsp.audit.journal import Journal
from aug_lsp.audit.leak_exemptions import doubt_about
from aug_lsp.audit.repeating import Overlapping, Repeater
from aug_lsp.audit.targets import Called, Subject, called_at, exemption_faults, is_exempt, subjects_by_symbol
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.contract.entries import Entries
from aug_lsp.contract.kinds import Kind
from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session, case_job
from aug_lsp.interpreter.runtime.outcomes import Failure, Outcome
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.process.supervisor import Streams
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.program import Call, Constant, Program, Refusal
from aug_lsp.replay.rewriting import keeping_calls, linked_to, rebuilt
from aug_lsp.replay.run import replay
from aug_lsp.rules.eval.failures import CRASH, LIMIT
from aug_lsp.rules.promise.protocol import UNTOUCHED_OUTPUT
from aug_lsp.tracing.recording import describe_entry
from aug_lsp.tracing.replaying import CANNOT_BIND, Homes, Replayer, bind_program

_LEAST_SECONDS = 0.01


class Auditor:
    def __init__(
        self, snapshot: Snapshot, session: Session, project: Package, coverage: Coverage, seconds: float | None = None
    ) -> None:
        """`seconds` limits each search for leaks or races, if it is less than the project's time limit."""
        self._snapshot = snapshot
        self._session = session
        self._project = project
        self._coverage = coverage
        self._timeout = min(settings(snapshot, project.root).timeout, seconds or math.inf)
        self._setting_faults = list(exemption_faults(snapshot, project))
        self._breaches: list[Breach] = []
        # The sites of all cases, numbered on from one case to the next.
        self._called: dict[int, Called] = {}
        self._site_count = 0
        # The leaks found so far: the entry, and whether it leaks when it fails.
        self._leaking: set[tuple[Subject, bool]] = set()
        self._recordings: list[Program] = []
        self._wording = HeapWording(snapshot, self._called)
        self._writes_output: set[str] = set()
        self._repeater = Repeater(snapshot, session, self._called)

    def run(self, case: Case) -> CaseResult:
        """Audit a case. Its status is that of its own assertions; broken promises come from `finish`."""
        job = case_job(self._snapshot, case)
        return self._audit(job, partial(_inspect_work, job.work))

    def run_main(self, job: Job, streams: Streams) -> CaseResult:
        """Audit an application. It runs once, and only that run writes to `streams`."""
        self._repeater.folder = job.folder or Path.cwd()
        return self._audit(job, partial(_inspect_work, job.work), streams)

    def run_program(self, program: Program, *, repeats: bool = True) -> CaseResult:
        """Audit a saved, shrunk or generated program. Raises `Refusal` if it is unsound or not for this project.

        A call that fails is no fault, and the replay goes on without its result. So the result fails only on a crash or
        a limit. Broken promises come from `finish`, placed on the project's descriptor. Unless it `repeats` the calls,
        it finds no leak and no unwritten result.
        """
        replayer = Replayer(self._snapshot, self._session, self._project.root / DESCRIPTOR, self._project.root)
        homes, described = replayer.homes(program), subjects_by_symbol(self._snapshot, self._project)
        for entry in program.entries.functions:
            if entry.symbol not in described:
                raise Refusal(f"no descriptor of this project has `{entry.symbol}`, so it has no promises to audit")
        return self._audit(replayer.job(program, homes), partial(_inspect_program, program, homes), repeats=repeats)

    def _audit(
        self,
        job: Job,
        inspected: Callable[[Guards, HeapWatcher, int, Child], Outcome],
        streams: Streams | None = None,
        *,
        repeats: bool = True,
    ) -> CaseResult:
        """Run `inspected` in place of the job's own work, and then repeat the calls that it made."""
        started, guards, heap = self._session.seconds_spent, Guards(), HeapWatcher()
        result = self._session.run(
            structs.replace(job, work=partial(inspected, guards, heap, self._site_count + 1)), streams
        )
        journal = Journal(result)
        self._site_count += len(journal.sites)
        self._called |= called_at(self._snapshot, self._project, journal.sites)
        findings = self._examine(journal, guards, heap, result.findings)
        for gap in journal.gaps:
            self._coverage.cut_short(self._called[gap.site].subject.entry.identity, gap.reason)
        is_busy = journal.is_busy or heap.unfenced > 0
        was_slowed = is_busy and any(finding.code == LIMIT.code for finding in findings)
        # What has been streamed cannot be taken back.
        if was_slowed and streams is None and self._may_rerun(journal):
            self._coverage.cut_short(job.id, "it reached a limit under the audit, so it was run again without it")
            return self._session.run(job)
        if result.death and journal.program.calls:
            self._coverage.cut_short(job.id, "it did not reach its end, so its calls were not repeated")
        elif (program := self._repeatable(journal.program)).calls:
            self._recordings.append(program)
            seconds = max(self._timeout - (self._session.seconds_spent - started), _LEAST_SECONDS)
            if repeats:
                self._seek_leaks(job, journal, program, seconds)
        return structs.replace(result, findings=findings, extra=b"")

    def worker_safe_subjects(self) -> list[Subject]:
        """The `workerSafe` entries that were called, and whose results can be compared."""
        called = (self._called[call.site].subject for program in self._recordings for call in program.calls)
        return [subject for subject in dict.fromkeys(called) if subject.entry.worker_safe and not _is_gauge(subject)]

    def try_on_threads(self, subject: Subject) -> None:
        chosen = self._distinct_calls(subject)
        if not chosen:
            return
        lanes = [self._lane(program, target) for program, target in chosen]
        program, target = chosen[0]
        place, prelude = self._called[target.site].place, program.before(program.position_of(target))
        repetition = self._repeater.for_races(place, prelude, lanes, self._timeout)
        stop = repetition.stop
        for verdict in repetition.verdicts:
            if isinstance(verdict, Race | ThreadBound | SharedResult):
                self._breaches.append(self._wording.of_threads(verdict))
            elif isinstance(verdict, Unfinished):
                stop = verdict.reason
        if repetition.crashed and (last := repetition.verdicts[-1:]) in ([Overlapping()], [Away(is_running=True)]):
            overlaps = last == [Overlapping()]
            control = self._repeater.for_races(
                place, prelude, lanes, self._timeout, "in turns" if overlaps else "on one thread"
            )
            if control.stop is None:
                self._breaches.append(self._wording.of_crash_on_threads(target.site, repetition, overlaps=overlaps))
                return
        if stop is not None:
            self._coverage.cut_short(subject.entry.identity, f"on several threads, {stop}")

    def finish(self) -> list[Diagnostic]:
        """Complete the coverage, and return one finding for each cause."""
        called = dict.fromkeys(site.subject for site in self._called.values())
        own = (Subject(self._project, entry) for entry in entries(self._snapshot, self._project.root).functions)
        exempt = (subject for subject in called if is_exempt(self._snapshot, self._project, subject))
        self._coverage.called += len(called)
        self._coverage.uncalled += (subject.entry.identity for subject in own if subject not in called)
        self._coverage.exempt += (subject.entry.identity for subject in exempt)
        if self._setting_faults:
            self._coverage.cut_short(self._project.root.name, "no call was repeated, since an exemption is unknown")
        return [*self._setting_faults, *one_for_each_cause(self._snapshot, self.breaches())]

    def breaches(self) -> list[Breach]:
        """The broken promises so far, before those of one cause are merged."""
        return list(filter(self._holds, self._breaches))

    def _holds(self, breach: Breach) -> bool:
        """A function that writes its output on some calls may rely on its starting at zero on the others."""
        return breach.finding.code != UNTOUCHED_OUTPUT.code or breach.subject.entry.symbol not in self._writes_output

    def _examine(
        self, journal: Journal, guards: Guards, heap: HeapWatcher, findings: Sequence[Diagnostic]
    ) -> tuple[Diagnostic, ...]:
        """Collect the broken promises of a run. Returns its findings, without a crash that one of them explains."""
        crashed_in = journal.sites.get(guards.running) if any(item.code == CRASH.code for item in findings) else None
        is_explained = False
        for touch, breach in self._wording.of_touches(journal, guards.touches()):
            self._breaches.append(breach)
            is_explained |= crashed_in is not None and touch.running == crashed_in.number
        for site, breach in self._wording.of_notes(journal, heap.notes()):
            self._breaches.append(breach)
            is_explained |= site is crashed_in
        if journal.tally is not None:
            self._writes_output |= journal.tally.writes_output
            self._coverage.note_unavailable(journal.tally.unavailable if journal.sites else ())
        for fault in journal.faults:
            site = journal.sites[fault.site]
            if self._wording.knows(site) and (journal.tally is not None or fault.kind != "untouched"):
                self._breaches.append(self._wording.of_fault(fault, site))
        if crashed_in is not None and crashed_in.is_after_failure and not is_explained:
            self._breaches.append(self._wording.of_fatal_release(crashed_in, "crashed on it"))
            is_explained = True
        return tuple(finding for finding in findings if not (is_explained and finding.code == CRASH.code))

    def _may_rerun(self, journal: Journal) -> bool:
        subjects = (self._called[site].subject for site in journal.sites if site in self._called)
        return not (self._setting_faults or any(is_exempt(self._snapshot, self._project, item) for item in subjects))

    def _repeatable(self, program: Program) -> Program:
        """The program without exempt calls, and without those that damage memory and would spoil any measurement."""
        damaging = {breach.subject for breach in self._breaches if breach.damages_memory}

        def is_wanted(call: Call) -> bool:
            subject = self._called[call.site].subject
            if subject in damaging:
                self._coverage.cut_short(subject.entry.identity, "it misuses memory, so its calls were not repeated")
            return subject not in damaging and not is_exempt(self._snapshot, self._project, subject)

        return program.before(0) if self._setting_faults else keeping_calls(program, is_wanted)

    def _seek_leaks(self, job: Job, journal: Journal, program: Program, seconds: float) -> None:
        known = [call for call in program.calls if self._outcome_of(call) in self._leaking]
        repetition = self._repeater.for_leaks(job.place, program, seconds, known)
        # Leaks are found from the last call to the first.
        for verdict in reversed(repetition.verdicts):
            if isinstance(verdict, Leak):
                subject = self._called[verdict.call.site].subject
                if doubt := doubt_about(verdict, journal, program, self._called):
                    self._coverage.cut_short(subject.entry.identity, doubt)
                else:
                    self._leaking.add(self._outcome_of(verdict.call))
                    self._breaches.append(self._wording.of_leak(verdict, repetition.code_map))
            elif isinstance(verdict, Unwritten):
                self._breaches.append(self._wording.of_unwritten(verdict))
            elif isinstance(verdict, Undecided):
                self._coverage.ran_out_of_time(job.id, verdict)
        if repetition.stop is not None:
            is_whole = len(program.calls) == len(journal.program.calls)
            calls = "its calls" if is_whole else "some of its calls, without the others,"
            self._coverage.cut_short(job.id, f"while {calls} were repeated, {repetition.stop}")

    def _outcome_of(self, call: Call) -> tuple[Subject, bool]:
        return self._called[call.site].subject, call.error is not None

    def _distinct_calls(self, subject: Subject) -> list[tuple[Program, Call]]:
        """A call for each thread. With different inputs, threads notice sooner that they share a buffer."""
        distinct: dict[str, tuple[Program, Call]] = {}
        for program in map(self._repeatable, self._recordings):
            for call in program.calls:
                if self._called[call.site].subject == subject:
                    lane = self._lane(program, call)
                    leading = lane.program.before(lane.target + 1)
                    inputs = [step.function for step in leading.calls], list(leading.constants.values())
                    distinct.setdefault(repr(inputs), (program, call))
        succeeding = [(program, call) for program, call in distinct.values() if not call.error]
        failing = [(program, call) for program, call in distinct.values() if call.error]
        return [*succeeding[: THREADS - len(failing[:2])], *failing][:THREADS]

    def _lane(self, program: Program, target: Call) -> Lane:
        linked, subject = linked_to(program, target), self._called[target.site].subject
        # Later calls can show what a race did to a handle, and otherwise only take time.
        only_reads = not subject.changes_a_handle and subject.entry.result.kind is not Kind.RESOURCE
        if only_reads:
            linked = rebuilt(linked, linked.steps[: linked.position_of(target) + 1])
        has_other_steps = any(step is not target and not isinstance(step, Constant) for step in linked.steps)
        is_worker_safe = all(self._called[call.site].subject.entry.worker_safe for call in linked.calls)
        return Lane(linked, linked.position_of(target), has_other_steps and is_worker_safe, only_reads)


def _inspect_work(
    work: Callable[[Child], Outcome], guards: Guards, heap: HeapWatcher, first_site: int, child: Child
) -> Outcome:
    inspector = Inspector(child, guards, heap, first_site, partial(describe_entry, child))
    outcome = work(child)
    inspector.finish()
    return outcome


def _inspect_program(
    program: Program, homes: Homes, guards: Guards, heap: HeapWatcher, first_site: int, child: Child
) -> Outcome:
    inspector = Inspector(child, guards, heap, first_site, lambda entry: Entries(program.entries.resources, (entry,)))
    try:
        functions = bind_program(child, program, homes, *child.watchers)
    except CANNOT_BIND as reason:
        return Outcome((Failure("unsupported", str(reason), (child.job.place,)),))
    replay(program, functions, partial(inspector.observe, program), keeps_going=True)
    inspector.finish()
    return Outcome()


def _is_gauge(subject: Subject) -> bool:
    """Whether it takes nothing and returns a number. Such a function reports the library's state, which may vary."""
    return not subject.entry.params and subject.entry.result.kind in (Kind.I64, Kind.I32, Kind.F64, Kind.BOOL)
