"""`aug-lsp test --debugger`: one case under gdb or lldb."""

import shlex
import sys
from collections.abc import Sequence
from functools import partial

from aug_lsp.base.wording import counted
from aug_lsp.cli.exit_status import CLEAN, FAILED, CannotRun
from aug_lsp.cli.report import Report, print_report
from aug_lsp.cli.terminal import printable
from aug_lsp.evaluation import events
from aug_lsp.evaluation.session import Launch, Session, case_job
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.process.commands import NotStarted
from aug_lsp.process.debugger import run_under
from aug_lsp.project.snapshot import Snapshot


def debug(snapshot: Snapshot, session: Session, cases: Sequence[Case], command: str, format_name: str) -> int:
    try:
        debugger = shlex.split(command)
    except ValueError as error:
        raise CannotRun(f"--debugger cannot be split into words: {str(error).lower()}") from None
    if not debugger:
        raise CannotRun("--debugger needs a command, such as gdb or lldb")
    if len(cases) != 1:
        advice = f"; choose one, as with --case {shlex.quote(cases[0].id)}" if cases else ""
        raise CannotRun(f"--debugger runs one case, and found {counted(len(cases), 'case')}{advice}")
    job = case_job(snapshot, cases[0])
    if errors := session.prepare(job.path):
        print_report(Report(snapshot, list(errors), "The library could not be built."), format_name)
        return FAILED
    standalone = session.standalone(job)
    print(f"Debugging {printable(job.id)}. Set breakpoints in C, then type `run`.", file=sys.stderr, flush=True)
    try:
        return run_under(debugger, partial(_run_and_tell, job.id, standalone), standalone.environment)
    except NotStarted as reason:
        raise CannotRun(f"the debugger `{debugger[0]}` {reason}") from None


def _run_and_tell(case_id: str, standalone: Launch) -> int:
    """Runs under the debugger."""
    told: list[events.Event] = []
    standalone.run(told.append)
    failures = [item for event in told if isinstance(event, Outcome) for item in event.failures]
    verdict = f"did not pass: {failures[0].message}" if failures else "passed"
    print(printable(f"{case_id} {verdict}"), file=sys.stderr, flush=True)
    return FAILED if failures else CLEAN
