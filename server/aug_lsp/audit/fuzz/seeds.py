"""Records the calls of a package's cases and examples, and fits programs from elsewhere to what is fuzzed now."""

from collections.abc import Iterable, Iterator
from functools import partial

from msgspec import structs

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.drafts import Draft, shares_a_changed_handle
from aug_lsp.audit.fuzz.scope import Scope, exempt_symbols
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.evaluation.child import Child
from aug_lsp.evaluation.session import Session, case_job, run_case
from aug_lsp.ffi import watching
from aug_lsp.interpreter.runtime.exceptions import Unsupported
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.cases import Case, cases_in
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.program import Call, Program
from aug_lsp.replay.record.calls import CallRecorder
from aug_lsp.tracing.recording import describe_entry
from aug_lsp.tracing.results import recorded_trace, send_to

_MOST_CALLS_PER_CASE = 60


def cases_of(snapshot: Snapshot, project: Package) -> list[Case]:
    return [case for path in source_tree(snapshot, project).modules for case in cases_in(snapshot, path)]


def recorded(
    snapshot: Snapshot, session: Session, project: Package, cases: Iterable[Case], timer: CallTimer
) -> Iterator[Program]:
    """The first calls of each case. A case is stopped when it is about to call an exempt entry."""
    work = partial(_record, exempt_symbols(snapshot, project), timer)
    for case in cases:
        yield recorded_trace(session.run(structs.replace(case_job(snapshot, case), work=work))).program


def fitted(program: Program, scope: Scope) -> Program | None:
    """The program without the calls that may not be made now. None if no call is left."""
    functions, constants, fitting = scope.functions, program.constants, scope.fitting(program)

    def is_allowed(call: Call) -> bool:
        if call.function not in fitting:
            return False
        given = zip(functions[call.function].params, call.args, strict=True)
        return all(values.admits(param, constants[value]) for param, value in given if value in constants)

    draft = Draft(scope.entries, functions)
    draft.copy((step for step in program.steps if not isinstance(step, Call) or is_allowed(step)), {})
    result = draft.finish()
    return result if draft.call_count and not shares_a_changed_handle(result) else None


class _Gatekeeper(watching.Watcher):
    def __init__(self, exempt: frozenset[str]) -> None:
        self._exempt = exempt
        self._count = 0

    def before(self, call: watching.Call) -> None:
        self._count += 1
        if call.entry.symbol in self._exempt or self._count > _MOST_CALLS_PER_CASE:
            raise Unsupported("no more of this case is recorded")


def _record(exempt: frozenset[str], timer: CallTimer, child: Child) -> Outcome:
    child.watchers = [_Gatekeeper(exempt), CallRecorder(send_to(child), partial(describe_entry, child))]
    timer.start(calls=2)
    return run_case(child)
