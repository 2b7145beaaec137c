"""What a run of the fuzzer is asked, what it tells on the way, and what it found."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.audit.fuzz.explorer import Tally
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.replay.program import Program

Stage: TypeAlias = Literal["starting", "searching", "trying threads", "shrinking"]


class Plan(Struct, frozen=True):
    seed: int
    seconds: float = 10.0
    """For the search. Loading the library comes before it, and shrinking after it."""
    entries: Collection[str] = ()
    """The identities to call, besides those that make their handles. Empty for all."""
    has_feedback: bool = False
    """The sandbox builds with `feedback.variant`."""
    replay: Sequence[Program] = ()
    """If there are any, only these programs are audited."""


class Status(Struct, frozen=True):
    stage: Stage
    seconds: float
    calls: int
    failures: int


class Found(Struct, frozen=True):
    finding: Diagnostic
    """Its help ends with the test and the trace's path."""
    module: Path
    """The file that the test belongs in."""
    subject: str
    """The function whose suite it belongs in."""
    group: str | None
    """The calls as a `when` group. None if August cannot spell one of their values."""
    test: str | None
    """That group ready to paste: in a suite, unless the function has one already."""
    trace: Path | None
    """None if the cache could not be written."""


class Fuzzed(Struct):
    """The outcome for one package."""

    errors: Sequence[Diagnostic] = ()
    """Why nothing could be called: a build that failed, a library that does not load, or a fault in the settings."""
    found: list[Found] = []
    tallies: dict[str, Tally] = {}
    """By identity, for each entry that could be called."""
    left_out: dict[str, str] = {}
    """By identity, why an entry was not called."""
    unconfirmed: list[str] = []
    """The C functions that crashed during the search, and not in a fresh process."""
    unavailable: list[str] = []
    """The checks that could not be made, in words that follow "check for"."""
    remarks: list[str] = []
    """Sentences about whatever else was left undone."""
    unreached: dict[Path, list[int]] | None = None
    """The lines of the sources that never ran. None without feedback."""
    loading: CaseResult | None = None
    """It names the library."""
    program_count: int = 0
    seconds: float = 0.0
    was_interrupted: bool = False
