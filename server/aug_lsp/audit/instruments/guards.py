"""Copies inputs to read-only pages that end at a guard page, and makes them inaccessible after the call."""

from enum import IntEnum

from msgspec import Struct

from aug_lsp.audit.instruments.compiled import STACK_DEPTH, Stack, instruments
from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import Kind
from aug_lsp.process.shared_memory import SharedMemory

_CAPACITY = 65_536
_RUNNING, _COUNT, _HEAD_CELLS = 0, 1, 2
_CELLS_PER_TOUCH = 3 + STACK_DEPTH


class Access(IntEnum):
    """The kind of a forbidden access. The numbers are guard.c's page states."""

    WRITTEN = 1
    READ_OUTSIDE = 2
    WRITTEN_OUTSIDE = 3
    KEPT = 4


class Touch(Struct, frozen=True):
    address: int
    access: Access
    running: int
    """The value of `Guards.running` at the time."""
    stack: Stack


def may_be_null(param: View, data: bytes) -> bool:
    """Whether August may pass a null pointer for this input. It never does for a list."""
    return not data and param.kind in (Kind.UTF8, Kind.BYTES)


class Guards:
    """The child lends, and the parent can read the touches however the child ends."""

    def __init__(self) -> None:
        self._shared = SharedMemory(_HEAD_CELLS + _CAPACITY * _CELLS_PER_TOUCH)
        self._is_ready: bool | None = None

    @property
    def running(self) -> int:
        """The caller's number for the C function that is running, or 0."""
        return self._shared.cells[_RUNNING]

    @running.setter
    def running(self, number: int) -> None:
        self._shared.cells[_RUNNING] = number

    def lend(self, data: bytes) -> int | None:
        """The address of a guarded copy, or None when there is no room for one."""
        if self._is_ready is None:
            self._is_ready = bool(instruments().aug_lsp_start_guarding(self._shared.address, _CAPACITY))
        return instruments().aug_lsp_lend(data, len(data)) if self._is_ready else None

    def revoke(self, address: int, size: int) -> None:
        instruments().aug_lsp_revoke(address, size)

    def reset(self) -> None:
        """Forget all loans and touches, so that their addresses can be lent again."""
        self._shared.cells[_COUNT], self._is_ready = 0, None

    def touches(self) -> list[Touch]:
        starts = range(_HEAD_CELLS, len(self._shared.cells), _CELLS_PER_TOUCH)[: self._shared.cells[_COUNT]]
        rows = (self._shared.cells[start : start + _CELLS_PER_TOUCH] for start in starts)
        return [Touch(row[0], Access(row[1]), row[2], tuple(filter(None, row[3:]))) for row in rows if row[1]]
