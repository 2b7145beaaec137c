"""What a child tells its parent. It tells as it goes, since it may not live to the end."""

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import Consent
from aug_lsp.interpreter.runtime.outcomes import Outcome, UsedLibrary, Value


class Entered(Struct, frozen=True, tag=True):
    """The next file to which the shared places may refer."""

    path: Path


class Saw(Struct, frozen=True, tag=True):
    value: Value


class Loading(Struct, frozen=True, tag=True):
    """Loading a library runs its constructors. None says that they have returned."""

    name: str | None


class LoadFailed(Struct, frozen=True, tag=True):
    """The failure that follows is the library's, and every case that calls it will meet the same."""


class Remarked(Struct, frozen=True, tag=True):
    sentence: str


class Used(Struct, frozen=True, tag=True):
    library: UsedLibrary


class HeldBack(Struct, frozen=True, tag=True):
    consent: Consent


class Found(Struct, frozen=True, tag=True):
    finding: Diagnostic


class Attached(Struct, frozen=True, tag=True):
    data: bytes


class Finished(Struct, frozen=True, tag=True):
    outcome: Outcome


Event: TypeAlias = Entered | Saw | Loading | LoadFailed | Remarked | Used | HeldBack | Found | Attached | Finished
