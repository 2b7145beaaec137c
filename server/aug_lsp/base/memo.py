"""Memoised queries that know what they read, so that a change recomputes only what it reaches.

A changed input marks its readers stale, and their readers doubtful. A doubtful result is kept when everything it read
comes out equal. So a query whose value leaves out positions and bodies shields its readers from edits to those.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from aug_lsp.base.cancellation import give_way

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Owner = TypeVar("Owner", bound="Database")

_UNSET: Any = object()


class _State(Enum):
    FRESH = 0
    DOUBTFUL = 1
    STALE = 2
    RUNNING = 3


# Every query reads these, and a global is several times faster to read than a member of an enum.
_FRESH, _DOUBTFUL, _STALE, _RUNNING = _State


class _Memo:
    """One call of a query: its result, the calls that it read and the calls that read it."""

    __slots__ = ("arguments", "function", "read", "readers", "state", "value")

    def __init__(self, function: Callable[..., Any], arguments: tuple[Hashable, ...]) -> None:
        self.function = function
        self.arguments = arguments
        self.value = _UNSET
        self.state = _STALE
        # Kept in order: a later read may only make sense while the earlier ones still hold.
        self.read: dict[_Memo, None] = {}
        self.readers: set[_Memo] = set()


class QueryCycle(RuntimeError):
    """A query needs its own result. Queries over graphs that users write must walk them in a loop instead."""


class Database:
    """The results of queries. One thread uses it at a time."""

    def __init__(self) -> None:
        self._memos: dict[tuple[Callable[..., Any], tuple[Hashable, ...]], _Memo] = {}
        self._running: _Memo | None = None
        self._asked: set[_Memo] = set()
        """The calls made from outside any query since `begin_round`. `forget_unused` keeps what they read."""
        self._provisional: list[_Memo] = []
        self._replaced: list[object] | None = None
        self.before_computing: Callable[[str, tuple[Hashable, ...]], None] | None = None
        """A hook that is called with the name and arguments of each query that has to run."""

    def invalidate(self, changed: Callable[..., Any], *arguments: Hashable) -> None:
        """Marks one call of a query as stale, because the outside state that it reads has changed."""
        memo = self._memos.get((changed.__wrapped__, arguments))  # type: ignore[attr-defined]
        if memo is not None:
            self._make_stale(memo)

    def assume(self, asked: Callable[..., Any], arguments: tuple[Hashable, ...], value: object) -> None:
        """Give a query a result that another process has computed. No change of its inputs is noticed."""
        function = asked.__wrapped__  # type: ignore[attr-defined]
        memo = self._memos[function, arguments] = _Memo(function, arguments)
        memo.value, memo.state = value, _FRESH

    def mark_provisional(self) -> None:
        """Marks the running query's result as a placeholder, which holds until `forget_provisional`."""
        assert self._running is not None
        self._provisional.append(self._running)

    @property
    def has_provisional_results(self) -> bool:
        return bool(self._provisional)

    def forget_provisional(self) -> None:
        while self._provisional:
            self._make_stale(self._provisional.pop())

    def _make_stale(self, memo: _Memo) -> None:
        memo.state = _STALE
        pending = [memo]
        while pending:
            for reader in pending.pop().readers:
                if reader.state is _FRESH:
                    reader.state = _DOUBTFUL
                    pending.append(reader)

    @contextmanager
    def freeing_afterwards(self) -> Iterator[None]:
        """Keeps replaced results until the block ends, so that freeing them does not delay what it has to say."""
        self._replaced = []
        try:
            yield
        finally:
            self._replaced = None

    def begin_round(self) -> None:
        """Starts recording which results are in use, for the next `forget_unused`."""
        self._asked.clear()

    def forget_unused(self) -> None:
        """Frees every result that nothing asked for since `begin_round` depends on. No query may be running."""
        used, pending = set(self._asked), list(self._asked)
        while pending:
            unseen = [earlier for earlier in pending.pop().read if earlier not in used]
            used.update(unseen)
            pending += unseen
        for memo in self._memos.values():
            if memo not in used:
                # Without these links there is no cycle, so the memory is freed at once, even after `gc.freeze`.
                for earlier in memo.read:
                    earlier.readers.discard(memo)
                memo.read = {}
        self._memos = {key: memo for key, memo in self._memos.items() if memo in used}

    def remembers(self, asked: Callable[..., Any], *arguments: Hashable) -> bool:
        return (asked.__wrapped__, arguments) in self._memos  # type: ignore[attr-defined]

    def previous_result(self) -> Any | None:
        """What the running query returned last time, for those that can reuse parts of it."""
        running = self._running
        return None if running is None or running.value is _UNSET else running.value

    def _update(self, memo: _Memo) -> None:
        """Brings a result up to date: first the calls that it read, and then itself if one of those changed."""
        if memo.state is _RUNNING:
            raise QueryCycle(f"{memo.function.__name__}{memo.arguments}")
        for earlier in memo.read:
            if memo.state is _STALE:
                break
            if earlier.state is not _FRESH:
                self._update(earlier)
        if memo.state is _STALE:
            self._compute(memo)
        memo.state = _FRESH

    def _compute(self, memo: _Memo) -> None:
        give_way()
        if self.before_computing is not None:
            self.before_computing(memo.function.__name__, memo.arguments)
        for earlier in memo.read:
            earlier.readers.discard(memo)
        memo.read = {}
        caller, self._running = self._running, memo
        memo.state = _RUNNING
        try:
            value = memo.function(self, *memo.arguments)
        finally:
            self._running = caller
            memo.state = _STALE
        if memo.value is _UNSET or memo.value != value:
            if self._replaced is not None:
                self._replaced.append(memo.value)
            memo.value = value
            for reader in memo.readers:
                if reader.state is _DOUBTFUL:
                    reader.state = _STALE


def query(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Memoise a function of a database and hashable, positional arguments.

    It must be pure apart from the queries it calls, and nobody may change its result. An equal result keeps the old
    object, so callers can detect change by identity. Arguments are remembered until `forget_unused`: pass paths and
    names, never values that differ with each edit.
    """

    @wraps(function)
    def memoised(database: Database, *arguments: Hashable) -> Any:
        memo = database._memos.get((function, arguments))
        if memo is None:
            memo = database._memos[function, arguments] = _Memo(function, arguments)
        if memo.state is not _FRESH:
            database._update(memo)
        reader = database._running
        if reader is not None:
            reader.read[memo] = None
            memo.readers.add(reader)
        else:
            database._asked.add(memo)
        return memo.value

    return cast("Callable[Concatenate[Owner, Arguments], Result]", memoised)
