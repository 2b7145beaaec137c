"""One editor's session: after each change it checks, tells the editor, and then evaluates."""

import gc
import time
from collections.abc import Hashable, Iterable
from functools import partial
from pathlib import Path

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.host.audits import Audits
from aug_lsp.host.builds import Builds
from aug_lsp.host.compiler_duplicates import without_compiler_findings
from aug_lsp.host.echoes import with_echoes
from aug_lsp.host.editor import Editor, Task
from aug_lsp.host.live_evaluation import Live
from aug_lsp.host.published_findings import Feedback
from aug_lsp.host.runner import Runner
from aug_lsp.host.scheduler import Scheduler
from aug_lsp.host.status import Statuses
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.packages import Package
from aug_lsp.rules.check import check_past_faults

_PROGRESS_AFTER_SECONDS = 0.4
_PROGRESS_EVERY_SECONDS = 0.1


class Session:
    def __init__(self, editor: Editor, workspace: Workspace) -> None:
        self.workspace = workspace
        self.feedback = Feedback(editor, workspace)
        self.scheduler = Scheduler(self.feedback.report_failure)
        self.runner = Runner(self.scheduler)
        self.builds = Builds(editor, workspace, self.scheduler, self.feedback)
        self.live = Live(editor, workspace, self.runner, self.feedback, self.builds)
        self.audits = Audits(editor, workspace, self.scheduler)
        self.statuses = Statuses(editor, workspace, self.live)
        self.is_active = False
        """Whether the editor is ready to hear of findings, and still wants to."""
        self._editor = editor
        self._handled: tuple[int, int] | None = None
        self._has_loaded = False
        self._next_progress: float | None = None
        self._progress: Task | None = None
        self._checking: Package | None = None
        self._in_memory: set[Package] = set()
        workspace.snapshot.before_computing = self._before_computing

    @property
    def is_checking(self) -> bool:
        return self.is_active and self._handled != self._revisions

    def seconds_until_due(self) -> float | None:
        if not self.is_active:
            return None
        if self.is_checking:
            return 0
        return min(self.workspace.next_poll, self.live.next_deadline) - time.monotonic()

    def work(self) -> None:
        self.live.release_waiters()
        self.live.mark_outdated()
        if time.monotonic() >= self.workspace.next_poll:
            self.workspace.poll()
        revisions = self._revisions
        if self._handled == revisions:
            return
        try:
            self.workspace.snapshot.begin_round()
            self.builds.update()
            self.live.drop_stale()
            with self.workspace.snapshot.freeing_afterwards():
                self._check()
            self.live.start_next()
            self.statuses.announce()
            self._forget_closed_projects()
            # Also the first time, since files may have changed after tokens were asked for and before the check ended.
            if self._handled is None or self._handled[0] != revisions[0]:
                self._editor.refresh_tokens()
        except Exception as error:
            self._end_progress()
            self.feedback.report_failure(error)
        self._handled = revisions

    def close(self) -> None:
        """Ends every process that the session started. May be called from any thread."""
        self.builds.close()
        self.audits.close()
        self.runner.close()

    @property
    def _revisions(self) -> tuple[int, int]:
        return self.workspace.revision, self.live.revision

    def _check(self) -> None:
        self._next_progress = self._next_progress or time.monotonic() + _PROGRESS_AFTER_SECONDS
        findings: list[Diagnostic] = []
        opened = self.workspace.open_projects()
        for package in self.workspace.projects():
            findings += self._findings_in(package)
            # Publish the open files' findings now, since searching a large workspace takes a while.
            if not self._has_loaded and opened and package == opened[-1]:
                self._publish(findings, complete=False)
        current = set(self.workspace.projects())
        self.builds.keep_only(current)
        self.live.keep_only(current)
        self.audits.drop_stale(current)
        self._publish(findings)
        self._end_progress()
        if not self._has_loaded:
            self._has_loaded = True
            # Most objects that exist now are permanent. Freezing them keeps later collections short.
            gc.freeze()

    def _forget_closed_projects(self) -> None:
        current = set(self.workspace.projects())
        if not self._in_memory <= current:
            self.workspace.snapshot.forget_unused()
            self._in_memory = current
            # Some results hold cycles, and the collector would reach those late, or never if they were frozen.
            gc.unfreeze()
            gc.collect()
            gc.freeze()

    def _findings_in(self, package: Package) -> Iterable[Diagnostic]:
        self._checking = package
        self._in_memory.add(package)
        report = partial(self.feedback.report_failure, doing=f"checking {package.only or package.root}")
        try:
            return check_past_faults(self.workspace.snapshot, package, report)
        except Exception as error:
            report(error)
            return ()

    def _publish(self, checked: list[Diagnostic], complete: bool = True) -> None:
        checkpoint()
        self.live.checked = checked
        ran = [*self.live.findings(), *(finding for finding, _ in self.audits.broken())]
        findings = [*checked, *self.builds.findings(), *with_echoes(self.workspace, ran)]
        if self.workspace.preferences.hide_compiler_findings:
            findings = without_compiler_findings(self.workspace, findings)
        self.feedback.publish(findings, complete)

    def _before_computing(self, _: str, arguments: tuple[Hashable, ...]) -> None:
        if self._next_progress is not None and (now := time.monotonic()) > self._next_progress:
            self._next_progress = now + _PROGRESS_EVERY_SECONDS
            self._progress = self._progress or self._editor.begin_task("Checking")
            self._progress.report(self._activity(arguments))

    def _end_progress(self) -> None:
        if self._progress is not None:
            self._progress.end()
        self._next_progress = self._progress = self._checking = None

    def _activity(self, arguments: tuple[Hashable, ...]) -> str:
        if self._checking is None:
            return "looking for projects"
        files = (f": {each.name}" for each in arguments if isinstance(each, Path) and each.suffix)
        return self._checking.root.name + next(files, "")
