"""The results of a run, as plain data that can be sent to another process."""

from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Location

FailureKind: TypeAlias = Literal[
    "assertion",
    "no-assertion",
    "example",
    "error",
    "invalid",
    "refused",
    "unloadable",
    "unsupported",
    "fatal",
    "too-deep",
    "exit",
]
Fate: TypeAlias = Literal["released", "moved"]


class UsedLibrary(Struct, frozen=True, tag=True):
    name: str
    """Its files, or "the bundled library"."""
    is_bundled: bool


class Value(Struct, frozen=True, tag=True):
    """What a local of a case held, or what a line of an example gave."""

    location: Location
    """The local's name, or the example's statement."""
    statement: Location
    """The statement that gave the value. The editor puts its hint at the end of this."""
    name: str | None
    text: str
    """One line, shortened."""
    full_text: str
    fate: Fate | None = None
    fate_at: Location | None = None
    """For a release at the end of a block, an empty location at that end."""
    library: UsedLibrary | None = None


class Failure(Struct, frozen=True):
    kind: FailureKind
    message: str
    trace: tuple[Location, ...]
    """The innermost place first. The last is in the case's own code."""
    notes: tuple[tuple[Location, str], ...] = ()
    correction: Edit | None = None
    """The edit that makes a failed example expect its actual value."""
    findings: tuple[Diagnostic, ...] = ()
    """The checker's errors in the code that was reached. They are reported instead of `message`."""


class Outcome(Struct, frozen=True, tag=True):
    failures: tuple[Failure, ...] = ()
    result: Value | None = None
    exit_status: int = 0
