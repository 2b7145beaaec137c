"""What an editor's process and its helper say to each other."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.evaluation.results import CaseResult, Policy
from aug_lsp.project.settings import Settings


class Order(Struct, frozen=True, tag=True):
    """A `Request`, with its overrides in a form that has types."""

    number: int
    path: Path
    buffers: dict[Path, bytes]
    settings: Settings
    overridden: tuple[str, ...]
    policy: Policy
    case_id: str | None
    code: str | None
    job_maker: str | None


class Stop(Struct, frozen=True, tag=True):
    """Any message ends the order before it. This one asks for nothing else."""


class Reply(Struct, frozen=True):
    """An order gets one for each case, and then one without a result."""

    number: int
    result: CaseResult | None = None
    position: int = 0
    """Where the case starts in its file."""
    refusal: str | None = None
