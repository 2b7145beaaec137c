"""Values for a parameter: its edges, random ones, and small changes to a given one. All lie within its bounds."""

import math
import sys
from functools import cache
from random import Random
from typing import Any

from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import Kind

LONGEST = 70_000
"""No generated text or buffer has more items than this."""

_WIDTHS = {Kind.I64: 64, Kind.I32: 32}
_INTEGERS = [
    *(0, 1, -1, 2),
    *(sign * 2**bits + step for step in (0, -1, 1) for bits in (31, 63, 32, 7, 8, 15, 16) for sign in (1, -1)),
    *(3, 10, 64, 100, 512, 1000, 1024, 4096, 4097, 2**20, 2**53 + 1, 2**61, 2**62),
]
_FLOATS = [
    *(0.0, math.nan, math.inf, -math.inf, -1.0, -0.0, 1.0, 0.5, sys.float_info.max, -sys.float_info.max, 5e-324),
    *(sys.float_info.min, 2.0**31, -(2.0**31) - 1, 2.0**32, 2.0**53, 2.0**63, -(2.0**63), 1e39, 256.0),
]
_SIZES = [2, 3, 8, 16, 17, 33, 64, 65, 128, 255, 256, 257, 512, 513, 1024, 1025, 4096, 4097, 65_536, 65_537]
# Of two runs of a two-byte character that start one byte apart, one has a character across any given cut.
_ACROSS_CUTS = [start + "é" * count for count in (300, 2_100, 33_000) for start in ("", "a")]
_WORDS = [
    *("", "a", "\0", "a\0b", "é", "€", "😀", " ", "\n", "0", "-1", "99999999999999999999", "1e999", "%s%s%s%s%n"),
    *("'", '"', "\\", ",", ";", "(", "[", "{", "\ufeff", "\U0010ffff", "İ", "ß", "e\u0301"),
]
_TEXTS = [*_WORDS[:4], *_ACROSS_CUTS, *_WORDS[4:], "€" * 400, "😀" * 300, *("a" * size for size in _SIZES)]
_BYTES = [
    *(b"", b"\0", b"a", b"\xff", b"\x80", b"a\0b", b"\0" * 64, b"\xff" * 64, bytes(range(256))),
    *(b"a" * size for size in _SIZES),
    *(text.encode() for text in _ACROSS_CUTS[:2]),
    (b"ab" * 3000),
]
_FLOAT_LISTS = [
    [],
    *([number] for number in _FLOATS),
    *([1.0, number, 2.0] for number in _FLOATS[1:4]),
    [sys.float_info.max] * 2,
    *([float(size - at) for at in range(size)] for size in _SIZES if size < 5000),
]
_TEXT_LISTS = [
    *([], [""], ["a"], ["a", "a"], ["a", "", "b"]),
    *([text] for text in (*_WORDS[2:7], *_ACROSS_CUTS[:4], "a" * 65_537)),
    *([f"w{at}" for at in range(size)] for size in (2, 3, 17, 65, 257, 1025)),
]
_EDGES: dict[Kind, list[Any]] = {
    Kind.F64: _FLOATS,
    Kind.BOOL: [False, True],
    Kind.UTF8: _TEXTS,
    Kind.BYTES: _BYTES,
    Kind.F64_LIST: _FLOAT_LISTS,
    Kind.UTF8_LIST: _TEXT_LISTS,
    Kind.RESOURCE: [],
}
_LETTERS = "abcxyzABC0123456789 .,-_:=é€\0"


def admits(param: View, value: Any) -> bool:
    """Whether a value of the parameter's kind can be passed for it."""
    if param.kind not in _WIDTHS:
        return True
    low, high = param.bounds
    return bool(low <= value <= high)


@cache
def edges(param: View) -> list[Any]:
    """The values at which mistakes are likeliest, the most telling first."""
    if param.kind not in _WIDTHS:
        return _EDGES[param.kind]
    low, high = param.bounds
    return [number for number in dict.fromkeys([low, high, *_INTEGERS, low + 1, high - 1]) if low <= number <= high]


def weight(value: Any) -> int:
    """A guess at the cost of passing a value. Each text of a list gets guard pages, and often an allocation."""
    if isinstance(value, list):
        return sum(100 + len(item) if isinstance(item, str) else 8 for item in value)
    return len(value) if isinstance(value, str | bytes) else 0


