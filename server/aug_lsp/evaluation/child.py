"""What runs inside the disposable process. Apart from the Python API, only this loads a package's library."""

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Rejection
from aug_lsp.base.text import Location
from aug_lsp.base.wording import code_listing, listing
from aug_lsp.evaluation import events
from aug_lsp.evaluation.library_choice import Choice, own_library, program_libraries
from aug_lsp.evaluation.preparing import open_choice, prepared
from aug_lsp.evaluation.results import BUILD_OR_CHOOSE, Consent, Policy
from aug_lsp.ffi.bundled import bundled_library
from aug_lsp.ffi.crashes import CrashRecord
from aug_lsp.ffi.errors import BrokenLibrary, Unavailable
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.runtime import flush_c_output
from aug_lsp.interpreter.compile.interpreter import Interpreter
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import Fatal, Refused, Unloadable, Unsupported
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import Failure, Outcome, UsedLibrary, Value
from aug_lsp.interpreter.runtime.positions import OUTERMOST, Places
from aug_lsp.interpreter.testing.cases import Case, cases_in
from aug_lsp.process import lifecycle, messages
from aug_lsp.process.shared_memory import SharedMemory
from aug_lsp.process.supervisor import Limits, Run
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.project.sources import newer_source
from aug_lsp.rules.eval.failures import OTHER_DEPENDENCY
from aug_lsp.rules.library.age import OUTDATED, older_than
from aug_lsp.rules.rejections import rejections, snippet_rejections

# A call of August takes a handful of Python's frames, so this allows a depth of well over ten thousand.
_PYTHON_FRAMES = 150_000
_VIEWER_LIMITS = Limits(seconds=1, memory_bytes=2**31, output_bytes=2**24)
_POWERS = {"files": "read and write files", "plain C": "call plain C functions"}


class Job(Struct, frozen=True):
    """Something to run in a process of its own.

    A job is data, because it is pickled for a child that is not a fork. So `work` is a module-level function, or a
    `partial` of one with plain values and `SharedMemory`. It gets the files from `child.snapshot`, and its case from
    `child.case()`. It answers with its outcome and through `child.attach`.
    """

    id: str
    path: Path
    """The module whose project it belongs to."""
    place: Location
    """Where a failure is reported when no more exact place is known."""
    work: "Callable[[Child], Outcome]"
    folder: Path | None = None
    """Its working directory, unless that is the caller's."""
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}
    """Variables to add, such as `LD_PRELOAD`. A job that has any always gets a fresh process."""
    known_views: Sequence[str | None] = ()
    """What its viewers gave in an earlier run, in order. `Session` sets this, and they are not called again."""


