"""Runs the fuzzer on one package: earlier failures, the search, threads, and then shrinking."""

import re
import shlex
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from msgspec import structs

from aug_lsp.audit.fuzz import seeds, wording
from aug_lsp.audit.fuzz.explorer import Explorer
from aug_lsp.audit.fuzz.failures import Failure, Failures, as_it_ran
from aug_lsp.audit.fuzz.feedback import Feedback
from aug_lsp.audit.fuzz.kept import Kept
from aug_lsp.audit.fuzz.results import Found, Fuzzed, Plan, Stage, Status
from aug_lsp.audit.fuzz.sandbox import Sandbox
from aug_lsp.audit.fuzz.scope import Scope, obstacles, scope_of
from aug_lsp.audit.fuzz.search import Runner
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.audit.targets import exemption_faults
from aug_lsp.base.wording import counted, some_of
from aug_lsp.codegen.c.stubs import SUPPORT_HEADER
from aug_lsp.codegen.style import block_style
from aug_lsp.codegen.suites import groups_for
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.evaluation.frames import with_help
from aug_lsp.evaluation.library_choice import own_library
from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.process.supervisor import Cancelled
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.packages import module as parsed_module
from aug_lsp.project.settings import is_built_here, settings
from aug_lsp.project.snapshot import Snapshot, describe_os_error
from aug_lsp.replay.program import Program, Refusal
from aug_lsp.replay.to_august import as_test_group

_CHILD_SECONDS = 1.0
_GROWTH_BYTES = 256 << 20
_SEEDING_SHARE = 0.3
_THREADS_SHARE, _THREAD_SECONDS_PER_ENTRY = 0.15, 2.0
_LEAST_THREAD_SECONDS = 0.5
_LEAST_SHRINKING_SECONDS = 10.0
_LONGEST_SHOWN_TEST = 2500


def fuzz(
    snapshot: Snapshot, sandbox: Sandbox, project: Package, plan: Plan, tell: Callable[[Status], None] = lambda _: None
) -> Fuzzed:
    """`tell` gets the progress about once a second. Raises `CannotEvaluate`.

    Ctrl-C or the sandbox's interruption ends the run early, and it still returns what was found.
    """
    run = _Run(snapshot, sandbox, project, plan, tell)
    try:
        run.perform()
    except (KeyboardInterrupt, Cancelled):
        run.result.was_interrupted = True
    return run.conclude()


def is_compiled(snapshot: Snapshot, project: Package) -> bool:
    """Whether aug-lsp compiles the library itself, so that it can add feedback."""
    return is_built_here(snapshot, project.root) and bool(settings(snapshot, project.root).sources)


