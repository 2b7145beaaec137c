"""Hooks with which the audit and tracing observe native calls. A library without watchers pays nothing."""

import threading
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from typing import Any

from msgspec import Struct

from aug_lsp.contract.entries import FunctionEntry, View
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind
from aug_lsp.ffi.cells import LENGTH_OFFSET, Cells
from aug_lsp.ffi.handles import Handle, Releaser


class Call(Struct, eq=False):
    """One call of an entry, filled in as it proceeds."""

    entry: FunctionEntry
    arguments: tuple[Any, ...]
    reached_c: bool = False
    status: Any = None
    """What the C function returned: under status `direct`, its value."""
    cells: Cells | None = None
    result: Any = None
    error: BaseException | None = None


class Release(Struct, frozen=True):
    symbol: str
    address: int
    handle: Handle | None
    """None for a result buffer, and for an output that a failure left set."""
    length: int | None
    """The length of a result buffer. None for a resource."""
    during: Call | None


class Watcher:
    """An observer of native calls. Override the hooks you need; each runs on the thread that makes the call."""

    def before_load(self) -> None:
        """Called before a package's library is opened, for the watchers of a child process."""

    def after_load(self) -> None:
        """Called when that library is open, and its initialisers have run."""

    def before(self, call: Call) -> None:
        """Called before the arguments are checked, so the call may yet be refused without reaching C."""

    def lend(self, call: Call, param: View, data: bytes) -> int | None:
        """The address of a copy of `data` to give C instead. The first watcher that answers decides."""
        return None

    def output_cells(self, call: Call) -> int | None:
        """The address of zeroed cells for C to write its outputs to. `returned` must copy them to `call.cells`."""
        return None

    def returned(self, call: Call) -> None:
        """Called when C returns, before its outputs are read or released. It may change `call.cells`."""

    def after(self, call: Call) -> None:
        """Called once for every `before`, when `call` has its result or error."""

    def before_release(self, release: Release) -> None:
        """Called before a release function runs."""

    def after_release(self, release: Release) -> None:
        """Called after a release function has returned."""


class Watch(threading.local):
    """Wraps the steps of a call so that they report to watchers."""

    def __init__(self, watchers: Sequence[Watcher]) -> None:
        self._watchers = watchers
        self._calls: list[Call] = []

    def whole_call(self, entry: FunctionEntry, perform: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any) -> Any:
            call = Call(entry, arguments)
            for watcher in self._watchers:
                watcher.before(call)
            self._calls.append(call)
            try:
                call.result = perform(*arguments)
            except BaseException as error:
                call.error = error
                raise
            finally:
                self._calls.pop()
                for watcher in reversed(self._watchers):
                    watcher.after(call)
            return call.result

        return watched

    def lend(self, param: View, data: bytes) -> bytes | c_void_p:
        for watcher in self._watchers:
            address = watcher.lend(self._calls[-1], param, data)
            if address is not None:
                return c_void_p(address)
        return data

    def c_function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*c_arguments: Any) -> Any:
            call = self._calls[-1]
            call.reached_c = True
            if call.entry.status == "i32":
                call.cells = c_arguments[-1]._obj
                c_arguments = self._with_outputs(call, c_arguments)
            call.status = function(*c_arguments)
            for watcher in reversed(self._watchers):
                watcher.returned(call)
            return call.status

        return watched

    def _with_outputs(self, call: Call, c_arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        kind = call.entry.result.kind
        for watcher in self._watchers if kind is not Kind.VOID else ():
            if (address := watcher.output_cells(call)) is not None:
                outputs = [c_void_p(address), c_void_p(address + LENGTH_OFFSET)][: 1 + (kind in BUFFER_KINDS)]
                return (*c_arguments[: -1 - len(outputs)], *outputs, c_arguments[-1])
        return c_arguments

    def releaser(self, symbol: str, perform: Releaser) -> Releaser:
        def watched(pointer: c_void_p, handle: Handle | None, length: int | None) -> None:
            release = Release(symbol, pointer.value or 0, handle, length, self._calls[-1] if self._calls else None)
            for watcher in self._watchers:
                watcher.before_release(release)
            perform(pointer, handle, length)
            for watcher in reversed(self._watchers):
                watcher.after_release(release)

        return watched
