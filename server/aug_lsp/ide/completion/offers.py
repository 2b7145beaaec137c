"""Collects the completions that fit what has been typed, and builds only those that will be shown."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from aug_lsp.ide.results import Completion, Completions, ItemKind

# An editor filters a complete list itself. It asks again at each key for a cut one, so that can be short.
_WHOLE_LIST = 150
MAX_ITEMS = 50

Subject = TypeVar("Subject")


class Offers:
    """Ranks names that begin with the typed text first, then those with a later word that does."""

    def __init__(self, typed: str) -> None:
        self._typed = typed.lower()
        self._inner_word = re.compile(rf"(?:(?<=[^A-Za-z0-9])|(?=[A-Z])|(?<=\D)(?=\d))(?i:{re.escape(typed)})")
        self._beginning: list[Callable[[], Completion | None]] = []
        self._holding: list[Callable[[], Completion | None]] = []

    def add(
        self, candidates: Iterable[tuple[str, Subject]], build: Callable[[str, Subject], Completion | None]
    ) -> None:
        typed = self._typed
        for name, subject in candidates:
            if len(self._beginning) > _WHOLE_LIST:
                return
            folded = name.lower()
            if typed not in folded:
                continue
            if folded.startswith(typed) or folded.lstrip("_").startswith(typed):
                self._beginning.append(partial(build, name, subject))
            elif len(self._holding) <= _WHOLE_LIST and self._inner_word.search(name):
                self._holding.append(partial(build, name, subject))

    def add_words(self, words: Iterable[str], kind: ItemKind, detail: str = "") -> None:
        self.add(((word, None) for word in words), lambda word, _: Completion(word, kind, detail))

    def finish(self, start: int, end: int) -> Completions:
        builders = [*self._beginning, *self._holding]
        is_cut = len(builders) > _WHOLE_LIST
        items = dict.fromkeys(filter(None, (build() for build in (builders[:MAX_ITEMS] if is_cut else builders))))
        return Completions(start, end, tuple(items), incomplete=is_cut)
