"""The exceptions that interrupt running August code."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.outcomes import FailureKind
from aug_lsp.interpreter.runtime.values import Class, Instance


class Stop(Exception):
    """The base of them all. Each call that it passes through appends its place to `trace`, innermost first."""

    kind: FailureKind = "fatal"
    """How it is reported if it ends the program."""

    def __init__(self, message: str = "", place: Location | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.trace = [] if place is None else [place]

    def again(self) -> Self:
        """A copy with its own trace, for raising one failure more than once."""
        copy = Exception.__new__(type(self))
        vars(copy).update(vars(self), trace=list(self.trace))
        return copy


class Unwinding(Stop):
    """A stop that runs `always` blocks and releases owned values. Any other ends the program with no cleanup."""


class Thrown(Unwinding):
    """An August error. The message is for built-in errors, which have no fields to say what went wrong."""

    def __init__(self, error: Any, place: Location | None = None, message: str = "") -> None:
        super().__init__(message, place)
        self.error = error


class FailedAssertion(Thrown):
    def __init__(self, message: str, place: Location, notes: list[tuple[Location, str]]) -> None:
        super().__init__(Instance(builtin_error_class("AssertionError"), []), place, f"assertion failed: {message}")
        self.notes = notes


class Cancellation(Unwinding):
    """The running task was cancelled. No `catch` sees it."""


class Invalid(Stop):
    """Code that the compiler would reject was reached."""

    kind = "invalid"


class Rejected(Invalid):
    """Code was reached in which the checker finds errors."""

    def __init__(self, findings: Sequence[Diagnostic]) -> None:
        super().__init__(findings[0].message, findings[0].location)
        self.findings = tuple(findings)


class Refused(Stop):
    """A native function was not called, because two sides of its contract disagree."""

    kind = "refused"


class Unloadable(Stop):
    """The package's library is there, and the system's loader refuses it."""

    kind = "unloadable"


class Unsupported(Stop):
    """Something that the interpreter leaves out, or may not do, was reached."""

    kind = "unsupported"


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
