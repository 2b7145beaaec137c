"""What the host can tell the editor, whatever the protocol."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.host.libraries import Status
from aug_lsp.interpreter.testing.cases import Case


class Task(Protocol):
    """The progress report of one piece of work."""

    def report(self, text: str) -> None: ...

    def end(self) -> None: ...


class Editor(Protocol):
    @property
    def can_refresh_hints(self) -> bool: ...

    def publish(self, path: Path, findings: Sequence[Diagnostic]) -> None:
        """Replaces a file's findings."""

    def show(self, severity: Severity, message: str) -> None: ...

    def begin_task(self, title: str, cancel: Callable[[], None] | None = None) -> Task:
        """Shows that work is under way. With `cancel` the user can stop it, which calls that."""

    def refresh_hints(self) -> None:
        """Asks the editor to fetch inlay hints again, as they can change without an edit."""

    def refresh_lenses(self) -> None: ...

    def refresh_tokens(self) -> None:
        """Asks the editor to fetch semantic tokens again, as one file's marks depend on other files."""

    def withdraw_verdicts(self, project: Path) -> None:
        """Says that the answers of a project's audits and fuzzing no longer hold."""

    def announce_status(self, status: Status) -> None: ...

    def announce_cases(self, path: Path, cases: Sequence[Case]) -> None: ...

    def announce_results(self, path: Path, results: Sequence[CaseResult]) -> None:
        """Replaces a file's results. Whatever was said of its other cases no longer holds."""
