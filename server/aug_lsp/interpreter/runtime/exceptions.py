"""The ways in which running code stops short."""

from functools import cache
from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.values import Class, Instance


class Stop(Exception):
    """Each call that it leaves adds its place to `trace`, so the innermost place comes first."""

    def __init__(self, message: str = "", place: Location | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.trace = [] if place is None else [place]


class Unwinding(Stop):
    """Runs `always` blocks and releases on its way out. Any other stop ends the program where it stands."""


class Thrown(Unwinding):
    """An August error. The message is for built-in errors, which have no fields to say what went wrong."""

    def __init__(self, error: Any, place: Location | None = None, message: str = "") -> None:
        super().__init__(message, place)
        self.error = error


class Cancellation(Unwinding):
    """The running task was cancelled. No `catch` sees it."""


class Invalid(Stop):
    """Code that the compiler would reject was reached."""


class Refused(Stop):
    """A native function was not called, because two sides of its contract disagree."""


class Unloadable(Stop):
    """The package's library is there, and the system's loader refuses it."""


class Unsupported(Stop):
    """Something that the interpreter leaves out, or may not do, was reached."""


class Fatal(Stop):
    """An invariant of August's runtime broke."""


class TooDeep(Stop):
    """Calls nest too deeply."""


class Exit(Stop):
    def __init__(self, status: int) -> None:
        super().__init__()
        self.status = status


@cache
def builtin_error_class(name: str) -> Class:
    return Class(name, name)


def builtin_error(name: str, message: str, place: Location | None = None) -> Thrown:
    return Thrown(Instance(builtin_error_class(name), []), place, message)
