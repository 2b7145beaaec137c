"""Runs jobs, each in a fresh copy of this process. The process must have one thread, and never loads a library."""

from collections.abc import MutableSequence, Sequence
from functools import partial
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.evaluation import events, findings
from aug_lsp.evaluation.child import Child, Job, project_root
from aug_lsp.evaluation.library_choice import own_library, settings_fault
from aug_lsp.evaluation.results import CODE_NAME, CannotEvaluate, CaseResult, Policy, Status, require_fork
from aug_lsp.evaluation.supervision import Ending, Limits, Run, Streams
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.interpreter.testing import runner
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.project.packages import package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.eval.failures import UNSUPPORTED
from aug_lsp.semantics.names.imports import imported_files
from aug_lsp.semantics.native.bindings import bindings

EDITOR_LIMITS = Limits(seconds=10, memory_bytes=2**30, output_bytes=2**20)
_COMMAND_MEMORY_BYTES = 2 * 2**30
_KEPT_OUTPUT_BYTES = 16 * 2**20
_STREAMED_OUTPUT_BYTES = 256 * 2**20


def case_job(snapshot: Snapshot, case: Case, *, shows_values: bool = False) -> Job:
    """A case's working directory is its project's root, wherever it is run from."""
    path, work = case.location.path, partial(run_case, shows_values=shows_values)
    return Job(case.id, path, case.location, work, project_root(snapshot, path))


def code_job(path: Path, code: Source, folder: Path | None = None) -> Job:
    return Job(CODE_NAME, path, Location(code.path, 0, 0), partial(_run_code, code), folder)


def main_job(path: Path, arguments: Sequence[str] = ()) -> Job:
    return Job(path.name, path, Location(path, 0, 0), _run_main, arguments=arguments)


def run_case(child: Child, *, shows_values: bool = False) -> Outcome:
    return runner.run_case(child.machine, child.case(), child.show if shows_values else None)


def _run_code(code: Source, child: Child) -> Outcome:
    return runner.run_code(child.machine, child.job.path, code)


def _run_main(child: Child) -> Outcome:
    return runner.run_main(child.machine, child.job.path)


class Session:
    def __init__(self, snapshot: Snapshot, policy: Policy, interruption: int | None = None) -> None:
        """Once the descriptor `interruption` is readable, `run` raises `Cancelled`. The snapshot must not change."""
        require_fork()
        self._snapshot = snapshot
        self._policy = policy
        self._interruption = interruption
        self._warm: set[Path] = set()

    def run(self, job: Job, streams: Streams | None = None) -> CaseResult:
        """Without `streams`, the output is in the result."""
        self.require_sound_settings(job.path)
        self._warm_up(job.path)

        def work(cells: MutableSequence[int], pipe: int) -> None:
            Child(self._snapshot, job, self._policy, cells, pipe).run()

        run = Run(self._limits(job, is_streamed=streams is not None), streams, self._interruption)
        return self._result(job, run, run.execute(work))

    def require_sound_settings(self, path: Path) -> None:
        """Those of the file's project. An editor shows a fault where it is, and goes on."""
        if self._policy.trusted and (fault := settings_fault(self._snapshot, project_root(self._snapshot, path))):
            raise CannotEvaluate(fault)

    def _warm_up(self, path: Path) -> None:
        """What is read here is inherited by every child, and would otherwise be read by each."""
        pending = [path]
        while pending:
            path = pending.pop()
            if path in self._warm:
                continue
            self._warm.add(path)
            pending += imported_files(self._snapshot, path)
            if name := next(iter(bindings(self._snapshot, path)), None):
                refusal(self._snapshot, path, name)
                own_library(self._snapshot, package_of(self._snapshot, path))

    def _limits(self, job: Job, *, is_streamed: bool) -> Limits:
        seconds = settings(self._snapshot, project_root(self._snapshot, job.path)).timeout
        if not self._policy.trusted:
            return structs.replace(EDITOR_LIMITS, seconds=min(seconds, EDITOR_LIMITS.seconds))
        return Limits(seconds, _COMMAND_MEMORY_BYTES, _STREAMED_OUTPUT_BYTES if is_streamed else _KEPT_OUTPUT_BYTES)

    def _result(self, job: Job, run: Run, end: Outcome | Ending) -> CaseResult:
        if isinstance(end, Ending):
            outcome, found = Outcome(), [findings.of_ending(self._snapshot, end, run, job.place)]
        else:
            outcome, found = end, [findings.of_failure(failure) for failure in end.failures]
        if found and found[-1].severity is Severity.ERROR:
            found[-1] = findings.with_output(found[-1], run.output)
        found += (event.finding for event in run.events if isinstance(event, events.Found))
        values = {event.value.location: event.value for event in run.events if isinstance(event, events.Saw)}
        return CaseResult(
            job.id,
            _status(found),
            tuple(dict.fromkeys(found)),
            tuple(values[place] for place in sorted(values)),
            outcome.result,
            run.output.decode("utf-8", "replace"),
            tuple(dict.fromkeys(event.library for event in run.events if isinstance(event, events.Used))),
            tuple(dict.fromkeys(event.consent for event in run.events if isinstance(event, events.HeldBack))),
            outcome.exit_status,
            b"".join(event.data for event in run.events if isinstance(event, events.Attached)),
            tuple(dict.fromkeys(event.sentence for event in run.events if isinstance(event, events.Remarked))),
            run.loading() is not None or events.LoadFailed() in run.events,
        )


def _status(found: Sequence[Diagnostic]) -> Status:
    if any(finding.severity is Severity.ERROR for finding in found):
        return "failed"
    return "unsupported" if any(finding.code == UNSUPPORTED.code for finding in found) else "passed"
