"""Builds the Python function for a descriptor entry. All it can is decided when binding, to keep calls fast."""

from collections.abc import Callable, Sequence
from ctypes import byref, c_int32, c_uint64, c_void_p
from typing import Any, TypeAlias

from aug_lsp.base.wording import counted
from aug_lsp.contract.entries import Entries, FunctionEntry, ResourceEntry, View
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind, Ownership
from aug_lsp.ffi import inputs, results
from aug_lsp.ffi.cells import ERROR_OFFSET, LENGTH_OFFSET, SCALAR_TYPES, Cells
from aug_lsp.ffi.crashes import named_in_a_crash
from aug_lsp.ffi.errors import NativeContractError, NativeError, Unavailable, WrongArgument
from aug_lsp.ffi.handles import Handle, Releaser
from aug_lsp.ffi.loading import LoadedCode
from aug_lsp.ffi.watching import Watch

NativeFunction: TypeAlias = Callable[..., Any]
_Prepare: TypeAlias = Callable[[tuple[Any, ...]], list[object]]

OUT_OF_BOUNDS = -1


class Binder:
    def __init__(self, code: LoadedCode, entries: Entries, watch: Watch | None) -> None:
        self._code = code
        self._entries = entries
        self._watch = watch

    def bind(self, entry: FunctionEntry) -> NativeFunction:
        if not entry.is_sound:
            raise Unavailable(f"the descriptor's entry for `{entry.name}` has an error")
        function = self.c_function(entry)
        if self._watch:
            function = self._watch.c_function(function)
        prepare = preparation(entry, [self._lower(param) for param in entry.params])
        if entry.status == "direct":
            call = _direct_call(entry, prepare, function)
        else:
            call = _status_call(entry, prepare, function, *self._result(entry))
        return self._watch.whole_call(entry, call) if self._watch else call

    def c_function(self, entry: FunctionEntry) -> NativeFunction:
        result = SCALAR_TYPES.get(entry.result.kind) if entry.status == "direct" else c_int32
        return self._code.function(entry.symbol, result)

    def _lower(self, param: View) -> inputs.Lower:
        if param.kind is Kind.RESOURCE:
            return inputs.lower_handle(param, self._resource(param), self._code)
        if param.kind in SCALAR_TYPES:
            return inputs.lower_scalar(param)
        return inputs.lower_buffer(param, self._watch.lend if self._watch else inputs.lend_in_place)

    def _result(self, entry: FunctionEntry) -> tuple[results.Lift, Releaser | None]:
        view = entry.result
        if view.kind is Kind.RESOURCE:
            resource = self._resource(view)
            release = self._releaser(resource.release, takes_length=False)
            return results.lift_handle(entry, resource, self._code.handle_numbers, self._code, release), release
        if view.release is not None:
            release = self._releaser(view.release, view.release_length)
            return results.lift_buffer(entry, release), release
        return results.lift_scalar(entry), None

    def _resource(self, view: View) -> ResourceEntry:
        resource = resource_of(view, self._entries)
        if resource is None or resource.faulty:
            raise Unavailable(f"the descriptor's entry for the resource `{view.resource}` is missing or has an error")
        return resource

    def _releaser(self, symbol: str, takes_length: bool) -> Releaser:
        function = named_in_a_crash(symbol, self._code.function(symbol, None))

        def release(pointer: c_void_p, _handle: Handle | None, length: int | None) -> None:
            if takes_length:
                function(pointer, c_uint64(length or 0))
            else:
                function(pointer)

        return self._watch.releaser(symbol, release) if self._watch else release


def resource_of(view: View, entries: Entries) -> ResourceEntry | None:
    return next((resource for resource in entries.resources if resource.identity == view.resource), None)


def c_shape(entry: FunctionEntry, entries: Entries) -> list[object]:
    """A key that is equal for two entries that call C in the same way. Labels, bounds and effects may differ."""
    shape: list[object] = [entry.symbol, entry.status]
    for view in (*entry.params, entry.result):
        resource = resource_of(view, entries)
        shape.append((view.kind, view.ownership, resource.release if resource else view.release, view.release_length))
    return shape


def _direct_call(entry: FunctionEntry, prepare: _Prepare, function: NativeFunction) -> NativeFunction:
    if entry.result.kind is Kind.BOOL:
        return lambda *arguments: results.as_bool(entry, function(*prepare(arguments)))
    if not entry.params:
        return lambda: function()
    return lambda *arguments: function(*prepare(arguments))


def _status_call(
    entry: FunctionEntry, prepare: _Prepare, function: NativeFunction, lift: results.Lift, release: Releaser | None
) -> NativeFunction:
    has_output = entry.result.kind is not Kind.VOID
    has_length = entry.result.kind in BUFFER_KINDS

    def call(*arguments: Any) -> Any:
        cells = Cells()
        lowered = prepare(arguments)
        if has_output:
            lowered.append(byref(cells))
        if has_length:
            lowered.append(byref(cells, LENGTH_OFFSET))
        lowered.append(byref(cells, ERROR_OFFSET))
        status = function(*lowered)
        if not status:
            return lift(cells)
        if release and cells.pointer is not None:
            release(c_void_p(cells.pointer), None, cells.length if has_length else None)
        raise results.declared_error(entry, status, cells)

    return call


def preparation(entry: FunctionEntry, lowerers: Sequence[inputs.Lower]) -> _Prepare:
    """Builds the step before a C call: it checks and lowers the arguments, and gives up consumed handles."""
    arity = len(lowerers)
    consumed = [position for position, param in enumerate(entry.params) if param.ownership is Ownership.CONSUME]

    def lower_all(arguments: tuple[Any, ...]) -> list[object]:
        if len(arguments) != arity:
            raise WrongArgument(f"`{entry.name}` takes {counted(arity, 'argument')}, not {len(arguments)}")
        lowered: list[object] = []
        position = 0
        try:
            # A counter is twice as fast as zip or enumerate for so few items.
            for lower in lowerers:
                lowered += lower(arguments[position])
                position += 1
        except inputs.OutOfBounds as refusal:
            if entry.status == "direct":
                raise NativeContractError(str(refusal)) from None
            raise NativeError(OUT_OF_BOUNDS, str(refusal), entry) from None
        except inputs.WRONG_VALUE as cause:
            raise WrongArgument(inputs.wrong_value(entry.params[position], arguments[position], cause)) from None
        return lowered

    def lower_and_hand_over(arguments: tuple[Any, ...]) -> list[object]:
        given = [value for at, value in enumerate(arguments) if at in consumed and isinstance(value, Handle)]
        try:
            lowered = lower_all(arguments)
            for handle in given:
                if sum(argument is handle for argument in arguments) > 1:
                    raise NativeContractError(f"`{entry.name}` consumes a `{handle.resource.name}` that it gets twice")
        except (NativeError, NativeContractError):
            for handle in given:
                handle.release()
            raise
        for handle in given:
            handle.give_up()
        return lowered

    return lower_and_hand_over if consumed else lower_all
