"""Records the calls of a package's cases and examples, and fits programs from elsewhere to what is fuzzed now."""

import time
from functools import partial
from itertools import pairwise

from msgspec import structs

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.drafts import Draft, shares_a_changed_handle
from aug_lsp.audit.fuzz.scope import Scope, exempt_symbols
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.evaluation.child import Child
from aug_lsp.evaluation.session import Session, case_job
from aug_lsp.ffi import watching
from aug_lsp.ffi.calls import c_shape
from aug_lsp.interpreter.runtime.exceptions import Unsupported
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.cases import cases_in
from aug_lsp.interpreter.testing.runner import run_case
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.program import Call, Program, Unrecorded
from aug_lsp.replay.record.calls import CallRecorder
from aug_lsp.tracing.recording import describe_entry
from aug_lsp.tracing.results import recorded_trace

_MOST_CALLS_PER_CASE = 60
_NEXT_CASE = Unrecorded("the next case")


def case_count(snapshot: Snapshot, project: Package) -> int:
    return sum(len(cases_in(snapshot, path)) for path in source_tree(snapshot, project).modules)


def recorded(snapshot: Snapshot, session: Session, project: Package, timer: CallTimer, seconds: float) -> list[Program]:
    """The first calls of each case, for as many cases as there is time for. A case ends before any exempt call.

    The cases of a module share a process, since starting one takes longer than most cases do.
    """
    exempt, end = exempt_symbols(snapshot, project), time.monotonic() + seconds
    programs: list[Program] = []
    for path in source_tree(snapshot, project).modules:
        cases, done = cases_in(snapshot, path), 0
        while done < len(cases) and (not programs or time.monotonic() < end):
            work = partial(_record, done, exempt, timer, min(end - time.monotonic(), timer.timeout / 2))
            whole = recorded_trace(session.run(structs.replace(case_job(snapshot, cases[done]), work=work))).program
            starts = [at for at, step in enumerate(whole.steps) if step == _NEXT_CASE] or [0]
            programs += (Program(whole.entries, whole.steps[a:b]) for a, b in pairwise([*starts, len(whole.steps)]))
            done += len(starts)
    return programs


def fitted(program: Program, scope: Scope) -> Program | None:
    """The program without the calls that may not be made now. None if no call is left."""
    functions, constants, carried = scope.functions, program.constants, program.functions

    def is_allowed(call: Call) -> bool:
        entry = functions.get(call.function)
        if entry is None or c_shape(entry, scope.entries) != c_shape(carried[call.function], program.entries):
            return False
        given = zip(entry.params, call.args, strict=True)
        return all(values.admits(param, constants[value]) for param, value in given if value in constants)

    draft = Draft(scope.entries, functions)
    draft.copy((step for step in program.steps if not isinstance(step, Call) or is_allowed(step)), {})
    result = draft.finish()
    return result if draft.call_count and not shares_a_changed_handle(result) else None


class _Gatekeeper(watching.Watcher):
    def __init__(self, exempt: frozenset[str]) -> None:
        self._exempt = exempt
        self.calls_left = 0

    def before(self, call: watching.Call) -> None:
        self.calls_left -= 1
        if call.entry.symbol in self._exempt or self.calls_left < 0:
            raise Unsupported("no more of this case is recorded")


def _record(first: int, exempt: frozenset[str], timer: CallTimer, seconds: float, child: Child) -> Outcome:
    gatekeeper, recorder = _Gatekeeper(exempt), CallRecorder(child.send, partial(describe_entry, child))
    child.watchers, end = [gatekeeper, recorder], time.monotonic() + seconds
    for case in cases_in(child.snapshot, child.job.path)[first:]:
        recorder.take(_NEXT_CASE)
        recorder.flush()
        gatekeeper.calls_left = _MOST_CALLS_PER_CASE
        timer.start(calls=2)
        run_case(child.machine, case)
        if time.monotonic() > end:
            break
    return Outcome()
