"""Sends findings and messages to the editor. It remembers what it sent, so that only changes go out."""

import logging
import traceback
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.grouping import grouped
from aug_lsp.host.editor import Editor
from aug_lsp.host.workspace import Workspace

MAX_FINDINGS_PER_FILE = 500

_log = logging.getLogger(__name__)


class Feedback:
    def __init__(self, editor: Editor, workspace: Workspace) -> None:
        self._editor = editor
        self._workspace = workspace
        self._told: dict[Path, object] = {}
        self._said: set[Hashable] = set()

    def publish(self, findings: Iterable[Diagnostic], complete: bool = True) -> None:
        """Sends the findings that changed. If they are `complete`, every other file's findings are cleared."""
        workspace = self._workspace
        by_file = grouped(findings, lambda finding: finding.location.path)
        if complete:
            # An open file is told even that it is clean: clients and their tests wait for that.
            for path in filter(workspace.belongs, workspace.documents):
                by_file.setdefault(path, [])
            for path in [path for path in self._told if path not in by_file]:
                del self._told[path]
                self._editor.publish(path, ())
        # The file that was edited last comes last, so a client that has its findings has all the others too.
        ranks = {path: rank for rank, path in enumerate(workspace.documents)}
        for path in sorted(by_file, key=lambda path: ranks.get(path, -1)):
            state = self._state(path, by_file[path])
            if self._told.get(path) != state:
                self._editor.publish(path, self._capped(path, by_file[path]))
                self._told[path] = state

    def publish_again(self) -> None:
        """Have the next `publish` send even unchanged findings, because their files may have other URIs now."""
        self._told = dict.fromkeys(self._told)

    def say_once(self, severity: Severity, message: str, key: Hashable = None) -> None:
        if (key := key or message) not in self._said:
            self._said.add(key)
            self._editor.show(severity, message)

    def report_failure(self, error: Exception, doing: str = "working") -> None:
        """Reports an internal error. It tends to recur with each keystroke, so each code line is reported once."""
        frames = traceback.extract_tb(error.__traceback__)
        key: Hashable = (type(error).__name__, *((frame.filename, frame.lineno) for frame in frames[-1:]))
        if key not in self._said:
            _log.error("internal error while %s", doing, exc_info=error)
        text = f"aug-lsp had an internal error while {doing}: {type(error).__name__}: {error}. Its log has the details."
        self.say_once(Severity.ERROR, text, key)

    def _state(self, path: Path, findings: list[Diagnostic]) -> object:
        """Everything that a file's published findings depend on. That includes texts, which decide line numbers."""
        workspace = self._workspace
        paths = {path, *(note.location.path for finding in findings for note in finding.related)}
        document = workspace.documents.get(path)
        return findings, {each: workspace.source(each) for each in paths}, document, document and document.version

    def _capped(self, path: Path, findings: list[Diagnostic]) -> Sequence[Diagnostic]:
        findings = list(dict.fromkeys(findings))
        if len(findings) <= MAX_FINDINGS_PER_FILE:
            return findings
        message = (
            f"{path.name} has {len(findings):,} findings. The editor shows {MAX_FINDINGS_PER_FILE} for a file, "
            "errors first; `aug-lsp --check` lists them all."
        )
        self.say_once(Severity.INFO, message, key=("capped", path))
        ranks = list(Severity)
        return sorted(findings, key=lambda finding: ranks.index(finding.severity))[:MAX_FINDINGS_PER_FILE]
