"""Finds a simpler value for which a test still holds: nearer to zero, shorter, and made of plain items."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from aug_lsp.replay.program import identical

Holds: TypeAlias = Callable[[Any], bool]
Number = TypeVar("Number", int, float)

_MISSES_PER_SIZE = 4
_SHORT = 16
_BISECTED = 2**20


def simplest(value: Any, holds: Holds) -> Any:
    """`holds` is asked about one candidate after another. The last for which it was true is returned, or `value`."""
    if isinstance(value, bool):
        return value and not holds(False)
    if isinstance(value, int):
        return _integer(value, holds)
    if isinstance(value, float):
        return _first(value, [0.0, 1.0, -1.0, *([float(round(value))] if math.isfinite(value) else [])], holds)
    value = _plainer(_shorter(value, holds), holds)
    for at in range(len(value)) if isinstance(value, list) and len(value) <= _SHORT else ():
        value = _with_simplest_item(value, at, holds)
    return value


def _first(value: Number, candidates: list[Number], holds: Holds) -> Number:
    """The first candidate that holds. Those after the value itself are no simpler than it."""
    for candidate in candidates:
        if identical(candidate, value) or holds(candidate):
            return candidate
    return value


def _integer(value: int, holds: Holds) -> int:
    sign = -1 if value < 0 else 1
    value = _first(value, [0, 1, *([-1] if value < 0 else [])], holds)
    if abs(value) <= 1:
        return value
    # First the least power of two, since the edges of a type lie there. `high` stands for the value itself at first.
    low, high = 0, (abs(value) - 1).bit_length()
    while high - low > 1:
        middle = (low + high) // 2
        if holds(sign * 2**middle):
            high, value = middle, sign * 2**middle
        else:
            low = middle
    failing = 2**low
    while abs(value) <= _BISECTED and abs(value) - failing > 1:
        middle = (failing + abs(value)) // 2
        if holds(sign * middle):
            value = sign * middle
        else:
            failing = middle
    return value


def _shorter(items: Any, holds: Holds) -> Any:
    """Drop stretches of half the length, then of a quarter, and so on, from the end backwards."""
    if not items or holds(items[:0]):
        return items[:0]
    size = max(len(items) // 2, 1)
    while size:
        end, misses = len(items), 0
        while end > 0 and len(items) > size and (misses < _MISSES_PER_SIZE or len(items) <= _SHORT):
            if holds(candidate := items[: max(end - size, 0)] + items[end:]):
                items = candidate
            else:
                misses += 1
            end = max(end - size, 0)
        size = min(size // 2, len(items))
    return items


def _plainer(items: Any, holds: Holds) -> Any:
    """Put plain items in place of all of them, else of each half, and so on. It keeps the length in bytes."""
    size = len(items)
    while size:
        misses = 0
        for start in range(0, len(items), size):
            stretch = items[start : start + size]
            candidate = items[:start] + _plain(stretch) + items[start + size :]
            if identical(candidate, items):
                continue
            if holds(candidate):
                items = candidate
            elif (misses := misses + 1) >= _MISSES_PER_SIZE and len(items) > _SHORT:
                return items
        size = (size + 1) // 2 if size > 1 else 0
    return items


def _plain(items: Any) -> Any:
    if isinstance(items, str):
        return "a" * len(items.encode())
    if isinstance(items, bytes):
        return b"a" * len(items)
    return ["a" if isinstance(item, str) and item else "" if isinstance(item, str) else 0.0 for item in items]


def _with_simplest_item(items: list[Any], at: int, holds: Holds) -> list[Any]:
    def with_item(item: Any) -> list[Any]:
        return [*items[:at], item, *items[at + 1 :]]

    return with_item(simplest(items[at], lambda item: holds(with_item(item))))
