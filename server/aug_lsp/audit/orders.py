"""What an editor asks of the process in `helper.py`, and what comes back. Importing it loads no instrument."""

from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import CaseResult, Request

Kind: TypeAlias = Literal["audit", "fuzz"]


class Order(Struct, frozen=True):
    kind: Kind
    request: Request
    """Its path is any file of the project."""
    entry: str | None = None
    """The identity of the one entry to report on."""
    ids: frozenset[str] | None = None
    """The cases to audit. None for all."""
    seconds: float = 10.0
    may_compile: bool = False
    """Whether the user agreed to compiling the sources, which gives the fuzzer its feedback."""


class Broken(Struct, frozen=True):
    finding: Diagnostic
    entry: str | None
    """The identity of the entry that it is about."""
    module: Path | None = None
    subject: str = ""
    group: str | None = None
    """A `when` group that makes the same calls, for the suite of `subject` in `module`."""


class Verdict(Struct, frozen=True):
    summary: str
    broken: tuple[Broken, ...] = ()
    remarks: tuple[str, ...] = ()
    """Sentences about what was not checked."""
    cases: tuple[tuple[Path, CaseResult], ...] = ()
    is_complete: bool = True


class Reply(Struct, frozen=True):
    """Any number with a step, and then one with a verdict or a refusal."""

    step: str | None = None
    verdict: Verdict | None = None
    refusal: str | None = None
