"""The messages of a child to its parent. Each is sent at once, because the child may crash before its end."""

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import Consent
from aug_lsp.interpreter.runtime.outcomes import Outcome, UsedLibrary, Value


class Entered(Struct, frozen=True, tag=True):
    """Code of another file has been compiled. The shared places number files in the order of these events."""

    path: Path


class Loading(Struct, frozen=True, tag=True):
    """A library is being loaded, which runs its constructors. The name is None once they have returned."""

    name: str | None


class LoadFailed(Struct, frozen=True, tag=True):
    """A library could not be loaded, so every case that calls it will fail in the same way."""


class Remarked(Struct, frozen=True, tag=True):
    sentence: str


class HeldBack(Struct, frozen=True, tag=True):
    consent: Consent


class Found(Struct, frozen=True, tag=True):
    finding: Diagnostic


class Attached(Struct, frozen=True, tag=True):
    data: bytes


class Viewed(Struct, frozen=True, tag=True):
    """A viewer runs in the child itself. This is sent without a text before the call, and with it afterwards."""

    number: int
    text: str | None = None


Event: TypeAlias = (
    Entered | Loading | LoadFailed | Remarked | HeldBack | Found | Attached | Viewed | Value | UsedLibrary | Outcome
)
"""The `Outcome` comes last."""