def ordinary(param: View, random: Random) -> Any:
    """A small value, which a function is likely to accept."""
    size = random.choice((1, 1, 2, 3, 3, 4, 5, 8, 12, 24))
    match param.kind:
        case Kind.BOOL:
            return random.random() < 0.5
        case Kind.F64:
            return _ordinary_float(random)
        case Kind.F64_LIST:
            return [_ordinary_float(random) for _ in range(size)]
        case Kind.UTF8:
            return _ordinary_text(size, random)
        case Kind.UTF8_LIST:
            return [_ordinary_text(random.randint(1, 4), random) for _ in range(size // 2)]
        case Kind.BYTES:
            return random.randbytes(size) if random.random() < 0.5 else _ordinary_text(size, random).encode()
    low, high = param.bounds
    number = random.randrange(random.choice((4, 4, 16, 128, 5000)))
    return number if low <= number <= high else min(low + number, high) if low > 0 else max(high - number, low)


def changed(param: View, value: Any, tokens: list[bytes], random: Random) -> Any:
    """The value with one small change. `tokens` are pieces of other inputs, and what the library compared them with."""
    match param.kind:
        case Kind.BOOL:
            return not value
        case Kind.F64:
            return random.choice((-value, value * 2, value / 2, value + 1, math.nextafter(value, math.inf)))
        case Kind.F64_LIST:
            number = random.choice(_FLOATS) if random.random() < 0.4 else _ordinary_float(random)
            return _spliced(value, [number], random)[:5000]
        case Kind.UTF8:
            return _changed_text(value, tokens, random)
        case Kind.UTF8_LIST:
            return _spliced(value, [_changed_text(random.choice(value or [""]), tokens, random)], random)[:2000]
        case Kind.BYTES:
            return _changed_bytes(value, tokens, random)
    step, bit = random.randint(-8, 8), 1 << random.randrange(_WIDTHS[param.kind] - 1)
    low, high = param.bounds
    return min(max(random.choice((value + step, value + step, value * 2, value // 2, -value, value ^ bit)), low), high)


def with_compared(param: View, value: Any, wanted: bytes, seen: bytes) -> list[Any]:
    """The value with `wanted` in each of the first few places where it has `seen`, which the library compared."""
    if param.kind in _WIDTHS:
        if len(seen) not in (1, 2, 4, 8) or seen != (value % 256 ** len(seen)).to_bytes(len(seen), "little"):
            return []
        number = int.from_bytes(wanted[:8], "little", signed=True)
        return [near for near in (number, number + 1, number - 1) if admits(param, near)]
    if param.kind not in (Kind.UTF8, Kind.BYTES):
        return []
    data = value.encode() if param.kind is Kind.UTF8 else value
    # C widens a byte to an int before it compares it, and a format may hold its numbers in either byte order.
    width = max(len(wanted.rstrip(b"\0")), len(seen.rstrip(b"\0")), 1)
    forms = dict.fromkeys([(wanted[:width], seen[:width]), (wanted[:width][::-1], seen[:width][::-1]), (wanted, seen)])
    found = [data[:at] + new + data[at + len(old) :] for new, old in forms for at in _places(data, old)]
    if (number := int.from_bytes(wanted[:8], "little")) < LONGEST and int.from_bytes(seen, "little") == len(data):
        found += (data.ljust(size, b"a")[:size] for size in (number, number + 1))
    return [item.decode(errors="ignore") for item in found] if param.kind is Kind.UTF8 else found


def _places(data: bytes, piece: bytes) -> list[int]:
    places: list[int] = []
    while len(places) < 8 and (at := data.find(piece, places[-1] + 1 if places else 0)) >= 0:
        places.append(at)
    return places


def _ordinary_float(random: Random) -> float:
    return random.randint(-8, 40) / random.choice((1, 1, 4))


def _ordinary_text(size: int, random: Random) -> str:
    return "".join(random.choices(_LETTERS[: random.choice((3, 19, len(_LETTERS)))], k=size))


def _changed_text(text: str, tokens: list[bytes], random: Random) -> str:
    roll = random.random()
    if roll < 0.4 and tokens:
        words = text.split(" ")
        return " ".join(_spliced(words, [random.choice(tokens).decode(errors="ignore")], random))[:LONGEST]
    piece = random.choice(_TEXTS if roll > 0.92 else _WORDS if roll > 0.7 else _LETTERS)
    return str(_spliced(text, piece, random))[:LONGEST]


def _changed_bytes(data: bytes, tokens: list[bytes], random: Random) -> bytes:
    roll = random.random()
    if roll < 0.6 and data:
        at, width = random.randrange(len(data)), random.choice((1, 1, 2, 4, 8))
        if roll < 0.3:
            piece = bytes([data[at] ^ 1 << random.randrange(8)])
        else:
            piece = (random.choice(_INTEGERS) % 256**width).to_bytes(width, random.choice(("little", "big")))
        return data[:at] + piece + data[at + len(piece) :]
    piece = random.choice(tokens) if tokens and roll > 0.8 else random.randbytes(random.randint(1, 4))
    return bytes(_spliced(data, piece, random))[:LONGEST]


def _spliced(items: Any, piece: Any, random: Random) -> Any:
    """A sequence with `piece` put in, or with a stretch of it removed, replaced or repeated."""
    start = random.randint(0, len(items))
    end = min(start + random.choice((1, 1, 2, 4, 16)), len(items))
    match random.randrange(8):
        case 0:
            return items[:start] + items[end:]
        case 1:
            return items[:start]
        case 2:
            return items[:start] + items[start:end] * random.choice((2, 2, 3, 40)) + items[end:]
        case 3 | 4 | 5:
            return items[:start] + piece + items[end:]
    return items[:start] + piece + items[start:]
