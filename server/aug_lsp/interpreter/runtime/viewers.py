"""Shows a resource's contents, by the viewer named in the settings or by reading it as a tensor."""

from contextlib import suppress
from functools import cache

from msgspec import structs

from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.bundled import BUNDLED_ENTRIES, serves
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.errors import NativeContractError, NativeError, Unavailable
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import Stop, Thrown
from aug_lsp.interpreter.runtime.natives import Natives, Resource
from aug_lsp.interpreter.runtime.repr import numbered, shorten, show
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.project.native import entries
from aug_lsp.project.settings import settings
from aug_lsp.semantics.names.symbols import Meaning, Symbol
from aug_lsp.semantics.native.bindings import resolve_identity

_TENSOR_VALUES = next(entry for entry in BUNDLED_ENTRIES.functions if entry.result.kind is Kind.F64_LIST)


class Viewers:
    def __init__(
        self, definitions: Definitions, natives: Natives, environment: Environment, scheduler: Scheduler
    ) -> None:
        self._definitions = definitions
        self._natives = natives
        self._environment = environment
        self._scheduler = scheduler
        self._reader_of = cache(self._tensor_reader)

    def view(self, handle: Handle) -> str:
        """The handle's type and contents, or its type and number if they cannot be read now."""
        if not handle.alive or self._scheduler.in_task:
            return numbered(handle)
        resource = self._natives.resource_of(handle)
        package = resource.package
        viewers = settings(self._definitions.snapshot, package.installed_in or package.root).viewers
        if (identity := viewers.get(resource.entry.identity)) is not None:
            symbol = resolve_identity(self._definitions.snapshot, package, identity)
            # A viewer is the package's code, and may count, leak or crash, so it runs in another process.
            text = self._environment.apart(lambda: self._run_viewer(symbol, identity, handle))
            return text or _without_contents(handle, "failed")
        read = self._reader_of(resource)
        try:
            return numbered(handle) if read is None else _with_contents(handle, read(handle))
        except (NativeError, NativeContractError):
            return _without_contents(handle, "failed")

    def _run_viewer(self, symbol: Meaning | None, identity: str, handle: Handle) -> str:
        if not isinstance(symbol, Symbol):
            return _without_contents(handle, f"`{identity}` is not defined")
        try:
            routine = self._definitions.routine(symbol)
            if len(routine.inputs) != 1 or routine.owned:
                return _without_contents(handle, f"`{identity}` must take one input, without `own`")
            return _with_contents(handle, routine.run([handle]))
        except Thrown as thrown:
            return _without_contents(handle, f"threw `{shorten(show(thrown.error))}`")
        except Stop as stop:
            return _without_contents(handle, f"failed: {stop.message}" if stop.message else "failed")

    def _tensor_reader(self, resource: Resource) -> NativeFunction | None:
        """The function that gives a tensor's values. The bundled library has it even if the descriptor omits it."""
        described = entries(self._definitions.snapshot, resource.package.root)
        tensor = structs.replace(_TENSOR_VALUES.params[0], resource=resource.entry.identity)
        entry = structs.replace(_TENSOR_VALUES, params=(tensor,))
        is_promised = any(item.symbol == entry.symbol and serves(item, described) for item in described.functions)
        if (resource.library.is_bundled or is_promised) and serves(entry, described):
            with suppress(Unavailable):
                return resource.library.bind(entry, described)
        return None


def _with_contents(handle: Handle, contents: object) -> str:
    return f"{handle.resource.name} {show(contents)}"


def _without_contents(handle: Handle, why: str) -> str:
    return f"{numbered(handle)} (its viewer {why})"
