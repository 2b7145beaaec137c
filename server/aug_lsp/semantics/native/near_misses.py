"""C symbols that are probably meant to be the same."""

import re
from collections.abc import Iterable

from aug_lsp.base.edits import changed_range

_VERSION = re.compile(r"(?<=.)_v\d+$")
_MOST_CHANGED = 2


def unversioned(symbol: str) -> str:
    return _VERSION.sub("", symbol)


def near_miss(symbol: str, others: Iterable[str]) -> str | None:
    """The likeliest intended symbol: another version of this one, else one that differs by a small typo.

    A package's symbols share long prefixes, so a looser test would suggest unrelated ones.
    """
    stem = unversioned(symbol).lower()
    similar = (other for other in others if abs(len(other) - len(symbol)) <= 5 and other != symbol)
    distance, closest = min(
        ((_changed(stem, unversioned(other).lower()), other) for other in similar), default=(0, None)
    )
    return closest if distance <= min(_MOST_CHANGED, len(stem) // 4) else None


def _changed(first: str, second: str) -> int:
    """The length of the one stretch that would have to be rewritten."""
    start, first_end, second_end = changed_range(first, second)
    return max(first_end, second_end) - start
