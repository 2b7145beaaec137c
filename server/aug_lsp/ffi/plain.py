"""Calls an extern that has no descriptor entry. Its name is its C symbol, and it takes scalars and C strings."""

import ctypes
from collections.abc import Sequence

from aug_lsp.base.wording import listing
from aug_lsp.contract.entries import FunctionEntry, View
from aug_lsp.contract.kinds import FORMS, Kind
from aug_lsp.ffi import inputs
from aug_lsp.ffi.calls import NativeFunction, preparation
from aug_lsp.ffi.cells import SCALAR_TYPES
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.loading import LoadedCode, exported_function
from aug_lsp.ffi.runtime import system_libraries

_RESULT_TYPES: dict[Kind, type | None] = {**SCALAR_TYPES, Kind.BOOL: ctypes.c_bool, Kind.VOID: None}


def bind_plain(name: str, params: Sequence[Kind], result: Kind, code: LoadedCode | None = None) -> NativeFunction:
    if result not in _RESULT_TYPES:
        raise Unavailable(f"the plain C function `{name}` cannot return `{FORMS[result].august or result}`")
    views = [View(kind, f"argument {number}") for number, kind in enumerate(params, 1)]
    entry = FunctionEntry(0, "", name, name, tuple(views), View(result), "direct")
    prepare = preparation(entry, [_lower(name, view) for view in views])
    function = _find(name, _RESULT_TYPES[result], code)
    return lambda *arguments: function(*prepare(arguments))


def _lower(name: str, param: View) -> inputs.Lower:
    if param.kind is Kind.UTF8:
        return lambda value: (str.encode(value),)
    if param.kind not in SCALAR_TYPES:
        raise Unavailable(f"the plain C function `{name}` cannot take `{FORMS[param.kind].august or param.kind}`")
    return inputs.lower_scalar(param)


def _find(name: str, result: type | None, code: LoadedCode | None) -> NativeFunction:
    candidates = [code.find_plain(name, result)] if code else []
    candidates += [exported_function(library, name, result) for library in system_libraries()]
    for function in candidates:
        if function is not None:
            return function
    places = [*(path.name for path in (code.origins if code else ())), "the system's C library"]
    raise Unavailable(f"`{name}` is not a function of {listing(places, 'or')}")
