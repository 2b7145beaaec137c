"""Findings and their fixes, as data."""

from enum import StrEnum

from msgspec import Struct

from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Location


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Note(Struct, frozen=True):
    """A second place that a finding involves, such as the entry that a declaration disagrees with."""

    location: Location
    message: str


class Fix(Struct, frozen=True):
    """Edits that belong together. A safe fix is the only sensible one, and keeps what the program means."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Diagnostic(Struct, frozen=True):
    """One finding. Messages are plain text with code in backticks, and the preferred fix comes first."""

    code: str
    severity: Severity
    location: Location
    message: str
    related: tuple[Note, ...] = ()
    fixes: tuple[Fix, ...] = ()
    help: str | None = None

    @property
    def family(self) -> str:
        return self.code.partition("/")[0]


class Rejection(Struct, frozen=True):
    """A compile error, and the place that it keeps from running. That is the finding's own, unless the cause is far."""

    place: Location
    finding: Diagnostic
