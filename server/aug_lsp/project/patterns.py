"""Path patterns, written as in .gitignore.

The libraries for this try every line on every path, and take exponential time on a line with many stars.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct

_TOKEN = r"(?s)\\.|\[[!^]?+\]?+(?:\[:[a-z]*:\]|\\.|[^\]\\])*+\]|."
_SET_MEMBER = r"(?s)\[:([a-z]*):\]|\\?(.)(?:-\\?(.))?"
_NAMED_SETS = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": r" \t", "cntrl": r"\x00-\x1f\x7f", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~", "space": r" \t\n\r", "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}  # fmt: skip
_NOTHING = "(?!)"
_CLUE_LENGTH = 8


class Patterns(Struct, frozen=True, dict=True):
    """Lines as in .gitignore, about the paths under `folder`. Keep one for many paths: it indexes its lines once."""

    folder: Path
    lines: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """Like `own_verdict`, but a path that no line matches takes the verdict of the nearest folder above it."""
        names = self._names(path)
        verdicts = (self._index.verdict(names[:end], is_folder or end < len(names)) for end in range(len(names), 0, -1))
        return next((verdict for verdict in verdicts if verdict is not None), None)

    def own_verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True to skip the path, False where a `!` line keeps it, None where no line matches it."""
        names = self._names(path)
        return self._index.verdict(names, is_folder) if names else None

    def _names(self, path: Path) -> tuple[str, ...]:
        return path.relative_to(self.folder).parts if self.lines and path.is_relative_to(self.folder) else ()

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self.lines)


class _Index:
    """Finds the lines that may match a path without trying them all.

    Each line is indexed by a clue: a piece of literal text that every path it matches must contain.
    """

    def __init__(self, lines: tuple[str, ...]) -> None:
        # The last line that matches decides, so that one gets the lowest number.
        self._lines = [_Line(line) for line in dict.fromkeys(reversed(lines)) if not line.startswith("#")]
        self._by_clue: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            rarest = min(line.clues(), key=lambda clue: (len(self._by_clue.get(clue, ())), -len(clue)), default="")
            self._by_clue.setdefault(rarest, []).append(number)
        self._clue_lengths = {len(clue) for clue in self._by_clue}

    def verdict(self, names: tuple[str, ...], is_folder: bool) -> bool | None:
        text = "/".join(names) + "/"
        pieces = {text[start : start + length] for length in self._clue_lengths for start in range(len(text))}
        for number in sorted(number for clue in pieces & self._by_clue.keys() for number in self._by_clue[clue]):
            line = self._lines[number]
            if (is_folder or not line.is_for_folders) and line.expression.fullmatch(text):
                return not line.keeps
        return None


class _Line:
    def __init__(self, text: str) -> None:
        self.keeps = text.startswith("!")
        tokens = list(_tokens(text.removeprefix("!")))
        while tokens and tokens[-1] == " ":
            tokens.pop()
        self.is_for_folders = tokens[-1:] == ["/"]
        self._tokens = ["/" if token == "\\/" else token for token in (tokens[:-1] if self.is_for_folders else tokens)]

    def clues(self) -> Iterator[str]:
        for is_literal, tokens in groupby(self._tokens, _is_literal):
            # The slash beside a `**` need not be in the path.
            if is_literal and (text := "".join(token[-1] for token in tokens).strip("/")):
                yield from (text[at : at + _CLUE_LENGTH] for at in range(max(len(text) - _CLUE_LENGTH, 0) + 1))

    @cached_property
    def expression(self) -> re.Pattern[str]:
        """Matches a relative path that has a slash after each name."""
        names = _split(self._tokens, "/")
        # Without a slash, a line matches at any depth.
        if not any("/" in token for token in self._tokens):
            names.insert(0, ["*", "*"])
        elif not names[0]:
            del names[0]
        parts = [None if len(name) > 1 and set(name) == {"*"} else _name_expression(name) for name in names]
        # A last `**` matches what is inside a folder, but not the folder.
        if parts[-1] is None:
            parts.append("[^/]+/")
        return re.compile(_joined(parts, gap="(?:[^/]+/)*"))


def _tokens(text: str) -> Iterator[str]:
    """Splits a line into characters, escapes and `[...]` sets. It stops at a set that is never closed."""
    for found in re.finditer(_TOKEN, text):
        yield found[0]
        if found[0] == "[":
            return


def _split(items: Iterable[Any], separator: str | None) -> list[list[str]]:
    """Like `str.split`, for a list."""
    runs: list[list[str]] = [[]]
    for item in items:
        if item == separator:
            runs.append([])
        else:
            runs[-1].append(item)
    return runs


def _is_literal(token: str) -> bool:
    return token[0] not in "*?["


def _name_expression(tokens: list[str]) -> str:
    return _joined([None if token == "*" else _character_expression(token) for token in tokens], gap="[^/]*") + "/"


def _joined(parts: list[str | None], gap: str) -> str:
    """Joins regular expressions, with `gap` for each None.

    The text between two gaps is matched atomically at its earliest place. That loses no match, since the next gap can
    take up the difference, and it avoids exponential backtracking.
    """
    first, *others = map("".join, _split(parts, None))
    return first + "".join(f"(?>{gap}?{run})" for run in others[:-1] if run) + (gap + others[-1] if others else "")


def _character_expression(token: str) -> str:
    # As in git, a line with an unfinished set or escape matches nothing.
    if token in ("[", "\\"):
        return _NOTHING
    if _is_literal(token):
        return re.escape(token[-1])
    return "[^/]" if token == "?" else _set_expression(token[1:-1])


def _set_expression(inside: str) -> str:
    is_negated = inside[0] in "!^"
    members = []
    for found in re.finditer(_SET_MEMBER, inside[is_negated:]):
        name, low, high = found.groups()
        if name is None:
            members.append(f"{re.escape(low)}-{re.escape(max(low, high or low))}")
        elif name in _NAMED_SETS:
            members.append(_NAMED_SETS[name])
        else:
            return _NOTHING
    return f"(?!/)[{'^' * is_negated}{''.join(members)}]"
