"""Checks the error record and the result that a call has just written."""

import ctypes
import json
import mmap
from functools import cache

from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.base.wording import counted
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind
from aug_lsp.ffi.cells import ERROR_OFFSET, LENGTH_OFFSET, MESSAGE_CAPACITY
from aug_lsp.ffi.watching import Call

_QUOTED_LENGTH = 80
_UNTOUCHED = bytes(MESSAGE_CAPACITY)


class WatchedCells:
    """An output and a length on two new pages. They start at zero as usual, and the system knows if they are used."""

    def __init__(self) -> None:
        self._pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
        self._start = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        self.address = self._start + mmap.PAGESIZE - LENGTH_OFFSET

    def was_touched(self, page: int) -> bool:
        return bool(instruments().aug_lsp_was_touched(self._start + page * mmap.PAGESIZE))

    def hand_over(self, call: Call) -> str | None:
        """Copy the outputs to the call's own cells. Returns the name of one that it should have touched and did not."""
        assert call.cells is not None
        has_output, has_length = self.was_touched(0), self.was_touched(1)
        ctypes.memmove(ctypes.byref(call.cells), self.address, ERROR_OFFSET)
        if not has_output and not has_length:
            return "its output"
        is_unmeasured = call.entry.result.kind in BUFFER_KINDS and call.cells.pointer and not has_length
        return "the length of its output" if is_unmeasured else None


@cache
def sees_touches() -> bool:
    return not WatchedCells().was_touched(0)


def result_bytes(call: Call) -> int:
    """The size of the buffer that a call returned, or 0 for another kind of result."""
    kind = call.entry.result.kind
    if call.cells is None or kind not in BUFFER_KINDS:
        return 0
    return int(call.cells.length) * (ctypes.sizeof(ctypes.c_double) if kind is Kind.F64_LIST else 1)


def status_fault(call: Call) -> str | None:
    """How the status and the error record disagree, in words that follow the function's name."""
    if (cells := call.cells) is None:
        return None
    if call.status:
        is_empty = not cells.code and not cells.message_length
        return f"failed with status {call.status}, but left its error record empty" if is_empty else None
    if not cells.code and not (cells.message_length and cells.message[0]):
        return None
    message = bytes(cells.message)[: cells.message_length].decode(errors="replace")
    said = f": {json.dumps(message[:_QUOTED_LENGTH], ensure_ascii=False)}" if message else ""
    return f"reported success, but filled its error record with code {cells.code}{said}"


def record_fault(call: Call) -> str | None:
    """What is wrong with the error record, in words that follow the function's name."""
    if call.cells is None:
        return None
    if (beyond := bytes(call.cells.beyond)) != _UNTOUCHED:
        excess = len(beyond.rstrip(b"\0"))
        return f"wrote at least {counted(excess, 'byte')} past the end of its error record"
    if not call.status:
        return None
    length, written = call.cells.message_length, bytes(call.cells.message)
    if length > MESSAGE_CAPACITY:
        return f"set `message_length` to {length:,}, but the record holds {MESSAGE_CAPACITY} bytes"
    if length == 0:
        return "wrote an error message, but left `message_length` at 0" if written[0] else None
    try:
        written[:length].decode()
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            return "cut its error message in the middle of a character"
        return f"wrote an error message that is not UTF-8, from byte {error.start} on"
    # A message may quote its input, and an input may hold NUL.
    if written[length - 1] == 0 and not any(map(_holds_nul, call.arguments)):
        text_length = len(written[:length].rstrip(b"\0"))
        return f"set `message_length` to {length}, but its message has {counted(text_length, 'byte')}"
    return None


def bounds_fault(call: Call) -> str | None:
    """How the result breaks its bounds, in words that follow the function's name."""
    view = call.entry.result
    if (view.minimum is None and view.maximum is None) or (call.cells is not None and call.status):
        return None
    value = call.status if call.cells is None else getattr(call.cells, view.kind.value)
    if view.minimum is not None and value < view.minimum:
        return f"returned {value}, but its entry promises at least {view.minimum}"
    if view.maximum is not None and value > view.maximum:
        return f"returned {value}, but its entry promises at most {view.maximum}"
    return None


def _holds_nul(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_holds_nul, value))
    return (isinstance(value, str) and "\0" in value) or (isinstance(value, bytes) and 0 in value)
