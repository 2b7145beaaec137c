"""The messages that the inspector sends about a run. They are sent as it goes, since the child may crash."""

from bisect import bisect_left
from mmap import PAGESIZE
from typing import Literal, TypeAlias

from msgspec import Struct, structs

from aug_lsp.audit.instruments.examiner import FaultKind
from aug_lsp.base.text import Location
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.replay.program import Call, Step
from aug_lsp.replay.record.journal import JournalLine, assemble
from aug_lsp.tracing.results import messages_in


class Site(Struct, frozen=True, tag=True):
    """A C function, and the place in the case that led to it. No site has the number 0."""

    number: int
    symbol: str
    identity: str | None
    """The entry's identity, or None for a release function."""
    place: Location
    made_by: int = 0
    """For a release: the site that made what it releases."""
    is_after_failure: bool = False
    """It releases an output that a failure left set."""
    failing_allocation: int = 0


class Loan(Struct, frozen=True, tag=True):
    site: int
    param: int
    """The parameter's index in its entry."""
    part: Literal["whole", "item", "pointers", "lengths"]
    address: int
    size: int


class Fault(Struct, frozen=True, tag=True):
    site: int
    kind: FaultKind
    text: str
    """Completes "the function ..."."""


class Gap(Struct, frozen=True, tag=True):
    """A check that was not made on some call of this site."""

    site: int
    reason: str


class Busy(Struct, frozen=True, tag=True):
    """The case makes so many calls that watching them slows it down."""


class Tally(Struct, frozen=True, tag=True):
    """The last line."""

    counts: dict[int, int]
    """How often each site was called."""
    writes_output: set[str]
    """The symbols that wrote an output on some success."""
    unavailable: list[str]
    """The checks that could not be made in this process."""


Line: TypeAlias = Site | Loan | Fault | Gap | Busy | Tally | JournalLine


class Journal:
    def __init__(self, result: CaseResult) -> None:
        lines = messages_in(result, Line)
        self.sites = {line.number: line for line in lines if isinstance(line, Site)}
        self.loans = sorted((line for line in lines if isinstance(line, Loan)), key=lambda loan: loan.address)
        self.faults = [line for line in lines if isinstance(line, Fault)]
        self.gaps = [line for line in lines if isinstance(line, Gap)]
        self.is_busy = Busy() in lines
        self.tally = next((line for line in lines if isinstance(line, Tally)), None)
        self.code_map = result.code_map
        program, self.run = assemble((line for line in lines if isinstance(line, JournalLine)), None, None)
        self.program = structs.replace(program, steps=tuple(map(self._with_failure, program.steps)))

    def _with_failure(self, step: Step) -> Step:
        """The recorder does not know which allocation of a call was made to fail."""
        if isinstance(step, Call) and (rank := self.sites[step.site].failing_allocation):
            return structs.replace(step, failing_allocation=rank)
        return step

    def loan_around(self, address: int) -> Loan | None:
        """The lent input whose pages or guard pages hold the address."""
        page = address // PAGESIZE
        at = bisect_left(self.loans, page, key=lambda loan: (loan.address + loan.size) // PAGESIZE)
        return next((loan for loan in self.loans[at : at + 1] if loan.address // PAGESIZE - 1 <= page), None)
