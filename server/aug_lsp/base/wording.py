"""Small pieces of English that messages share."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any

_NEIGHBOURS = 50
_MOST_LISTED = 6


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a misspelling of. For many words and many choices, use `Vocabulary`."""
    from rapidfuzz import fuzz, process

    others = [choice for choice in choices if choice != word]
    matches = process.extract(word[:200], others, scorer=fuzz.ratio, processor=str.lower, score_cutoff=70, limit=None)
    return min(matches, key=lambda match: (-match[1], match[0]))[0] if matches else None


class Vocabulary:
    """Choices that are sorted once, so that each misspelt word costs the same however many there are.

    A slip leaves the start or the end of a word intact, so a word is compared only with its neighbours in alphabetical
    order, read forwards and backwards. In a small vocabulary those are all the choices.
    """

    def __init__(self, choices: Iterable[str]) -> None:
        self._choices = frozenset(choices)
        self._forwards = sorted((choice.lower(), choice) for choice in self._choices)
        self._backwards = sorted((lowered[::-1], choice) for lowered, choice in self._forwards)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self._choices == other._choices

    def __contains__(self, word: str) -> bool:
        return word in self._choices

    def closest(self, word: str, but: str | None = None) -> str | None:
        return closest(word, (choice for choice in self.near(word) if choice != but))

    def near(self, word: str) -> set[str]:
        """The choices that are worth comparing with `word`."""
        found: set[str] = set()
        for ordered, key in ((self._forwards, word.lower()), (self._backwards, word.lower()[::-1])):
            start = max(min(bisect_left(ordered, (key, "")) - _NEIGHBOURS, len(ordered) - 2 * _NEIGHBOURS), 0)
            found.update(choice for _, choice in ordered[start : start + 2 * _NEIGHBOURS])
        return found


def did_you_mean(suggestion: str | None) -> str:
    """The end of a message: empty when there is nothing to suggest."""
    return f"; did you mean `{suggestion}`?" if suggestion else ""


def listing(items: Iterable[str], conjunction: str = "and") -> str:
    """Joins items as a sentence does: `a`, `a and b`, `a, b and c`."""
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def code_listing(items: Iterable[str], conjunction: str = "and") -> str:
    return listing((f"`{item}`" for item in items), conjunction)


def first_few(items: Sequence[Any], most: int, show: Callable[[Any], str] = "`{}`".format) -> str:
    """Like `code_listing`, but a count stands for the items after the first `most`."""
    rest = [f"{len(items) - most:,} more"] if len(items) > most else []
    return listing([*map(show, items[:most]), *rest])


def some_of(names: Sequence[str]) -> str:
    """A short list. It never ends with "1 more", where the name would take no more room."""
    return first_few(names, _MOST_LISTED - 1 if len(names) > _MOST_LISTED else _MOST_LISTED)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
