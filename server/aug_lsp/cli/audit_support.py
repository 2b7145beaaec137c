"""The part of `aug-lsp test` and `aug-lsp run` that `--audit` adds."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage, verdict
from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import counted
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.report import Report
from aug_lsp.cli.terminal import printable
from aug_lsp.evaluation.child import Job
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.process.supervisor import Streams
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.selection import selected

_NOTICE = f"The audit repeats native calls, and so their side effects. `audit-exempt` in {SETTINGS} spares an entry."


class Audit:
    def __init__(self, snapshot: Snapshot, session: Session, homes: Mapping[Path, Package]) -> None:
        """`homes` gives the project of each file."""
        try:
            instruments()
        except Unavailable as reason:
            raise CannotRun(str(reason)) from None
        self.coverage = Coverage()
        self._homes = homes
        self._auditors = {home: Auditor(snapshot, session, home, self.coverage) for home in set(homes.values())}
        print(_NOTICE, file=sys.stderr, flush=True)

    def run(self, case: Case) -> CaseResult:
        return self._auditors[self._homes[case.location.path]].run(case)

    def run_main(self, job: Job, streams: Streams) -> CaseResult:
        return self._auditors[self._homes[job.path]].run_main(job, streams)

    def finish(self, project: Package) -> list[Diagnostic]:
        if project not in self._auditors:
            return []
        auditor = self._auditors[project]
        for subject in auditor.worker_safe_subjects():
            print(f"[threads] {printable(subject.entry.identity)}", file=sys.stderr, flush=True)
            auditor.try_on_threads(subject)
        return auditor.finish()

    def summary(self, shown: Sequence[Diagnostic]) -> str:
        audited = counted(self.coverage.called, "entry", "entries")
        return "\n".join([f"Audited {audited}, repeating calls: {verdict(shown)}.", *self.coverage.remarks()])


def audit_program(snapshot: Snapshot, session: Session, job: Job, streams: Streams) -> tuple[CaseResult, Report]:
    """Runs an application once under the audit. Returns its result, and what the audit has to add."""
    project = package_of(snapshot, job.path)
    session.prepare(job.path)
    audit = Audit(snapshot, session, {job.path: project})
    result = audit.run_main(job, streams)
    broken = list(selected(snapshot, project, audit.finish(project)))
    return result, Report(snapshot, broken, audit.summary(broken), {"audit": audit.coverage.record()})
