"""Files that are not UTF-8 text."""

import re

from aug_lsp.base.text import is_utf16
from aug_lsp.syntax.nodes import Problem

_SAMPLE = 4096


def encoding_problem(data: bytes) -> Problem | None:
    """Checks for UTF-8. The kind is "encoding" if the file is not worth parsing, "invalid" for a few bad bytes."""
    if data.isascii() and b"\0" not in data:
        return None
    if is_utf16(data):
        return Problem("encoding", 0, 0, "this file is saved as UTF-16; save it as UTF-8")
    sample = data[:_SAMPLE].decode("utf-8", "replace")
    controls, undecoded = len(re.findall(r"[\x00-\x08\x0e-\x1f]", sample)), sample.count("\ufffd")
    if (undecoded or "\0" in sample) and controls > 1 and 10 * (controls + undecoded) > len(sample):
        return Problem("encoding", 0, 0, "this file holds binary data, not August source")
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return Problem("invalid", error.start, error.end, invalid_byte(data[error.start]))
    return None


def line_end_problem(data: bytes) -> Problem | None:
    """Detects lines that end with CR alone. An editor shows them as lines, but the compiler reads one long line."""
    if b"\n" in data.rstrip() or b"\r" not in data.strip():
        return None
    return Problem("encoding", 0, 0, "this file ends its lines with CR alone; save it with LF or CRLF")


def invalid_byte(byte: int) -> str:
    return f"the byte 0x{byte:02X} is not valid UTF-8; save the file as UTF-8"
