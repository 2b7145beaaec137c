"""Binds a function so that each call waits briefly for a second thread's call, and the two start together."""

import ctypes
import os
import platform
from ctypes import c_double, c_uint64
from typing import Any

from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.ffi.calls import Binder, NativeFunction
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.runtime import shipped_library

_REGISTERS = 8
_SPARE_WORDS = [c_uint64()] * _REGISTERS
_SPARE_FLOATS = [c_double()] * _REGISTERS
_KNOWN_PROCESSORS = ("x86_64", "amd64", "aarch64", "arm64")


def bind_gated(library: Library, entry: FunctionEntry, entries: Entries) -> NativeFunction:
    if platform.machine().lower() not in _KNOWN_PROCESSORS:
        return library.bind(entry, entries)
    return _GatedBinder(library.code, entries, None).bind(entry)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_for(threads: int) -> None:
    """Each of the threads must `leave` when it has made its calls. On one core none waits, since none could meet."""
    instruments().aug_lsp_open_gate(threads if core_count() > 1 else 1)


def leave() -> None:
    instruments().aug_lsp_leave_gate()


def has_failed() -> bool:
    """Whether, since it was opened, calls waited for one another and none met."""
    return bool(instruments().aug_lsp_gate_has_failed())


class _GatedBinder(Binder):
    def c_function(self, entry: FunctionEntry) -> NativeFunction:
        return _through_gate(super().c_function(entry))


def _through_gate(function: Any) -> NativeFunction:
    name = "aug_lsp_meet_and_call_for_float" if function.restype is c_double else "aug_lsp_meet_and_call"
    gate = ctypes.CDLL(str(shipped_library("_audit")))[name]
    gate.restype = function.restype

    def call(*arguments: Any) -> Any:
        floats = [argument for argument in arguments if isinstance(argument, c_double)]
        words = [argument for argument in arguments if not isinstance(argument, c_double)]
        if max(len(words), len(floats)) > _REGISTERS:
            return function(*arguments)
        return gate(*words, *_SPARE_WORDS[len(words) :], *floats, *_SPARE_FLOATS[len(floats) :], function)

    return call
