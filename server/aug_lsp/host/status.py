"""Keeps the editor's status line, list of cases and their results up to date."""

from pathlib import Path

from aug_lsp.evaluation.results import CaseResult
from aug_lsp.host.editor import Editor
from aug_lsp.host.libraries import Status, status_of
from aug_lsp.host.live_evaluation import Live
from aug_lsp.host.workspace import Workspace


class Statuses:
    def __init__(self, editor: Editor, workspace: Workspace, live: Live) -> None:
        self._editor = editor
        self._workspace = workspace
        self._live = live
        self._told: dict[Path, Status] = {}
        self._told_cases: dict[Path, object] = {}
        self._told_results: dict[Path, list[CaseResult]] = {}

    def announce(self) -> None:
        workspace = self._workspace
        statuses = {project.root: status_of(workspace, project) for project in workspace.open_projects()}
        for root, status in statuses.items():
            if status != self._told.get(root):
                self._editor.announce_status(status)
                # Also the first time, since lenses may have been asked for before the check ended.
                self._editor.refresh_lenses()
        self._told = statuses
        # A file that was just closed may have other cases on disk.
        for path in {*self._told_cases, *workspace.documents}:
            if self._told_cases.get(path) is not (source := workspace.source(path)):
                self._editor.announce_cases(path, self._live.cases(path))
                self._told_cases[path] = source
        self._told_cases = {path: self._told_cases[path] for path in workspace.documents}
        for path in {*self._told_results, *self._live.evaluated_files}:
            if self._live.results(path) != self._told_results.get(path, []):
                self.announce_results(path)

    def announce_results(self, path: Path) -> None:
        results = self._live.results(path)
        self._editor.announce_results(path, results)
        if results:
            self._told_results[path] = results
        else:
            self._told_results.pop(path, None)
