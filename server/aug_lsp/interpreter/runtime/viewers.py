"""What is inside a resource."""

from collections.abc import Callable

from msgspec import structs

from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.bundled import BUNDLED_ENTRIES, serves
from aug_lsp.ffi.errors import NativeContractError, NativeError, Unavailable
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Surroundings
from aug_lsp.interpreter.runtime.exceptions import Stop, Thrown
from aug_lsp.interpreter.runtime.natives import Natives, Resource
from aug_lsp.interpreter.runtime.repr import numbered, shorten, show
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.project.native import entries
from aug_lsp.project.settings import settings
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.bindings import resolve_identity

_TENSOR_VALUES = next(entry for entry in BUNDLED_ENTRIES.functions if entry.result.kind is Kind.F64_LIST)


class Viewers:
    def __init__(
        self, definitions: Definitions, natives: Natives, surroundings: Surroundings, scheduler: Scheduler
    ) -> None:
        self._definitions = definitions
        self._natives = natives
        self._surroundings = surroundings
        self._scheduler = scheduler
        self._viewers: dict[int, Callable[[Handle], str | None] | None] = {}

    def view(self, handle: Handle) -> str:
        if id(handle.resource) not in self._viewers:
            resource = self._natives.resource_of(handle)
            found = self._configured(handle, resource) or self._of_tensor(handle, resource)
            self._viewers[id(handle.resource)] = found
        viewer = self._viewers[id(handle.resource)]
        if viewer is None or not handle.alive or self._scheduler.in_task:
            return numbered(handle)
        return viewer(handle) or _without_contents(handle, "failed")

    def _configured(self, handle: Handle, resource: Resource) -> Callable[[Handle], str | None] | None:
        """A viewer is the package's code, and may count, leak or crash, so it runs apart from the program."""
        definitions, package = self._definitions, resource.package
        identity = settings(definitions.snapshot, package.installed_in or package.root).viewers.get(
            handle.resource.identity
        )
        if identity is None:
            return None
        symbol = resolve_identity(definitions.snapshot, package, identity)

        def shown(viewed: Handle) -> str:
            if not isinstance(symbol, Symbol):
                return _without_contents(viewed, f"`{identity}` is not defined")
            try:
                routine = definitions.routine(symbol)
                if len(routine.inputs) != 1 or routine.owned:
                    return _without_contents(viewed, f"`{identity}` must take one input, without `own`")
                return _with_contents(viewed, routine.run([viewed]))
            except Thrown as thrown:
                return _without_contents(viewed, f"threw `{shorten(show(thrown.error))}`")
            except Stop as stop:
                return _without_contents(viewed, f"failed: {stop.message}" if stop.message else "failed")

        return lambda viewed: self._surroundings.apart(lambda: shown(viewed))

    def _of_tensor(self, handle: Handle, resource: Resource) -> Callable[[Handle], str | None] | None:
        """Reading a tensor's values takes one buffer, and gives it back at once."""
        described = entries(self._definitions.snapshot, resource.package.root)
        entry = _values_entry(handle, described, resource.library.is_bundled)
        if entry is None:
            return None
        try:
            read = resource.library.bind(entry, described)
        except Unavailable:
            return None

        def shown(viewed: Handle) -> str | None:
            try:
                return _with_contents(viewed, read(viewed))
            except (NativeError, NativeContractError):
                return None

        return shown


def _with_contents(handle: Handle, contents: object) -> str:
    return f"{handle.resource.name} {show(contents)}"


def _without_contents(handle: Handle, why: str) -> str:
    return f"{numbered(handle)} (its viewer {why})"


def _values_entry(handle: Handle, described: Entries, is_bundled: bool) -> FunctionEntry | None:
    """The bundled library has the function whether or not the descriptor names it."""
    tensor = structs.replace(_TENSOR_VALUES.params[0], resource=handle.resource.identity)
    entry = structs.replace(_TENSOR_VALUES, params=(tensor,))
    is_promised = any(item.symbol == entry.symbol and serves(item, described) for item in described.functions)
    return entry if (is_bundled or is_promised) and serves(entry, described) else None
