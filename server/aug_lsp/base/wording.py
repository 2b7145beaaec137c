"""Small pieces of English that messages share."""

from collections.abc import Iterable


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a misspelling of."""
    from difflib import get_close_matches

    by_folded = {choice.lower(): choice for choice in sorted(choices) if choice != word}
    matches = get_close_matches(word[:200].lower(), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def did_you_mean(suggestion: str | None) -> str:
    """The end of a message: empty when there is nothing to suggest."""
    return f"; did you mean `{suggestion}`?" if suggestion else ""


def listing(items: Iterable[str], conjunction: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def code_listing(items: Iterable[str], conjunction: str = "and") -> str:
    return listing((f"`{item}`" for item in items), conjunction)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
