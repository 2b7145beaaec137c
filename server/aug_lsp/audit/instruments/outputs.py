"""Checks the error record and the result that a call has just written."""

from aug_lsp.base.wording import counted
from aug_lsp.ffi.cells import MESSAGE_CAPACITY
from aug_lsp.ffi.watching import Call

_UNTOUCHED = bytes(MESSAGE_CAPACITY)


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
