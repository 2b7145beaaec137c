"""How a table of the lowering says what to build for each kind of node.

A builder is a node class, or a function whose first argument is the `Context`. It is called with the node's start and
end, and then by default with its *parts*: what the builders of its named children returned, other than None. A table
has None for a kind that is left out with all inside it.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import TypeAlias, TypeVar

from tree_sitter import Language

from aug_lsp.syntax.nodes import Node

T = TypeVar("T")
Builder: TypeAlias = Callable[..., object]


class Takes(IntEnum):
    """What a builder is given after the start and the end. `native/python/fold.c` has the same numbers."""

    TEXT = 0
    PARTS = 1
    PARTS_AND_TOKENS = 2
    """The parts, with a `Token` for each keyword and symbol between them."""
    TUPLE_OF_PARTS = 3
    TOKEN_TEXT = 4
    """Like `TEXT`, but the builder is called only for a parent that takes tokens."""


Entry: TypeAlias = tuple[Builder, Takes]
Table: TypeAlias = Mapping[str, Entry | Builder | None]


class Token(Node, frozen=True):
    """A keyword or a symbol."""

    text: str


def only_part(_cx: object, _start: int, _end: int, part: T) -> T:
    return part


AS_TUPLE: Entry = (only_part, Takes.TUPLE_OF_PARTS)
"""For a list that leaves no node of its own."""


def of_type(wanted: type[T], parts: Iterable[object]) -> tuple[T, ...]:
    return tuple([part for part in parts if isinstance(part, wanted)])


def by_kind_id(language: Language, table: Table) -> tuple[Entry | None, ...]:
    """The table as `fold` wants it. It must have every named kind of the language."""

    def entry(kind_id: int) -> Entry | None:
        if not language.node_kind_is_named(kind_id):
            return Token, Takes.TOKEN_TEXT
        found = table[language.node_kind_for_id(kind_id) or ""]
        return (found, Takes.PARTS) if callable(found) else found

    return tuple(map(entry, range(language.node_kind_count)))
