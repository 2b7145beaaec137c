"""Runs jobs, each in a process of its own. The calling process may fork, so it must have only one thread."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.diagnostics import Diagnostic, Rejection, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.evaluation import events, findings, sanitizers
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.child import Child, Job, project_root
from aug_lsp.evaluation.library_choice import own_library, settings_fault
from aug_lsp.evaluation.preparing import prepared
from aug_lsp.evaluation.results import CODE_NAME, CannotEvaluate, CaseResult, Policy, Status, require_child_processes
from aug_lsp.ffi.crashes import CrashRecord
from aug_lsp.interpreter.runtime.outcomes import Outcome, UsedLibrary, Value
from aug_lsp.interpreter.runtime.positions import CELL_COUNT
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.interpreter.testing import runner
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.process import lifecycle, posix
from aug_lsp.process.shared_memory import SharedMemory
from aug_lsp.process.supervisor import Ending, Limits, Run, Streams
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.eval.failures import UNSUPPORTED
from aug_lsp.rules.rejections import rejections
from aug_lsp.semantics.names.import_order import import_rank
from aug_lsp.semantics.names.imports import imported_files
from aug_lsp.semantics.native.bindings import bindings

EDITOR_LIMITS = Limits(seconds=10, memory_bytes=2**30, output_bytes=2**20)
_COMMAND_MEMORY_BYTES = 2 * 2**30
_KEPT_OUTPUT_BYTES = 16 * 2**20
_STREAMED_OUTPUT_BYTES = 256 * 2**20
_MAX_RUNS_FOR_VIEWERS = 4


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
    return runner.run_script(child.machine, child.machine.origin(child.job.path))


class Session:
    def __init__(
        self, snapshot: Snapshot, policy: Policy, interruption: int | None = None, builder: Builder | None = None
    ) -> None:
        """Once the descriptor `interruption` is readable, `run` raises `Cancelled`. Only builds may alter the files.

        Only a trusted session builds. It needs a `builder` only for a variant, or to show progress.
        """
        require_child_processes()
        posix.fill_standard_descriptors()
        self._snapshot = snapshot
        self._policy = policy
        self._interruption = interruption
        self._builder = builder or Builder(snapshot)
        self._warm: set[Path] = set()
        self._runtimes: dict[Package, dict[Path, tuple[str, ...]]] = {}
        self.seconds_spent = 0.0
        """How long its jobs have run in all, without the start-up of their processes."""

    def run(self, job: Job, streams: Streams | None = None) -> CaseResult:
        """Without `streams`, the output is in the result."""
        if errors := self.prepare(job.path):
            return CaseResult(job.id, "failed", errors, load_failed=True)
        self._warm_up(job.path)
        for _ in range(_MAX_RUNS_FOR_VIEWERS):
            result, views = self._run_once(job, streams)
            # A viewer that ran inside the case may be why it failed, so try again with its answers and not its effects.
            if not views or result.status != "failed" or streams is not None or job.id == CODE_NAME:
                break
            job = structs.replace(job, known_views=(*job.known_views, *views))
        return result

    def _run_once(self, job: Job, streams: Streams | None) -> tuple[CaseResult, list[str | None]]:
        """The result, and what each viewer gave that had to run in the child itself."""
        environment = self._environment(job)
        forks, places = lifecycle.may_fork() and not environment, SharedMemory(CELL_COUNT)
        crash = CrashRecord()
        launch = Launch(self._snapshot if forks else self._carried(), job, self._policy, environment)
        limits = self._limits(job, is_streamed=streams is not None)
        run: Run[events.Event] = Run(events.Event, limits, streams, self._interruption)
        try:
            ending = run.execute(partial(launch.run, places=places, crash=crash), forks=forks, environment=environment)
        except OSError as error:
            if run.has_started:
                raise
            raise CannotEvaluate(f"no process could be started: {error.strerror}") from None
        self.seconds_spent += time.monotonic() - run.began if run.began else 0
        views = {event.number: event.text for event in run.messages if isinstance(event, events.Viewed)}
        return self._result(job, run, ending, places, crash), list(views.values())

    def standalone(self, job: Job) -> "Launch":
        """The job for a process that this session does not start or watch, such as a debugger's. `prepare` first."""
        self._warm_up(job.path)
        return Launch(self._carried(), job, self._policy, self._environment(job))

    def sanitizer_runtimes(self, path: Path) -> dict[Path, tuple[str, ...]]:
        """Each library that a module's jobs may load, with what must be preloaded for it. `prepare` first."""
        snapshot, project = self._snapshot, package_of(self._snapshot, path)
        if project not in self._runtimes:
            packages = (project, *all_dependencies(snapshot, project))
            files = (file for package in packages for file in own_library(snapshot, package, project.root).files)
            allowed = (file for file in files if self._policy.allows(Path(os.path.realpath(file))))
            self._runtimes[project] = {file: sanitizers.runtimes_for(snapshot, file) for file in allowed}
        return self._runtimes[project]

    def _environment(self, job: Job) -> Mapping[str, str]:
        runtimes = [runtime for each in self.sanitizer_runtimes(job.path).values() for runtime in each]
        return sanitizers.environment_with(runtimes, job.environment)

    def _carried(self) -> "_Carried":
        snapshot = self._snapshot
        sources = (read(snapshot, path) for path in self._warm)
        texts = {source.path: source.data for source in sources if isinstance(source, Source)}
        externs = ((path, name) for path in self._warm for name in bindings(snapshot, path))
        refusals = {key: refusal(snapshot, *key) for key in externs}
        errors = {path: rejections(snapshot, path) for path in self._warm}
        return _Carried(snapshot.overrides, snapshot.buffers | texts, refusals, errors)

    def prepare(self, path: Path) -> tuple[Diagnostic, ...]:
        """Builds the libraries that a module needs, once, and returns the build's errors. `run` does this too.

        Raises `CannotEvaluate` for a fault in the settings. In an editor, which underlines that, it does nothing.
        """
        if not self._policy.trusted:
            return ()
        errors = self._builder.build_for(path)
        if not errors and (fault := settings_fault(self._snapshot, project_root(self._snapshot, path))):
            raise CannotEvaluate(fault)
        return errors

    def _warm_up(self, path: Path) -> None:
        """Reads and checks the module, its imports and their headers once, so that each child does not have to."""
        pending, project = [path], project_root(self._snapshot, path)
        while pending:
            path = pending.pop()
            if path in self._warm:
                continue
            self._warm.add(path)
            pending += imported_files(self._snapshot, path)
            rejections(self._snapshot, path)
            import_rank(self._snapshot, path)
            if name := next(iter(bindings(self._snapshot, path)), None):
                refusal(self._snapshot, path, name)
                choice = own_library(self._snapshot, package_of(self._snapshot, path), project)
                # Unpacking and linking do not count against a case's time.
                if all(map(self._policy.allows, choice.needing_consent)):
                    prepared(self._snapshot, choice)

    def _limits(self, job: Job, *, is_streamed: bool) -> Limits:
        seconds = settings(self._snapshot, project_root(self._snapshot, job.path)).timeout
        if not self._policy.trusted:
            return structs.replace(EDITOR_LIMITS, seconds=min(seconds, EDITOR_LIMITS.seconds))
        return Limits(seconds, _COMMAND_MEMORY_BYTES, _STREAMED_OUTPUT_BYTES if is_streamed else _KEPT_OUTPUT_BYTES)

    def _result(
        self, job: Job, run: Run[events.Event], ending: Ending, places: SharedMemory, crash: CrashRecord
    ) -> CaseResult:
        outcomes = [event for event in run.messages if isinstance(event, Outcome)]
        if ending.cause == "finished" and outcomes:
            outcome = outcomes[0]
            found = [
                item for each in outcome.failures for item in findings.of_failure(self._snapshot, each, self._policy)
            ]
            if found and found[-1].severity is Severity.ERROR and not findings.is_from_checker(found[-1]):
                found[-1] = findings.with_output(found[-1], run.output)
        else:
            outcome, is_sanitized = Outcome(), any(self.sanitizer_runtimes(job.path).values())
            found = [findings.of_ending(self._snapshot, ending, run, places.cells, crash, job.place, is_sanitized)]
        found += (event.finding for event in run.messages if isinstance(event, events.Found))
        values = {event.location: event for event in run.messages if isinstance(event, Value)}
        return CaseResult(
            job.id,
            _status(found),
            tuple(dict.fromkeys(found)),
            tuple(values[place] for place in sorted(values)),
            outcome.result,
            run.output.decode("utf-8", "replace"),
            tuple(dict.fromkeys(event for event in run.messages if isinstance(event, UsedLibrary))),
            tuple(dict.fromkeys(event.consent for event in run.messages if isinstance(event, events.HeldBack))),
            outcome.exit_status,
            b"".join(event.data for event in run.messages if isinstance(event, events.Attached)),
            tuple(dict.fromkeys(event.sentence for event in run.messages if isinstance(event, events.Remarked))),
            findings.library_being_loaded(run) is not None or events.LoadFailed() in run.messages,
            crash.code_map,
            crash.stack,
            ending.status if ending.cause == "died" else None,
        )


