"""What the child reports about each program that it ran."""

from typing import Any, TypeAlias

from msgspec import Struct

from aug_lsp.replay.observations import symbol_of
from aug_lsp.replay.program import Program

CRASH, SLOW, INVALID = "crash", "slow", "invalid"
"""Three kinds of symptom: a death, a limit, and a result that August refuses."""
UNTOUCHED = "untouched"
"""The kind of symptom that means something only if the function never touches its output."""

Key: TypeAlias = tuple[str, str, str, bool]


class Answer(Struct, frozen=True, array_like=True):
    """What one call gave."""

    position: int
    allocations: int
    callers: list[int]
    """For each allocation, a number for the code that asked for it. Empty if there were very many."""
    error_code: int | None
    """None for a success, and 0 for a result that August refuses."""
    value: Any
    """The result or the error's message. None for a handle, and for a result that is too large to feed back."""


class Symptom(Struct, frozen=True, array_like=True):
    """A sign of a broken promise, which is yet to be confirmed."""

    kind: str
    """A `FaultKind`, the lower-case name of a `Misuse` or an `Access`, "leak", "files", "unwritten", or one above."""
    symbol: str
    """The C function that was running."""
    position: int
    detail: str = ""
    """What tells two crashes of one function apart."""
    is_starved: bool = False
    """An allocation was made to fail in its program."""

    @property
    def key(self) -> Key:
        """It is equal for one fault in different programs."""
        return self.kind, self.symbol, self.detail, self.is_starved


def symptom_at(program: Program, kind: str, position: int, detail: str = "") -> Symptom:
    return Symptom(
        kind, symbol_of(program, program.steps[position]), position, detail, program.starved_call is not None
    )


class Outcome(Struct, frozen=True, array_like=True):
    answers: list[Answer]
    symptoms: list[Symptom]
    writes_output: list[str] = []
    """The symbols that have written an output for the first time in this process."""
    reached_new_code: bool = False
    compared: list[tuple[bytes, bytes]] = []
    """What the library wanted and what it saw, in the comparisons that it made. Only a few programs report them."""

    @property
    def is_clean(self) -> bool:
        return all(symptom.kind == UNTOUCHED for symptom in self.symptoms)
