"""A call chain for a finding, cut to its first and last calls."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from msgspec import Struct

from aug_lsp.base.wording import counted

Step = TypeVar("Step")
_EACH_END = 4


class CallChain(Struct, Generic[Step], frozen=True):
    steps: tuple[Step, ...] = ()
    skipped: int = 0
    """How many steps were cut from the middle."""

    def extended(self, step: Step) -> "CallChain[Step]":
        if len(self.steps) < 2 * _EACH_END:
            return CallChain((*self.steps, step))
        return CallChain((*self.steps[:_EACH_END], *self.steps[_EACH_END + 1 :], step), self.skipped + 1)

    def reversed(self) -> "CallChain[Step]":
        return CallChain(self.steps[::-1], self.skipped)

    def with_gaps(self) -> Iterator[tuple[Step, int]]:
        """Each step, and how many were left out just before it."""
        return ((step, self.skipped if index == _EACH_END else 0) for index, step in enumerate(self.steps))


def after_gap(skipped: int, message: str) -> str:
    """Prefixes a note in a call chain with the number of calls that were left out before it."""
    return f"{counted(skipped, 'call')} further on, {message}" if skipped else message