class _Carried(Struct, frozen=True):
    """What a fresh child needs in order to see the project as the parent's snapshot does."""

    overrides: Mapping[str, object]
    texts: dict[Path, bytes]
    """Unsaved files, and the modules that the job needs, which may have changed on disk since."""
    refusals: dict[tuple[Path, str], str | None]
    """By module and extern. With these the child does not have to start libclang."""
    rejections: dict[Path, tuple[Rejection, ...]]
    """By module. With these it does not have to check them again."""

    def snapshot(self) -> Snapshot:
        snapshot = Snapshot(self.overrides)
        snapshot.buffers.update(self.texts)
        for extern, reason in self.refusals.items():
            snapshot.assume(refusal, extern, reason)
        for path, errors in self.rejections.items():
            snapshot.assume(rejections, (path,), errors)
        return snapshot


class Launch(Struct, frozen=True):
    """All that a process needs in order to run a job."""

    files: Snapshot | _Carried
    job: Job
    policy: Policy
    environment: Mapping[str, str]
    """Variables that the process must have been started with."""

    def run(
        self, tell: Callable[[events.Event], None], places: SharedMemory | None = None, crash: CrashRecord | None = None
    ) -> None:
        """A parent that made `places` and `crash` can read from them where the process died."""
        snapshot = self.files if isinstance(self.files, Snapshot) else self.files.snapshot()
        Child(snapshot, self.job, self.policy, places or SharedMemory(CELL_COUNT), crash or CrashRecord(), tell).run()


def _status(found: Sequence[Diagnostic]) -> Status:
    if any(finding.severity is Severity.ERROR for finding in found):
        return "failed"
    return "unsupported" if any(finding.code == UNSUPPORTED.code for finding in found) else "passed"
