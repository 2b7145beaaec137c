"""The built-in functions and constructors."""

import os
from collections.abc import Callable
from typing import Any

from aug_lsp.interpreter.builtins.methods import builtin
from aug_lsp.interpreter.runtime.exceptions import (
    Exit,
    Invalid,
    Thrown,
    Unsupported,
    builtin_error,
    builtin_error_class,
)
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.print_format import printed
from aug_lsp.interpreter.runtime.values import VOID, Routine, Shared, Table, encode
from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS

_WEB_LAYER = ("Json", "Html", "Headers", "Http", "ServerEvent", "Rsa")


def builtin_function(machine: Machine, name: str) -> Routine:
    surroundings = machine.surroundings

    def write_line(value: Any) -> Any:
        surroundings.write(encode(printed(value, machine.natives)) + b"\n")
        return VOID

    def with_files(access: Callable[..., Any]) -> Callable[..., Any]:
        def run(path: str, *more: str) -> Any:
            surroundings.require("files")
            try:
                return access(encode(path), *more)
            except (OSError, ValueError) as error:
                raise _file_error(path, error) from None

        return run

    functions: dict[str, tuple[str, Callable[..., Any]]] = {
        "print": ("T value", write_line),
        "arguments": ("", lambda: list(surroundings.arguments)),
        "read_file": ("string path", with_files(_read_file)),
        "write_file": ("string path, string content", with_files(_write_file)),
        "exit": ("int status", _exit),
        "c_int": ("int value", _c_int),
        "int": ("int value", lambda value: value),
        "Map": ("", lambda: Table("Map")),
        "Shared": ("T value", Shared),
    }
    if name in functions:
        routine = builtin(name, *functions[name])
        routine.owned = (0,) if name == "Shared" else ()
        return routine
    if name in BUILTIN_ERRORS:
        return builtin_error_class(name).constructor
    if name.startswith(_WEB_LAYER):
        raise Unsupported(f"`{name}` belongs to the web layer, which is not supported")
    raise Invalid(f"`{name}` cannot be called")


def _read_file(path: bytes) -> str:
    with open(path, "rb") as file:
        text = file.read().decode()
    if "\0" in text:
        raise ValueError("it holds a NUL")
    return text


def _write_file(path: bytes, content: str) -> Any:
    with open(path, "wb") as file:
        file.write(encode(content))
    return VOID


def _file_error(path: str, error: Exception) -> Thrown:
    if isinstance(error, OSError) and error.errno:
        return builtin_error("FileError", f"{path}: {os.strerror(error.errno)}")
    return builtin_error("FileError", f"{path}: {'it is not UTF-8' if isinstance(error, UnicodeError) else error}")


def _exit(status: int) -> None:
    raise Exit(status if 0 <= status <= 255 else 1)


def _c_int(value: int) -> int:
    if not -(2**31) <= value < 2**31:
        raise builtin_error("ConversionError", f"{value} does not fit in a `c_int`")
    return value