class Child(Environment):
    """A job's view of its process: the interpreter, the libraries, and the way to report to the parent."""

    def __init__(
        self,
        snapshot: Snapshot,
        job: Job,
        policy: Policy,
        places: SharedMemory,
        crash: CrashRecord,
        tell: Callable[[events.Event], None],
    ) -> None:
        self.snapshot = snapshot
        self.job = job
        self._policy = policy
        self._crash = crash
        self._tell = tell
        self._view_count = 0
        self._project = project_root(snapshot, job.path)
        self._libraries: dict[Package, Library] = {}
        self._of_program: Library | None = None
        self._absences: dict[Package, str] = {}
        self._traces_drops = "AUG_TRACE_DROPS" in os.environ
        self.arguments = job.arguments
        self.places = Places(places.cells, lambda path: self._tell(events.Entered(path)))
        self.machine = Interpreter(snapshot, self)

    def run(self) -> None:
        sys.setrecursionlimit(_PYTHON_FRAMES)
        try:
            if self.job.folder is not None and self.job.folder.is_dir():
                os.chdir(self.job.folder)
            outcome = self.job.work(self)
        except Exception as error:
            if os.environ.get("AUG_LSP_DEBUG"):
                import traceback

                os.write(2, traceback.format_exc().encode())
            cause = "it ran out of memory" if isinstance(error, MemoryError) else f"internal error: {error!r}"
            place = self.places.read(OUTERMOST) or self.job.place
            outcome = Outcome((Failure("fatal", f"the interpreter could not go on; {cause}", (place,)),))
        self._flush()
        self._crash.map_code()
        self._tell(outcome)

    def confine(self, scratch: Path) -> None:
        """Call it before any library is loaded. Raises `CannotConfine`; see `process.confinement`."""
        from aug_lsp.process.confinement import confine

        # Unpacking and linking write to the cache, so they come first.
        project = package_of(self.snapshot, self.job.path)
        for package in (project, *all_dependencies(self.snapshot, project)):
            choice = own_library(self.snapshot, package, self._project)
            if all(map(self._policy.allows, choice.needing_consent)):
                prepared(self.snapshot, choice)
        confine(scratch)

    def case(self) -> Case:
        """The case that has the job's id and place."""
        cases = cases_in(self.snapshot, self.job.path)
        return next(case for case in cases if (case.id, case.location) == (self.job.id, self.job.place))

    def show(self, value: Value) -> None:
        self._tell(value)

    def report(self, finding: Diagnostic) -> None:
        """Adds a finding to the result. An error fails the case."""
        self._tell(events.Found(finding))

    def attach(self, data: bytes) -> None:
        """Adds to the result's `extra`. What was attached before a crash still arrives."""
        self._tell(events.Attached(data))

    def send(self, lines: Sequence[Struct]) -> int:
        """Attaches messages that the parent reads with `messages_in`. Returns their size."""
        self.attach(data := messages.frame(lines))
        return len(data)

    def compile_errors(self, origin: Origin) -> Sequence[Rejection]:
        if origin.is_snippet:
            return snippet_rejections(self.snapshot, origin.path, origin.parsed, origin.names)
        return rejections(self.snapshot, origin.path)

    def write(self, data: bytes) -> None:
        self._flush()
        try:
            messages.write_all(1, data)
        except OSError as error:
            raise Fatal(f"standard output cannot be written, since C closed or changed it: {error.strerror}") from None

    def library(self, package: Package) -> Library:
        if package not in self._libraries:
            self._crash.start()
            for watcher in self.watchers:
                watcher.before_load()
            self._libraries[package] = self._open(package)
            for watcher in self.watchers:
                watcher.after_load()
            self._crash.map_code()
        return self._libraries[package]

    def plain_library(self, package: Package, name: str) -> Library:
        own, project = self.library(package), enclosing_package(self.snapshot, self._project)
        choice = program_libraries(self.snapshot, project) if project else Choice()
        if not choice.origins or (not own.is_bundled and own.code.find(name, None)):
            return own
        if reason := self._lacking_consent(choice):
            raise Unavailable(reason)
        if self._of_program is None:
            self._of_program = self._load(choice)
            self._crash.map_code()
        return self._of_program

    def require(self, power: Literal["files", "plain C"]) -> None:
        if not self._policy.allows(self._project):
            self._tell(events.HeldBack(Consent(self._project, self._project, _POWERS[power])))
            raise Unsupported(f"this needs your consent for the project to {_POWERS[power]}")

    def note_use(self, library: Library) -> UsedLibrary:
        used = UsedLibrary(
            library.name if library.is_bundled else listing(map(self._shown, library.origins)), library.is_bundled
        )
        self._tell(used)
        return used

    def explain_absence(self, package: Package, reason: str) -> str:
        advice = "build the package's library, and name it with --library, or have it compiled with --sources"
        return self._absences.get(package) or f"{reason}; {advice if self._policy.trusted else BUILD_OR_CHOOSE}"

    def explain_misfit(self, reason: str) -> str:
        return reason if self._policy.trusted else f"{reason}; {BUILD_OR_CHOOSE}"

    def note_drop(self, type_id: str) -> None:
        if self._traces_drops:
            messages.write_all(2, os.fsencode(f"drop: {type_id}\n"))

    def apart(self, view: Callable[[], str | None]) -> str | None:
        """Calls a viewer in a forked copy of this process, or in this one where forking is not allowed."""
        self._flush()
        cells = list(self.places.cells)
        try:
            if not lifecycle.may_fork():
                return self._view_here(view)
            run: Run[str] = Run(str, _VIEWER_LIMITS)
            run.execute(lambda send: send(view()), forks=True)
            return next(iter(run.messages), None)
        finally:
            for index, number in enumerate(cells):
                self.places.cells[index] = number

    def _view_here(self, view: Callable[[], str | None]) -> str | None:
        """The viewer may disturb the job or kill it. The events let `Session` run it again without that viewer."""
        number = self._view_count
        self._view_count += 1
        if number < len(self.job.known_views):
            return self.job.known_views[number]
        # A watched job has left records that a second run would add to, so it is never run again.
        tell = self._tell if not self.watchers else lambda _: None
        tell(events.Viewed(number))
        signal.setitimer(signal.ITIMER_REAL, _VIEWER_LIMITS.seconds)
        try:
            text = view()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        tell(events.Viewed(number, text))
        return text

    def _open(self, package: Package) -> Library:
        choice = own_library(self.snapshot, package, self._project)
        for path, reason in choice.passed_over:
            self._tell(events.Remarked(f"Did not use {self._shown(path)}, which {reason}."))
        if lacking := self._lacking_consent(choice):
            self._absences[package] = lacking
        elif choice.files:
            self._note_age(package, choice.files)
            return self._load(choice)
        elif choice.obstacle is not None:
            reason = choice.advice("with --library") if self._policy.trusted else self.explain_misfit(choice.obstacle)
            self._absences[package] = reason
            # A damaged build matters only if it would have been used, which in an editor takes consent.
            if choice.is_unreadable and (choice.is_named or self._policy.allows(self._project)):
                self._tell(events.LoadFailed())
                raise Refused(reason) if choice.is_named else Unloadable(f"{choice.obstacle}; build or fetch it again")
            if choice.is_named:
                raise Unavailable(reason)
            self._tell(events.Remarked(f"{reason[0].upper()}{reason[1:]}."))
        return bundled_library()

    def _lacking_consent(self, choice: Choice) -> str | None:
        """Asks for consent to each file that has none, and says why the libraries cannot be loaded."""
        held_back = [path for path in choice.needing_consent if not self._policy.allows(path)]
        for path in held_back:
            self._tell(events.HeldBack(Consent(self._project, path, f"load and run {self._shown(path)}")))
        names = code_listing(map(self._shown, held_back))
        return f"this needs the library {names}, which runs only with your consent" if held_back else None

    def _note_age(self, package: Package, files: tuple[Path, ...]) -> None:
        """Says so if the library is older than its sources. An editor shows no remarks, so there it is a finding."""
        chosen = settings(self.snapshot, package.root)
        if package.root in chosen.built_libraries or not (source := newer_source(self.snapshot, package, files)):
            return
        sentence = older_than(files[0], source, package)
        self._tell(events.Remarked(f"{sentence}; build it again."))
        if not self._policy.trusted and (chosen.sources or chosen.build_command):
            self.report(OUTDATED.at(Location(self.job.path, 0, 0), f"a build is needed: {sentence}; {BUILD_OR_CHOOSE}"))

    def _load(self, choice: Choice) -> Library:
        self._tell(events.Loading(listing(map(self._shown, choice.origins))))
        try:
            library = open_choice(self.snapshot, choice, owns_process=True)
        except BrokenLibrary as reason:
            self._tell(events.LoadFailed())
            raise Unloadable(str(reason).replace(f"`{self._project}{os.sep}", "`")) from None
        finally:
            self._tell(events.Loading(None))
        for difference in library.code.differences:
            # At the top of the file, since it holds for all of its cases.
            self.report(OTHER_DEPENDENCY.at(Location(self.job.path, 0, 0), difference))
        return library

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self._project) if path.is_relative_to(self._project) else path)

    def _flush(self) -> None:
        if self._libraries:
            flush_c_output()


def project_root(snapshot: Snapshot, path: Path) -> Path:
    package = package_of(snapshot, path)
    return package.installed_in or package.root
