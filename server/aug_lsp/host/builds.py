"""Builds each project's library again when its native code is saved, if the user has agreed to that."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.build.errors import BuildFailed, CannotBuild
from aug_lsp.build.progress import Progress
from aug_lsp.build.recipe import Recipe, recipe_for, recipe_place
from aug_lsp.evaluation.results import Cancelled
from aug_lsp.host.editor import Editor, Task
from aug_lsp.host.file_versions import Versions, file_version
from aug_lsp.host.libraries import build_offer
from aug_lsp.host.moving_findings import MovingFindings
from aug_lsp.host.published_findings import Feedback
from aug_lsp.host.scheduler import Scheduler
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.headers import header_files
from aug_lsp.project.native_code import all_code_files, code_files
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, exists
from aug_lsp.rules.build.failures import COMMAND, COMPILE
from aug_lsp.rules.selection import selected

_CLOSING_SECONDS = 2.0


class _Inputs(Struct, frozen=True):
    recipe: Recipe | str
    """Or why the settings give none."""
    files: Versions


class Build:
    """One attempt. It stands until its inputs change."""

    def __init__(self, inputs: _Inputs, results: tuple[Path, ...]) -> None:
        self.inputs = inputs
        self.results = results
        """The libraries that it must make."""
        self.is_running = True
        self.failure: str | None = None
        """Why there is no library to run, as a lower-case sentence."""
        self.errors: MovingFindings | None = None
        self.files_at_end = inputs.files
        """The files as a command left them. It may generate sources, and building again for those would never end."""
        self.saved: set[Path] = set()
        """The files that the user has saved, whose changes are therefore not the command's."""
        self.cancelled = threading.Event()
        self.waiters: list[Future[None]] = []

    @property
    def is_running_command(self) -> bool:
        return self.is_running and isinstance(self.inputs.recipe, Recipe) and self.inputs.recipe.command is not None

    def is_for(self, files: Versions) -> bool:
        """Whether these are the files that it began with, apart from what it wrote itself."""
        return all(
            files.get(path) == (self.inputs.files if path in self.saved else self.files_at_end).get(path)
            for path in {*files, *self.inputs.files, *self.files_at_end}
        )


class Builds:
    def __init__(self, editor: Editor, workspace: Workspace, scheduler: Scheduler, feedback: Feedback) -> None:
        self._editor = editor
        self._workspace = workspace
        self._scheduler = scheduler
        self._feedback = feedback
        self._builds: dict[Package, Build] = {}
        self._threads: dict[Build, threading.Thread] = {}

    def update(self) -> None:
        """Starts the builds that are due: those of open projects, and of any that was built before."""
        for project in dict.fromkeys([*self._workspace.open_projects(), *self._builds]):
            self.current(project)

    def current(self, project: Package) -> Build | None:
        """The build for the files as they are saved now, which this may start. None without consent to build."""
        snapshot, old = self._workspace.snapshot, self._builds.get(project)
        offer = build_offer(snapshot, project)
        if offer is None or not offer.is_covered_by(self._workspace.consent(project.root)):
            self.forget(project)
            return None
        inputs = _inputs(snapshot, project)
        if old is not None and self._still_stands(old, inputs):
            return old
        self.forget(project)
        build = self._builds[project] = Build(inputs, offer.files)
        task = self._editor.begin_task(f"Building {project.root.name}", build.cancelled.set)
        thread = threading.Thread(target=self._perform, args=(project, build, task), name="build", daemon=True)
        self._threads[build] = thread
        thread.start()
        return build

    def forget(self, project: Package) -> None:
        """Stops a project's build or drops its outcome, so that `current` starts another."""
        if (build := self._builds.pop(project, None)) is not None:
            build.cancelled.set()

    def keep_only(self, projects: set[Package]) -> None:
        for project in self._builds.keys() - projects:
            self.forget(project)

    def note_save(self, path: Path) -> None:
        """The editor's word of a save may come before, during or after the build that it causes."""
        for build in self._builds.values():
            build.saved.add(path)

    def findings(self) -> Iterator[Diagnostic]:
        for project, build in self._builds.items():
            if build.errors is not None:
                yield from selected(self._workspace.snapshot, project, build.errors.now())

    def close(self) -> None:
        """Ends the compilers and commands that still run. May be called from any thread."""
        for build, thread in list(self._threads.items()):
            build.cancelled.set()
            thread.join(_CLOSING_SECONDS)

    def _still_stands(self, build: Build, inputs: _Inputs) -> bool:
        if _without_place(build.inputs.recipe) != _without_place(inputs.recipe):
            return False
        # Killing a command may leave its outputs half written, so the next build waits for it.
        if build.is_running_command:
            return True
        if not build.is_for(inputs.files):
            return False
        has_succeeded = not build.is_running and build.failure is None
        return not has_succeeded or all(exists(self._workspace.snapshot, path) for path in build.results)

    def _perform(self, project: Package, build: Build, task: Task) -> None:
        """Runs on the build's own thread, so it must not use the snapshot."""
        from aug_lsp.build import builder

        def say(step: str) -> None:
            self._scheduler.post(partial(task.report, step.partition("\n")[0]))

        problem = None
        try:
            if isinstance(recipe := build.inputs.recipe, str):
                raise CannotBuild(recipe)
            builder.build(recipe, progress=Progress(say, build.cancelled.is_set))
            for path in build.results:
                if not os.path.isfile(path):
                    raise CannotBuild(f"the build succeeded, but did not make the library {path}")
        except Exception as error:
            problem = error
        self._scheduler.post(partial(self._finish, project, build, task, problem))

    def _finish(self, project: Package, build: Build, task: Task, problem: Exception | None) -> None:
        workspace, ran_command = self._workspace, build.is_running_command
        task.end()
        del self._threads[build]
        build.is_running = False
        for waiter in build.waiters:
            if not waiter.cancelled():
                waiter.set_result(None)
        if self._builds.get(project) is not build:
            return
        workspace.doubt_disk()
        workspace.poll()
        if ran_command:
            build.files_at_end = _inputs(workspace.snapshot, project).files
        if isinstance(problem, BuildFailed):
            build.failure, build.errors = str(problem), MovingFindings(workspace, problem.findings)
        elif isinstance(problem, CannotBuild):
            rule, place = COMMAND if ran_command else COMPILE, recipe_place(workspace.snapshot, project.root)
            finding = rule.at(place, str(problem))
            build.failure = str(problem)
            build.errors = MovingFindings(workspace, [finding], {place.path: workspace.source(place.path).data})
        elif isinstance(problem, Cancelled):
            build.failure = "the build was cancelled"
        elif problem is not None:
            build.failure = "the build met an internal error"
            self._feedback.report_failure(problem, "building")


@query
def _inputs(snapshot: Snapshot, project: Package) -> _Inputs:
    root, headers = project.root, header_files(snapshot, project)
    code = all_code_files(snapshot, root) if settings(snapshot, root).build_command else code_files(snapshot, root)
    paths = (*code, *headers.named, *headers.public, *headers.private)
    files = {path: version for path in paths if (version := file_version(snapshot, path))}
    try:
        return _Inputs(recipe_for(snapshot, root) or "the settings name no way to build", files)
    except CannotBuild as reason:
        return _Inputs(str(reason), files)


def _without_place(recipe: Recipe | str) -> Recipe | str:
    """Typing in the settings moves the key, and that is no reason to build."""
    return recipe if isinstance(recipe, str) else structs.replace(recipe, place=Location(recipe.root, 0, 0))
