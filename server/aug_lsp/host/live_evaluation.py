"""What evaluation last showed for each file, and what has to run next. A result lasts until its inputs change."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, CaseResult, Consent, Value
from aug_lsp.host.builds import Builds
from aug_lsp.host.editor import Editor
from aug_lsp.host.evaluation_inputs import evaluation_inputs, request_for
from aug_lsp.host.file_results import FileResults
from aug_lsp.host.moving_findings import off_saved_code
from aug_lsp.host.published_findings import Feedback
from aug_lsp.host.runner import Outcome, Runner
from aug_lsp.host.skipped_cases import Obstacle, is_obstacle, obstacles
from aug_lsp.host.workspace import Workspace
from aug_lsp.interpreter.testing.cases import Case, cases_in
from aug_lsp.project.packages import Package, package_of

# Hints wait this long for their values, so that they do not flicker. After that, values are shown as they come,
# and those from before the change are marked as outdated.
_PATIENCE_SECONDS = 2.0
# A client that cannot be told to ask again sees only what this answer holds.
_PATIENCE_WITHOUT_REFRESH_SECONDS = 8.0


class Live:
    def __init__(
        self, editor: Editor, workspace: Workspace, runner: Runner, feedback: Feedback, builds: Builds
    ) -> None:
        self.revision = 0
        """Grows when there are new results to tell of, or the next evaluation may start."""
        self.checked: Sequence[Diagnostic] = ()
        """What checking last found."""
        self._editor = editor
        self._workspace = workspace
        self._runner = runner
        self._feedback = feedback
        self._builds = builds
        self._files: dict[Path, FileResults] = {}
        self._unasked: tuple[FileResults, Outcome] | None = None
        self._asked_for = 0
        self._waiters: list[tuple[Path, float, Future[None]]] = []
        self._hints_are_stale = False

    def cases(self, path: Path) -> tuple[Case, ...]:
        """The cases of a file that the editor may run. An installed package has none."""
        snapshot = self._workspace.snapshot
        return cases_in(snapshot, path) if path.suffix == ".aug" and package_of(snapshot, path).is_editable else ()

    @property
    def evaluated_files(self) -> list[Path]:
        return list(self._files)

    def results(self, path: Path) -> list[CaseResult]:
        return list(self._state(path).results.values()) if path in self._files else []

    def values(self, path: Path) -> list[Value]:
        return self._state(path).values() if path in self._files else []

    def hinted_values(self, path: Path) -> list[tuple[Value, bool]]:
        """The values for inlay hints, and whether each is outdated. Cases that have yet to run keep their old ones."""
        return self._state(path).shown() if path in self._files else []

    def held_back(self, place: Location) -> list[Consent]:
        """The consents that the cases with a finding at this place need in order to run."""
        here = (each for each in self.results(place.path) if any(f.location.touches(place) for f in each.findings))
        return list(dict.fromkeys(consent for result in here for consent in result.consents))

    def obstacles(self, path: Path) -> list[Obstacle]:
        root = package_of(self._workspace.snapshot, path).root
        found = (finding for result in self.results(path) for finding in result.findings)
        return list(obstacles(found, [each for each in self.checked if each.location.path.is_relative_to(root)]))

    def findings(self) -> Iterator[Diagnostic]:
        """The findings of evaluation. Why a case could not run is reported once, and for each requested run."""
        for path in list(self._files):
            results, asked_for = self.results(path), self._state(path).asked_for
            found = dict.fromkeys(finding for result in results for finding in result.findings)
            yield from (off_saved_code(self._workspace, each) for each in found if not is_obstacle(each))
            if any(map(is_obstacle, found)):
                wanted = {finding.location for each in results if each.id in asked_for for finding in each.findings}
                yield from (at.finding for at in self.obstacles(path) if at.is_news or at.finding.location in wanted)

    def run(self, path: Path, case_id: str | None = None, code: str | None = None) -> Outcome:
        """Runs cases or code at the user's request. Live evaluation pauses until that is done."""
        request = request_for(self._workspace, path, case_id, code)
        record = partial(self._record_asked, self._state(path)) if code is None else lambda _: None
        self._cancel_unasked()
        self._asked_for += 1
        outcome = self._runner.start(request, record)
        outcome.add_done_callback(self._finish_asked)
        return outcome

    def arrival(self, path: Path) -> Future[None] | None:
        """A future that completes when the file's values are worth showing. None if there is no need to wait."""
        if not self._is_due(path) or self._state(path).is_worth_showing:
            return None
        waiter: Future[None] = Future()
        self._waiters.append((path, self._state(path).deadline, waiter))
        return waiter

    @property
    def next_deadline(self) -> float:
        markings = (state.next_marking for state in self._files.values())
        return min((*(deadline for _, deadline, _ in self._waiters), *markings), default=math.inf)

    def mark_outdated(self) -> None:
        """Has the editor fetch its hints again once old values have stood in for too long."""
        if overdue := [state for state in self._files.values() if state.next_marking <= time.monotonic()]:
            for state in overdue:
                state.note_marking()
            self._refresh_hints()

    def release_waiters(self) -> None:
        for entry in list(self._waiters):
            path, deadline, waiter = entry
            state = self._files.get(path)
            if time.monotonic() >= deadline or state is None or state.is_worth_showing:
                self._waiters.remove(entry)
                if not waiter.cancelled():
                    waiter.set_result(None)

    def drop_stale(self) -> None:
        for path in list(self._files):
            if not self._state(path).results and not self._is_live(path) and not self._asked_for:
                self.close(path)
        self.release_waiters()

    def keep_only(self, projects: set[Package]) -> None:
        for path in list(self._files):
            if not self._asked_for and package_of(self._workspace.snapshot, path) not in projects:
                self.close(path)

    def start_next(self) -> None:
        """Starts live evaluation of the most recently edited file that needs it, and cancels any other file's."""
        if self._asked_for:
            return
        path = next(filter(self._can_start, reversed(self._workspace.documents)), None)
        if path is None:
            if self._hints_are_stale:
                self._refresh_hints()
            return
        state = self._state(path)
        if self._unasked is None or self._unasked[0] is not state:
            self._cancel_unasked()
            outcome = self._runner.start(request_for(self._workspace, path), partial(self._record, state))
            self._unasked = state, outcome
            outcome.add_done_callback(partial(self._finish_unasked, state))

    def _is_live(self, path: Path) -> bool:
        workspace = self._workspace
        return workspace.preferences.live_evaluation and path in workspace.documents and bool(self.cases(path))

    def _is_due(self, path: Path) -> bool:
        return self._is_live(path) and not self._state(path).is_complete

    def _can_start(self, path: Path) -> bool:
        build = self._builds.current(package_of(self._workspace.snapshot, path)) if self._is_due(path) else None
        return self._is_due(path) and not (build and build.is_running)

    def _state(self, path: Path) -> FileResults:
        workspace = self._workspace
        project = package_of(workspace.snapshot, path)
        given = workspace.consent(project.root)
        build, is_on = self._builds.current(project), workspace.preferences.live_evaluation
        inputs = evaluation_inputs(workspace.snapshot, project, given), is_on, build, build and build.is_running
        old = self._files.get(path)
        if old is not None and old.inputs == inputs:
            return old
        self.close(path)
        patience = _PATIENCE_SECONDS if self._editor.can_refresh_hints else _PATIENCE_WITHOUT_REFRESH_SECONDS
        state = self._files[path] = FileResults(inputs, self._workspace.source(path), patience)
        if build is not None and build.failure is not None:
            # The last library that did build would give values for code that is no longer there.
            state.is_complete = self._hints_are_stale = True
        elif old is not None and self._editor.can_refresh_hints and self._is_live(path):
            state.inherit(old)
        return state

    def close(self, path: Path) -> None:
        """Forgets a file's results, and stops its live evaluation."""
        if (state := self._files.pop(path, None)) is None:
            return
        self._hints_are_stale |= bool(state.results)
        if self._unasked is not None and self._unasked[0] is state:
            self._cancel_unasked()

    def _cancel_unasked(self) -> None:
        if self._unasked is not None:
            self._unasked[1].cancel()
            self._unasked = None

    def _record(self, state: FileResults, result: CaseResult) -> None:
        state.results[result.id] = result
        self._hints_are_stale = True
        self.revision += 1
        self.release_waiters()
        if time.monotonic() >= state.deadline:
            self._refresh_hints()

    def _record_asked(self, state: FileResults, result: CaseResult) -> None:
        state.asked_for.add(result.id)
        self._record(state, result)

    def _finish_asked(self, _: Outcome) -> None:
        self._asked_for -= 1
        self.revision += 1

    def _finish_unasked(self, state: FileResults, outcome: Outcome) -> None:
        if outcome.cancelled():
            return
        self._unasked, state.is_complete = None, True
        self.revision += 1
        self.release_waiters()
        self._refresh_hints()
        error = outcome.exception()
        if isinstance(error, CannotEvaluate):
            self._feedback.say_once(Severity.INFO, f"Live values are unavailable: {error}.")
        elif isinstance(error, Exception) and not isinstance(error, Cancelled):
            self._feedback.report_failure(error, "evaluating")

    def _refresh_hints(self) -> None:
        self._hints_are_stale = False
        self._editor.refresh_hints()
