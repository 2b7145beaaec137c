"""Implements the built-in functions and constructors that `semantics.types.builtins` declares."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from aug_lsp.interpreter.builtins.methods import builtin
from aug_lsp.interpreter.runtime.exceptions import (
    Exit,
    Invalid,
    Unsupported,
    builtin_error,
    builtin_error_class,
)
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.print_format import printed
from aug_lsp.interpreter.runtime.values import VOID, Routine, Shared, Table, encode, set_of
from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS
from aug_lsp.semantics.types.builtins import FUNCTIONS

WEB_LAYER = frozenset({"Json", "Headers", "HttpRequest", "HttpResponse", "HttpTestClient", "ServerEvent"})
"""The built-in types whose constructors and methods are not implemented."""


def builtin_function(machine: Machine, name: str) -> Routine:
    if name in IMPLEMENTATIONS:
        return builtin(FUNCTIONS[name], partial(IMPLEMENTATIONS[name], machine))
    if name in BUILTIN_ERRORS:
        return builtin_error_class(name).constructor
    if name in WEB_LAYER:
        raise Unsupported(f"`{name}` belongs to the web layer, which is not supported")
    raise Invalid(f"`{name}` cannot be called")


def _print(machine: Machine, value: Any) -> Any:
    machine.environment.write(encode(printed(value, machine.natives)) + b"\n")
    return VOID


@contextmanager
def _file_access(machine: Machine, path: str) -> Iterator[None]:
    """Requires the permission to use files, and turns a failure into August's `FileError`."""
    machine.environment.require("files")
    try:
        yield
    except (OSError, ValueError) as error:
        reason = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        if isinstance(error, OSError) and error.errno:
            reason = os.strerror(error.errno)
        raise builtin_error("FileError", f"{path}: {reason}") from None


def _read_file(machine: Machine, path: str) -> str:
    with _file_access(machine, path), open(encode(path), "rb") as file:
        text = file.read().decode()
        if "\0" in text:
            raise ValueError("it holds a NUL")
        return text


def _write_file(machine: Machine, path: str, content: str) -> Any:
    with _file_access(machine, path), open(encode(path), "wb") as file:
        file.write(encode(content))
    return VOID


def _exit(_: Machine, status: int) -> None:
    raise Exit(status if 0 <= status <= 255 else 1)


def _c_int(_: Machine, value: int) -> int:
    if not -(2**31) <= value < 2**31:
        raise builtin_error("ConversionError", f"{value} does not fit in a `c_int`")
    return value


IMPLEMENTATIONS: dict[str, Callable[..., Any]] = {
    "print": _print,
    "arguments": lambda machine: list(machine.environment.arguments),
    "read_file": _read_file,
    "write_file": _write_file,
    "exit": _exit,
    "c_int": _c_int,
    "int": lambda _, value: value,
    "List": lambda _, *items: list(items),
    "Set": lambda _, *items: set_of(list(items)),
    "Map": lambda _: Table("Map"),
    "Tuple": lambda _, *items: items,
    "Shared": lambda _, value: Shared(value),
}
"""Each takes the machine, then the arguments in declared order."""
