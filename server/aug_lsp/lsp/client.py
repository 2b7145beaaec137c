"""The notifications and requests that the server sends to the client."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lsprotocol import types

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.host.libraries import Status
from aug_lsp.host.workspace import Workspace
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.lsp import extensions
from aug_lsp.lsp.capabilities import Capabilities
from aug_lsp.lsp.connection import Connection, Json
from aug_lsp.lsp.places import Places
from aug_lsp.lsp.tasks import Report, Tasks, without_links

# LSP numbers the severities of diagnostics and the types of messages alike.
_LEVELS = {Severity.ERROR: 1, Severity.WARNING: 2, Severity.INFO: 3}


class Client:
    """The host's `Editor`, over LSP."""

    def __init__(self, connection: Connection, workspace: Workspace) -> None:
        self.capabilities = Capabilities()
        self.places = Places(workspace)
        self.tasks = Tasks(connection)
        self._connection = connection
        self._workspace = workspace
        self._published: dict[Path, str] = {}
        self._cases: dict[Path, list[Json]] = {}

    def publish(self, path: Path, findings: Sequence[Diagnostic]) -> None:
        uri, document = self.places.uri(path), self._workspace.documents.get(path)
        converted = [self.diagnostic(finding) for finding in findings]
        earlier = self._published.pop(path, uri)
        # After a link was retargeted, the earlier URI may already show another file's findings.
        if earlier != uri and earlier not in self._published.values():
            self._connection.tell(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, types.PublishDiagnosticsParams(earlier, []))
        if findings:
            self._published[path] = uri
        params = types.PublishDiagnosticsParams(uri, converted, document.version if document else None)
        self._connection.tell(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def diagnostic(self, finding: Diagnostic) -> types.Diagnostic:
        lines = [finding.message, *([finding.help] if finding.help else [])]
        related = None
        if self.capabilities.has("textDocument.publishDiagnostics.relatedInformation"):
            related = [
                types.DiagnosticRelatedInformation(self.places.location(note.location), note.message)
                for note in finding.related
            ]
        else:
            for note in finding.related:
                line = self.places.position(note.location.path, note.location.start).line + 1
                lines.append(f"{note.location.path.name}:{line}: {note.message}")
        return types.Diagnostic(
            self.places.range(finding.location),
            "\n".join(lines),
            types.DiagnosticSeverity(_LEVELS[finding.severity]),
            code=finding.code,
            source="aug-lsp",
            related_information=related or None,
        )

    def show(self, severity: Severity, message: str) -> None:
        params = types.ShowMessageParams(types.MessageType(_LEVELS[severity]), without_links(message))
        self._connection.tell(types.WINDOW_SHOW_MESSAGE, params)

    def ask_user(self, question: str, choices: Sequence[str]) -> Future[Any]:
        """Shows a question with buttons. The answer is the chosen item as JSON, or None."""
        items = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(types.MessageType.Warning, without_links(question), items)
        return self._connection.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params)

    def begin_task(self, title: str, cancel: Callable[[], None] | None = None) -> Report:
        return self.tasks.begin(title, cancel, is_shown=self.capabilities.has("window.workDoneProgress"))

    @property
    def can_refresh_hints(self) -> bool:
        return self.capabilities.has("workspace.inlayHint.refreshSupport")

    def refresh_hints(self) -> None:
        if self.can_refresh_hints:
            self._connection.ask(types.WORKSPACE_INLAY_HINT_REFRESH)

    def refresh_tokens(self) -> None:
        if self.capabilities.has("workspace.semanticTokens.refreshSupport"):
            self._connection.ask(types.WORKSPACE_SEMANTIC_TOKENS_REFRESH)

    def refresh_lenses(self) -> None:
        if self.capabilities.has("workspace.codeLens.refreshSupport"):
            self._connection.ask(types.WORKSPACE_CODE_LENS_REFRESH)

    def withdraw_verdicts(self, project: Path) -> None:
        if self.capabilities.has("experimental.augLsp"):
            self._connection.tell("augLsp/verdictsOutdated", {"project": self.places.uris.spell(project)})

    def announce_status(self, status: Status) -> None:
        if self.capabilities.has("experimental.augLsp"):
            self._connection.tell("augLsp/statusChanged", extensions.status(self.places, status))

    def announce_cases(self, path: Path, cases: Sequence[Case]) -> None:
        if self.capabilities.has("experimental.augLsp"):
            listed = extensions.cases(self.places, self._workspace, cases)
            if listed != self._cases.get(path, []):
                self._cases[path] = listed
                self._connection.tell("augLsp/casesChanged", {"uri": self.places.uri(path), "cases": listed})

    def announce_results(self, path: Path, results: Sequence[CaseResult]) -> None:
        if self.capabilities.has("experimental.augLsp"):
            listed = extensions.case_results(self.places, self._workspace, path, results)
            self._connection.tell("augLsp/resultsChanged", {"uri": self.places.uri(path), "results": listed})
