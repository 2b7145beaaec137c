"""The part of `aug-lsp test` that `--audit` adds."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage
from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import counted
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import printable
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot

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

    def finish(self, project: Package) -> list[Diagnostic]:
        if project not in self._auditors:
            return []
        auditor = self._auditors[project]
        for subject in auditor.worker_safe_subjects():
            print(f"[threads] {printable(subject.entry.identity)}", file=sys.stderr, flush=True)
            auditor.try_on_threads(subject)
        return auditor.finish()

    def summary(self, shown: Sequence[Diagnostic]) -> str:
        broken = sum(finding.family == "promise" for finding in shown)
        verdict = counted(broken, "broken promise") if broken else "no broken promise"
        audited = counted(self.coverage.called, "entry", "entries")
        return "\n".join([f"Audited {audited}, repeating calls: found {verdict}.", *self.coverage.remarks()])
