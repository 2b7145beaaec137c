"""Values as C11 writes them: exact, and in ASCII that cannot end the literal."""

import math
import textwrap
from collections.abc import Iterable
from fractions import Fraction

from aug_lsp.replay.program import bits_of

LONGEST_STRING = 500
"""Compilers need not take long string literals, and people cannot read them."""
_ESCAPES = {ord("\n"): r"\n", ord("\t"): r"\t", ord('"'): r"\"", ord("\\"): r"\\", ord("?"): r"\?"}


def float_literal(number: float) -> str:
    """C may round a decimal either way, so one is used only where there is nothing to round."""
    if not math.isfinite(number):
        return f"from_bits({bits_of(number):#x}u) /* {number} */"
    return repr(number) if Fraction(repr(number)) == number else f"{number.hex()} /* {number!r} */"


def integer_literal(number: int) -> str:
    return "INT64_MIN" if number == -(2**63) else str(int(number))


def string_literal(data: bytes) -> str:
    """Octal escapes have a fixed length, so no digit that follows can join one."""
    return (
        '"' + "".join(_ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data) + '"'
    )


def initializer(items: Iterable[str]) -> str:
    """C has no empty array, and a list's pointer is never null."""
    listed = list(items) or ["0"]
    if len(line := ", ".join(listed)) <= 80:
        return f"{{{line}}}"
    unbreakable = ", ".join(item.replace(" ", "\0") for item in listed)
    lines = textwrap.wrap(unbreakable, 100, break_long_words=False, break_on_hyphens=False)
    return "{\n    " + "\n    ".join(lines).replace("\0", " ") + "\n}"
