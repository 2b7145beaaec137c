"""A native function, called by label with Python's values."""

from contextlib import ExitStack
from typing import Any

from aug_lsp.api.describing import signature_of
from aug_lsp.api.resources import Resource, Tensor, turn_for
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.contract.entries import Entries, FunctionEntry, View
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi import dlpack
from aug_lsp.ffi.cells import SCALAR_TYPES
from aug_lsp.ffi.handles import Handle
from aug_lsp.ffi.library import Library


class Function:
    """One `extern C` of a package. Get it from a `Package`."""

    def __init__(self, library: Library, entry: FunctionEntry, entries: Entries, documentation: str) -> None:
        self._entry = entry
        self._call = library.bind(entry, entries)
        self._labels = [param.name for param in entry.params]
        self._resource_type = Tensor if library.is_bundled else Resource
        self.__name__ = entry.name
        self.__doc__ = documentation
        self.__signature__ = signature_of(entry, self._resource_type)

    def __call__(self, /, *unlabelled: Any, **arguments: Any) -> Any:
        """Calls C. Raises `NativeError` for the declared error, and `NativeContractError` for a broken contract."""
        if unlabelled or arguments.keys() != set(self._labels):
            raise TypeError(self._wrong_labels(list(arguments), bool(unlabelled)))
        with ExitStack() as held:
            values = [_native_value(param, arguments[param.name], held) for param in self._entry.params]
            # Every call locks in the same order, so two cannot wait for each other.
            for resource in sorted((value for value in arguments.values() if isinstance(value, Resource)), key=id):
                held.enter_context(resource._in_use)
            with turn_for(self._entry.worker_safe):
                result = self._call(*values)
                return self._resource_type(result, self._entry.worker_safe) if isinstance(result, Handle) else result

    def __repr__(self) -> str:
        return f"<extern C {self._entry.identity}({', '.join(self._labels)})>"

    def _wrong_labels(self, given: list[str], has_unlabelled: bool) -> str:
        name = self._entry.name
        missing = [label for label in self._labels if label not in given]
        if not self._labels:
            return f"`{name}` takes no arguments"
        if has_unlabelled:
            return f"`{name}` takes its arguments by label: {code_listing(f'{label}=' for label in self._labels)}"
        for label in given:
            if label not in self._labels:
                hint = did_you_mean(closest(label, missing)) or f"; it has {code_listing(self._labels)}"
                return f"`{name}` has no parameter `{label}`{hint}"
        return f"`{name}` needs {code_listing(missing)}"


def _native_value(param: View, value: Any, held: ExitStack) -> Any:
    """Converts a Python argument to what `ffi` takes. A value of a wrong type is left for the call to refuse."""
    if param.kind in (Kind.F64_LIST, Kind.BYTES) and hasattr(value, "__dlpack__"):
        # PyTorch exports the memory of such a view as it is, with every sign wrong.
        if hasattr(value, "is_neg") and value.is_neg():
            raise BufferError(f"`{param.name}` is a lazily negated view; pass its `resolve_neg()`")
        return held.enter_context(dlpack.borrowed(param, value))
    if param.kind is Kind.BYTES and isinstance(value, bytearray | memoryview):
        return bytes(value)
    if param.kind in SCALAR_TYPES and getattr(value, "ndim", None) == 0:
        return value.item()
    return value._handle if isinstance(value, Resource) else value
