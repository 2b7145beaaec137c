"""Compiles an `extern C` to a call into its library, and turns C's results and errors into August's."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.contract.entries import FunctionEntry, ResourceEntry
from aug_lsp.contract.kinds import KIND_OF_AUGUST_TYPE, Kind
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.errors import NativeContractError, NativeError, Unavailable, WrongArgument
from aug_lsp.ffi.handles import Handle
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.runtime import flush_c_output
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import Invalid, Refused, Stop, Thrown, Unsupported, builtin_error
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary
from aug_lsp.interpreter.runtime.positions import NATIVE, RELEASING
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import VOID, Bytes, Code, Frame, Routine
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.semantics.names.symbols import Form, Symbol, locate
from aug_lsp.semantics.native.bindings import bindings, resolve_identity
from aug_lsp.syntax import nodes

_PLAIN_KINDS = frozenset({Kind.I64, Kind.I32, Kind.F64, Kind.BOOL, Kind.UTF8, Kind.VOID})


class Resource(Struct, frozen=True, eq=False):
    """What all handles of one resource type share."""

    entry: ResourceEntry
    package: Package
    library: Library
    """It has no watchers, so that showing a value is not recorded as a call."""
    used: UsedLibrary
    type_id: str
    place_number: int


class Natives:
    def __init__(self, definitions: Definitions, environment: Environment, scheduler: Scheduler) -> None:
        self._definitions = definitions
        self._environment = environment
        self._scheduler = scheduler
        self._cells = environment.places.cells
        self._used: dict[Package, UsedLibrary] = {}
        # Keyed by `id(entry)`, because two packages may have equal entries.
        self._resources: dict[int, Resource] = {}
        self.last_used: UsedLibrary | None = None
        """The library of the latest call."""
        self.packages: dict[int, Package] = {}
        """The package of each bound function, keyed by `id(entry)`."""
        self.wrap_plain: Callable[[str, NativeFunction], NativeFunction] = lambda _, function: function
        """Lets tracing wrap each extern that has no descriptor entry, because watchers do not see those."""

    def compile(self, origin: Origin, node: nodes.Extern) -> Code:
        snapshot, name, place = self._definitions.snapshot, node.name.text, origin.locate(node.name)
        if node.value_abi:
            raise Unsupported(f"`{name}` is an `extern C value`, which needs the compiler's own runtime", place)
        origin.require_parsed(node.start, node.end)
        if why := refusal(snapshot, origin.path, name):
            raise Refused(f"`{name}` is not called, because {why}", place)
        binding = bindings(snapshot, origin.path).get(name)
        # Loading a library runs its constructors, so a crash there is blamed on this extern.
        self._cells[NATIVE] = self._environment.places.encode(place)
        try:
            return self._described(origin, binding.entry, place) if binding else self._plain(origin, node, place)
        except Unavailable as reason:
            raise Unsupported(str(reason), place) from None
        finally:
            self._cells[NATIVE] = 0

    def release(self, handle: Handle) -> None:
        if handle.pointer is None:
            return
        self._cells[RELEASING] = self.resource_of(handle).place_number
        if self._scheduler.in_task:
            self._scheduler.call_c(handle.release)
        else:
            handle.release()
        self._cells[RELEASING] = 0

    def resource_of(self, handle: Handle) -> Resource:
        return self._resources[id(handle.resource)]

    def _described(self, origin: Origin, entry: FunctionEntry, place: Location) -> Code:
        definitions, package = self._definitions, origin.package
        error = self._error_constructor(package, entry, place)
        library = self._environment.library(package)
        watched = library.watched_by(*self._environment.watchers)
        try:
            function = watched.bind(entry, entries(definitions.snapshot, package.root))
        except Unavailable as reason:
            if library.is_bundled:
                raise Unsupported(self._environment.explain_absence(package, str(reason)), place) from None
            why = self._environment.explain_misfit(str(reason))
            raise Refused(f"`{entry.name}` is not called, because {why}", place) from None
        used = self._note_use(package, library, place)
        self.packages[id(entry)] = package
        return self._calling(function, entry.result.kind, place, used, error, entry.worker_safe)

    def _plain(self, origin: Origin, node: nodes.Extern, place: Location) -> Code:
        name, signature, package = node.name.text, node.signature, origin.package
        kinds = [KIND_OF_AUGUST_TYPE.get(item.type.name.text) for item in signature.parameters.items]
        result = KIND_OF_AUGUST_TYPE.get(signature.returns.type.name.text) if signature.returns else Kind.VOID
        params = [kind for kind in kinds if kind is not None and kind in _PLAIN_KINDS]
        if len(params) < len(kinds) or result is None or result not in _PLAIN_KINDS:
            message = f"`{name}` is not called, because its types need an entry in a descriptor, and it has none"
            raise Refused(message, place)
        try:
            self._environment.require("plain C")
        except Stop as stop:
            stop.trace.append(place)
            raise
        library = self._environment.plain_library(package, name)
        function = self.wrap_plain(name, library.bind_plain(name, params, result))

        def call_and_flush(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            finally:
                flush_c_output()

        if library is not self._environment.library(package):
            used: UsedLibrary | None = self._environment.note_use(library)
        else:
            used = None if library.is_bundled else self._note_use(package, library, place)
        return self._calling(call_and_flush, result, place, used, None, worker_safe=False)

    def _calling(
        self,
        function: Callable[..., Any],
        result_kind: Kind,
        place: Location,
        used: UsedLibrary | None,
        error: Routine | None,
        worker_safe: bool,
    ) -> Code:
        cells, number, scheduler = self._cells, self._environment.places.encode(place), self._scheduler
        convert = _CONVERSIONS.get(result_kind)

        def call_in_task(arguments: Frame) -> Any:
            if scheduler.in_worker and not worker_safe:
                raise Refused("a worker can call only C functions whose entry says `workerSafe`", place)
            return scheduler.call_c(lambda: function(*arguments))

        def run(arguments: Frame) -> Any:
            self.last_used = used
            cells[NATIVE] = number
            try:
                result = call_in_task(arguments) if scheduler.in_task else function(*arguments)
            except NativeError as failure:
                cells[NATIVE] = 0
                scheduler.notice_cancellation()
                assert error is not None
                raise Thrown(error.run([failure.code, failure.message]), place) from None
            except NativeContractError as breach:
                cells[NATIVE] = 0
                if isinstance(breach, WrongArgument) and not _holds_null(arguments):
                    raise Invalid(str(breach), place) from None
                raise builtin_error("NativeContractError", str(breach), place) from None
            cells[NATIVE] = 0
            if scheduler.in_task:
                self._notice_cancellation(result)
            return result if convert is None else convert(result)

        return run

    def _notice_cancellation(self, result: Any) -> None:
        try:
            self._scheduler.notice_cancellation()
        except Stop:
            if type(result) is Handle:
                self.release(result)
            raise

    def _error_constructor(self, package: Package, entry: FunctionEntry, place: Location) -> Routine | None:
        if entry.status != "i32":
            return None
        symbol = resolve_identity(self._definitions.snapshot, package, entry.error or "")
        if isinstance(symbol, Symbol) and symbol.form is Form.CLASS:
            constructor = self._definitions.class_of(symbol).constructor
            if [item.node and item.node.type.name.text for item in constructor.inputs] == ["int", "string"]:
                return constructor
        reason = f"its error `{entry.error}` is not a class of `(int code, string message)`"
        raise Refused(f"`{entry.name}` is not called, because {reason}", place)

    def _note_use(self, package: Package, library: Library, place: Location) -> UsedLibrary:
        if package not in self._used:
            self._used[package] = used = self._environment.note_use(library)
            self._learn_resources(package, library, used, place)
        return self._used[package]

    def _learn_resources(self, package: Package, library: Library, used: UsedLibrary, fallback: Location) -> None:
        definitions, places = self._definitions, self._environment.places
        for entry in entries(definitions.snapshot, package.root).resources:
            symbol = resolve_identity(definitions.snapshot, package, entry.identity)
            place = locate(definitions.snapshot, symbol) if isinstance(symbol, Symbol) else fallback
            type_id = definitions.origin(place.path).type_id(entry.name)
            self._resources[id(entry)] = Resource(entry, package, library, used, type_id, places.encode(place))


def _holds_null(arguments: Frame) -> bool:
    """True if an argument is or contains null. That compiles, so it is an error at run time, not invalid code."""
    return any(value is None or (isinstance(value, list) and None in value) for value in arguments)


_CONVERSIONS: dict[Kind, Callable[[Any], Any]] = {Kind.BYTES: Bytes, Kind.VOID: lambda _: VOID}