class _Run:
    def __init__(
        self, snapshot: Snapshot, sandbox: Sandbox, project: Package, plan: Plan, tell: Callable[[Status], None]
    ) -> None:
        self._snapshot = snapshot
        self._sandbox = sandbox
        self._project = project
        self._plan = plan
        self._tell = tell
        self._timer = CallTimer(settings(snapshot, project.root).timeout)
        self._runner = Runner(sandbox, project, self._timer)
        self._failures = Failures(snapshot, sandbox, project, self._runner)
        self._kept = Kept(project.root)
        self._explorer: Explorer | None = None
        self._new_groups: list[tuple[str, str]] = []
        """For each test that is offered: the identity of its entry, and the name of its group."""
        self._began = time.monotonic()
        self.result = Fuzzed()

    def perform(self) -> None:
        scope = self._scope()
        if scope is None or not scope.targets:
            return
        self._began = time.monotonic()
        self._report("starting")
        if self._plan.replay:
            self._replay(scope)
        else:
            for program in filter(None, (seeds.fitted(program, scope) for program in self._kept.programs())):
                self._failures.confirm(program)
            self._search(scope)
        self.result.seconds = self._elapsed
        if self._failures.found:
            self._report("shrinking")
            self._failures.shrink_each(max(self._plan.seconds / 4, _LEAST_SHRINKING_SECONDS))

    def conclude(self) -> Fuzzed:
        """It starts no process, so it also works after an interruption."""
        result, explorer = self.result, self._explorer
        result.seconds = result.seconds or self._elapsed
        if explorer is not None:
            result.tallies, result.program_count = explorer.tallies, explorer.program_count
        checks_allocations = explorer is None or explorer.handles_allocation_failure
        found = [self._found(failure, checks_allocations) for failure in self._failures.found]
        result.found = sorted(found, key=lambda item: item.finding.location)
        if (feedback := self._runner.feedback) is not None and result.program_count:
            self._note_unreached(feedback)
        result.unconfirmed = self._failures.unconfirmed
        self._kept.forget_oldest(spared=len(found))
        return result

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _note_unreached(self, feedback: Feedback) -> None:
        unreached = feedback.unreached(self._snapshot)
        if own := [
            path for path in unreached if path.is_relative_to(self._project.root) and path.name != SUPPORT_HEADER
        ]:
            self.result.unreached = {path: unreached[path] for path in own if unreached[path]}
        else:
            self.result.remarks.append("Could not tell which lines of the sources ran.")

    def _scope(self) -> Scope | None:
        """Build and load the library, and see what it serves. None if nothing may run."""
        snapshot, project, result = self._snapshot, self._project, self.result
        result.errors = list(exemption_faults(snapshot, project)) or self._sandbox.prepare(project.root / DESCRIPTOR)
        if result.errors:
            return None
        described, barred = entries(snapshot, project.root), obstacles(snapshot, project)
        allowed = tuple(entry for entry in described.functions if entry.identity not in barred)
        self._sandbox.memory_bytes = None
        survey, result.loading = self._runner.survey(structs.replace(described, functions=allowed))
        if survey is None:
            if not result.loading.load_failed:
                raise CannotEvaluate(result.loading.stop_reason or "the library could not be loaded")
            result.errors = result.loading.findings
            return None
        self._sandbox.memory_bytes = survey.resident_bytes + _GROWTH_BYTES
        scope = scope_of(described, self._plan.entries, barred | survey.unbound)
        result.left_out, result.unavailable = scope.left_out, survey.unavailable
        return scope

    def _replay(self, scope: Scope) -> None:
        for program in self._plan.replay:
            fitting = seeds.fitted(program, scope)
            if fitting is None or len(fitting.calls) < len(program.calls):
                raise CannotEvaluate(
                    "the trace has a call that cannot be audited: it is exempt, is not described so in this package, "
                    "or takes a computed value"
                )
            self._failures.confirm(fitting)
            self.result.program_count += 1

    def _search(self, scope: Scope) -> None:
        explorer = self._explorer = Explorer(scope, self._plan.seed, self._seeds(scope))
        if self._plan.has_feedback and is_compiled(self._snapshot, self._project):
            self._runner.feedback = Feedback(own_library(self._snapshot, self._project).files[0])
        threaded = [entry.identity for entry in scope.targets if entry.worker_safe]
        thread_seconds = min(len(threaded) * _THREAD_SECONDS_PER_ENTRY, self._plan.seconds * _THREADS_SHARE)
        while True:
            # On a slow machine the edges matter more than threads do.
            left = self._plan.seconds - self._elapsed - (thread_seconds if explorer.has_tried_every_edge else 0)
            if left <= 0 and explorer.program_count:
                break
            self._report("searching")
            seconds = min(left, _CHILD_SECONDS, self._timer.timeout / 4)
            for sighting in self._runner.search(explorer, scope.entries, seconds, self._failures.known):
                self._failures.examine(sighting)
        self._failures.confirm_untouched()
        self._try_threads(explorer, threaded)

    def _try_threads(self, explorer: Explorer, identities: list[str]) -> None:
        """Each run starts with another entry, since there may not be time for all."""
        examples = {identity: program for identity in identities if (program := explorer.example_of(identity))}
        waiting, unfinished = Random(self._plan.seed).sample(list(examples), len(examples)), []
        while waiting and (left := self._plan.seconds - self._elapsed) > 0:
            self._report("trying threads")
            identity, seconds = waiting[-1], max(left / len(waiting), _LEAST_THREAD_SECONDS)
            if not self._failures.try_on_threads(examples[waiting.pop()], identity, seconds):
                unfinished.append(identity)
        if names := sorted([*unfinished, *waiting]):
            self.result.remarks.append(f"Not fully tried on several threads: {some_of(names)}; --seconds allows more.")

    def _seeds(self, scope: Scope) -> list[Program]:
        snapshot, project, seconds = self._snapshot, self._project, self._plan.seconds * _SEEDING_SHARE
        recorded = seeds.recorded(snapshot, self._sandbox, project, self._timer, seconds)
        if len(recorded) < (count := seeds.case_count(snapshot, project)):
            remark = f"There was time to take seeds from only {len(recorded):,} of {counted(count, 'case')}."
            self.result.remarks.append(remark)
        return list(filter(None, (seeds.fitted(program, scope) for program in recorded)))

    def _report(self, stage: Stage) -> None:
        calls = sum(tally.calls for tally in self._explorer.tallies.values()) if self._explorer else 0
        self._tell(Status(stage, self._elapsed, calls, len(self._failures.found)))

    def _found(self, failure: Failure, checks_allocations: bool) -> Found:
        snapshot, program, entry = self._snapshot, as_it_ran(failure), failure.breaches[0].subject.entry
        finding = wording.finding_for(snapshot, program, failure.breaches, checks_allocations=checks_allocations)
        module, name = self._project.module_path(entry.module), finding.code.partition("/")[2]
        taken, style = self._group_names(entry, module), block_style(snapshot, module)
        group_name = next(
            each for each in ("fuzzed", *(f"fuzzed_{at + 2}" for at in range(len(taken)))) if each not in taken
        )
        group = test = trace = None
        try:
            group = as_test_group(program, group_name, re.sub(r"\W", "_", f"passes_the_{name}_check"), style)
            # A function can have only one suite.
            test = textwrap.indent(group, style.step) if taken else style.block(f"test {entry.name}", group)
            self._new_groups.append((entry.identity, group_name))
        except Refusal as reason:
            finding = with_help(finding, f"there is no test to paste, since {reason}")
        try:
            trace = self._kept.add(f"{entry.symbol}-{name}", program, test)
        except OSError as error:
            remark = f"Failures could not be kept in {self._kept.folder}: {describe_os_error(error)}."
            self.result.remarks += [remark] * (remark not in self.result.remarks)
        if test is not None:
            file = module.relative_to(self._project.root).as_posix()
            what = f"a group for `test {entry.name}` in {file}" if taken else f"a case for {file}"
            finding = with_help(finding, _offer(what, test, trace))
        if trace is not None:
            finding = with_help(finding, f"to try it again: aug-lsp fuzz --replay {shlex.quote(str(trace))}")
        return Found(finding, module, entry.name, group, test, trace)

    def _group_names(self, entry: FunctionEntry, module: Path) -> list[str]:
        """The groups that the function's suite has, once the tests that were offered so far are pasted."""
        written = groups_for(parsed_module(self._snapshot, module), entry.name)
        offered = (name for identity, name in self._new_groups if identity == entry.identity)
        return [*(group.title.text for group in written), *offered]


def _offer(what: str, test: str, trace: Path | None) -> str:
    """A terminal would mangle a test that is long or has control characters, so then its file is named instead."""
    is_legible = len(test) <= _LONGEST_SHOWN_TEST and re.sub(r"[\n\t]", "", test).isprintable()
    if is_legible or trace is None:
        return f"as {what}, to run with `test --audit`:\n{textwrap.indent(test, '    ')}"
    return f"{what}, to run with `test --audit`, is in {trace.with_suffix('.aug')}"
