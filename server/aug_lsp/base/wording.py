"""Small pieces of English that messages share."""

from collections.abc import Iterable


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a misspelling of."""
    from rapidfuzz import fuzz, process

    others = [choice for choice in choices if choice != word]
    matches = process.extract(word[:200], others, scorer=fuzz.ratio, processor=str.lower, score_cutoff=70, limit=None)
    return min(matches, key=lambda match: (-match[1], match[0]))[0] if matches else None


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


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
