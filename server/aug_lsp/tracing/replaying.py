"""Replays programs, on the libraries of the project at hand."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from msgspec import structs

from aug_lsp.base.text import Location
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.evaluation.building import describe_errors
from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.library_choice import own_library
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.bundled import BUNDLED_ENTRIES, bundled_library, serves
from aug_lsp.ffi.calls import c_shape
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.watching import Watcher
from aug_lsp.interpreter.runtime.exceptions import Refused, Unloadable
from aug_lsp.interpreter.runtime.outcomes import Failure, Outcome
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries, is_native, package_name
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.observations import Entered, Event, Left, run_of
from aug_lsp.replay.program import Program, Refusal
from aug_lsp.replay.run import Functions, replay
from aug_lsp.replay.to_c.reproducer import reproducer
from aug_lsp.replay.verify import verify
from aug_lsp.rules.eval.failures import OTHER_DEPENDENCY
from aug_lsp.tracing.results import Loaded, Trace, libraries_in, messages_in

CANNOT_BIND = (Unavailable, Refused, Unloadable)
REPLAY = "<replay>"
"""The id of a replay's result."""
Homes: TypeAlias = Mapping[str, Package | None]
"""For each entry's identity, the package whose library has it. None stands for the bundled library."""


class UnreadableLibrary(Refusal):
    """A library that failed to load. The command fails, where any other refusal means that it could not run."""


class Replayer:
    def __init__(self, snapshot: Snapshot, session: Session, path: Path, folder: Path | None = None) -> None:
        """The project is the one that holds `path`, and calls are made with `folder` as the working directory."""
        self._snapshot = snapshot
        self._session = session
        self._path = path
        self._folder = folder
        self._project = package_of(snapshot, path)
        reachable = (self._project, *all_dependencies(snapshot, self._project))
        self._described = {item: entries(snapshot, item.root) for item in reachable if is_native(snapshot, item.root)}

    def replay(self, program: Program) -> Trace:
        """Raises `Refusal` before any call, unless the program is sound and a library has each of its functions."""
        if errors := self._session.prepare(self._path):
            raise UnreadableLibrary(describe_errors(self._snapshot, errors))
        result = self._session.run(self.job(program, self.homes(program)))
        messages = messages_in(result)
        if not messages:
            finding = result.findings[0]
            if result.death:
                raise UnreadableLibrary(f"the library could not be loaded: {finding.message}")
            raise (UnreadableLibrary if result.load_failed else Refusal)(finding.message)
        # A replay's findings are not shown, and its remarks are.
        warnings = (f"{item.message}." for item in result.findings if item.code == OTHER_DEPENDENCY.code)
        result = structs.replace(result, remarks=(*result.remarks, *warnings))
        events = [message for message in messages if isinstance(message, Event)]
        return Trace(
            program,
            run_of(program, events, result.death.message if result.death else None),
            result,
            libraries_in(messages),
        )

    def homes(self, program: Program) -> Homes:
        """Verify the program, and find a library for each of its functions. Raises `Refusal`."""
        verify(program)
        homes = {entry.identity: self._home_of(entry, program.entries) for entry in program.entries.functions}
        for home in filter(None, homes.values()):
            # A forked child inherits what is read here, and a shrink replays many times.
            own_library(self._snapshot, home, self._project.root)
        return homes

    def job(self, program: Program, homes: Homes) -> Job:
        work = partial(_replay_in_child, program, homes)
        return Job(REPLAY, self._path, Location(self._path, 0, 0), work, self._folder)

    def reproducer(self, rows: Sequence[Program]) -> str:
        """C source for the rows, which agrees with the header that is generated for the project."""
        return reproducer(rows, package_name(self._snapshot, self._project.root), self._described.get(self._project))

    def _home_of(self, entry: FunctionEntry, carried: Entries) -> Package | None:
        shape = _shape_and_bounds(entry, carried)
        for package, described in self._described.items():
            same_symbol = (item for item in described.functions if item.symbol == entry.symbol and item.is_sound)
            if any(_shape_and_bounds(item, described) == shape for item in same_symbol):
                return package
        if not self._described:
            return self._project
        if not serves(entry, carried):
            raise Refusal(
                f"the trace calls `{entry.symbol}` in a way that neither this project's {DESCRIPTOR} nor the bundled "
                "library describes; replay it in the project that it came from"
            )
        for package, described in self._described.items():
            if any(resource.release == BUNDLED_ENTRIES.resources[0].release for resource in described.resources):
                return package
        return self._project if own_library(self._snapshot, self._project).is_named else None


def _shape_and_bounds(entry: FunctionEntry, described: Entries) -> object:
    return c_shape(entry, described), [(view.minimum, view.maximum) for view in (*entry.params, entry.result)]


def bind_program(child: Child, program: Program, homes: Homes, *watchers: Watcher) -> Functions:
    """Load the libraries and bind the entries that the program calls. Raises one of `CANNOT_BIND`."""
    libraries = {home: library_of(child, home).watched_by(*watchers) for home in dict.fromkeys(homes.values())}
    called = {call.function for call in program.calls}
    return {
        identity: libraries[homes[identity]].bind(entry, program.entries)
        for identity, entry in program.functions.items()
        if identity in called
    }


def library_of(child: Child, home: Package | None) -> Library:
    return bundled_library() if home is None else child.library(home)


def _replay_in_child(program: Program, homes: Homes, child: Child) -> Outcome:
    try:
        functions = bind_program(child, program, homes)
    except CANNOT_BIND as reason:
        return Outcome((Failure("unsupported", str(reason), (child.job.place,)),))
    libraries = [library_of(child, home) for home in dict.fromkeys(homes.values())]
    child.send([Loaded(tuple(path for library in libraries for path in library.code.link_inputs))])
    for library in libraries:
        child.note_use(library)
    unsent: list[Event] = []

    def tell(event: Event) -> None:
        unsent.append(event)
        if isinstance(event, Entered | Left):
            child.send(unsent)
            unsent.clear()

    replay(program, functions, tell)
    child.send(unsent)
    return Outcome()
