"""Prints values as exact C11 literals, in ASCII and with escapes."""

import math
import textwrap
from collections.abc import Iterable
from fractions import Fraction

from aug_lsp.replay.program import bits_of

LONGEST_STRING = 500
"""Compilers need not take long string literals, and people cannot read them."""
_ESCAPES = {ord("\n"): r"\n", ord("\t"): r"\t", ord('"'): r"\"", ord("\\"): r"\\", ord("?"): r"\?"}


def float_literal(number: float) -> str:
    """A decimal if it is exact, and otherwise hexadecimal, since C may round a decimal either way."""
    if not math.isfinite(number):
        return f"from_bits({bits_of(number):#x}u) /* {number} */"
    return repr(number) if Fraction(repr(number)) == number else f"{number.hex()} /* {number!r} */"


def integer_literal(number: int) -> str:
    return "INT64_MIN" if number == -(2**63) else str(int(number))


def string_literal(data: bytes) -> str:
    """A string with octal escapes, whose fixed length keeps a following digit from joining them."""
    return (
        '"' + "".join(_ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data) + '"'
    )


def initializer(items: Iterable[str]) -> str:
    """An array initializer. An empty list gets one item, since C has no empty array and the pointer is never null."""
    listed = list(items) or ["0"]
    if len(line := ", ".join(listed)) <= 80:
        return f"{{{line}}}"
    unbreakable = ", ".join(item.replace(" ", "\0") for item in listed)
    lines = textwrap.wrap(unbreakable, 100, break_long_words=False, break_on_hyphens=False)
    return "{\n    " + "\n    ".join(lines).replace("\0", " ") + "\n}"
