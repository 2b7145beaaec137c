"""Jobs that run code under a recorder."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.text import Source
from aug_lsp.contract.entries import Entries, FunctionEntry, View
from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.session import case_job, code_job
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.cases import Case, Example
from aug_lsp.interpreter.testing.runner import run_case, run_script
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.batch import Given
from aug_lsp.replay.record.instrument import Instrumentation
from aug_lsp.replay.record.journal import Uncaught
from aug_lsp.replay.record.recorder import Recorder
from aug_lsp.syntax.examples import ExampleLine
from aug_lsp.syntax.parser import parse
from aug_lsp.tracing.results import Loaded


class Locals(Struct, frozen=True):
    wanted: Collection[str] = ()
    """The locals that transforms will ask for."""
    given: Mapping[str, Given] = {}
    """Initial values that replace those in the code."""


def trace_job(snapshot: Snapshot, case: Case, chosen: Locals | None = None) -> Job:
    return structs.replace(case_job(snapshot, case), work=partial(_record_case, chosen or Locals()))


def code_trace_job(path: Path, code: Source, chosen: Locals) -> Job:
    return structs.replace(code_job(path, code), work=partial(_record_code, code, chosen))


def _record_case(chosen: Locals, child: Child) -> Outcome:
    case = child.case()
    lines = case.lines if isinstance(case, Example) else ()
    return _record(
        child, partial(run_case, child.machine, case), lines[-1].code.start if lines else None, chosen, lines
    )


def _record_code(code: Source, chosen: Locals, child: Child) -> Outcome:
    parsed = parse(code)
    items = parsed.items

    def run() -> Outcome:
        """Unlike `eval`, this shows no value, since showing a resource makes calls of its own."""
        return run_script(child.machine, Origin(child.snapshot, child.job.path, parsed))

    return _record(child, run, items[-1].start if items else 0, chosen)


def _record(
    child: Child,
    run: Callable[[], Outcome],
    last_statement: int | None,
    chosen: Locals,
    lines: Sequence[ExampleLine] = (),
) -> Outcome:
    machine = child.machine

    def describe(entry: FunctionEntry) -> Entries:
        child.send([Loaded(child.library(machine.natives.packages[id(entry)]).code.link_inputs)])
        return describe_entry(child, entry)

    recorder = Recorder(child.send, describe)
    child.watchers = [recorder]
    instrumentation = Instrumentation(machine, recorder, last_statement, chosen.wanted, chosen.given)
    outcome = run()
    for failure in outcome.failures:
        if failure.kind == "error":
            recorder.note(Uncaught(failure.message))
        elif line := next((line for line in lines if line.expected in failure.trace), None):
            instrumentation.blame_line(line.code)
    if all(failure.kind in ("assertion", "no-assertion", "example") for failure in outcome.failures):
        instrumentation.finish()
    recorder.flush()
    return outcome


def describe_entry(child: Child, entry: FunctionEntry) -> Entries:
    """An entry that the child's interpreter has bound, with its package's resources, as a program carries them."""
    package = child.machine.natives.packages[id(entry)]
    described = Entries(entries(child.snapshot, package.root).resources, (entry,))
    return described if package == package_of(child.snapshot, child.job.path) else _qualified(described, package)


def _qualified(described: Entries, package: Package) -> Entries:
    """Prefix a dependency's modules with its folder's name, since most packages have a module `api`."""
    prefix = "in_" + re.sub(r"\W+", "_", "_".join(package.root.parts[-2:]), flags=re.ASCII) + "/"

    def moved(view: View) -> View:
        return structs.replace(view, resource=view.resource and prefix + view.resource)

    return Entries(
        tuple(structs.replace(entry, module=prefix + entry.module) for entry in described.resources),
        tuple(
            structs.replace(
                entry, module=prefix + entry.module, params=tuple(map(moved, entry.params)), result=moved(entry.result)
            )
            for entry in described.functions
        ),
    )
