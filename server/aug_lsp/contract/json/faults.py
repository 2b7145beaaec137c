"""A fault is an error in the descriptor or the manifest. The rules turn each one into a finding."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.text import Location
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import remove, set_value


class Fault(Struct, frozen=True):
    code: str
    location: Location
    message: str
    about: tuple[Pointer, ...] = ()
    """The keys, present or missing, that cannot be relied on because of this."""
    related: tuple[Note, ...] = ()
    fixes: tuple[Fix, ...] = ()
    help: str | None = None
    tolerated: bool = False
    """Whether the compiler accepts this case, although it rejects others with the same code."""
    cause: Pointer | None = None
    """The key whose value this one contradicts."""


def syntax_faults(document: JsonDocument, family: str) -> Iterator[Fault]:
    if problem := document.problem:
        fixes = (problem.fix,) if problem.fix else ()
        yield Fault(f"{family}/json", problem.location, problem.message, fixes=fixes, tolerated=problem.tolerated)
    for pointer, place in document.overridden():
        yield Fault(
            f"{family}/repeated-key",
            Location(document.source.path, place.key_start, place.key_end),
            f"{shown(pointer[-1])} is given again further on, so this value is ignored",
            related=(Note(document.locate_key(pointer), "this one counts"),),
            fixes=(Fix("Remove the ignored key", remove(document, pointer, place)),),
        )


def shown(value: Any) -> str:
    """A JSON value for a message: short, on one line, and in backticks where it is code."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    is_plain = isinstance(value, str) and value and value.isprintable() and value == value.strip()
    text = value if is_plain else json.dumps(value)
    text = text.replace("`", "\\u0060")
    return f"`{text}`" if len(text) <= 80 else f"`{text[:79]}…`"


def change_to(document: JsonDocument, pointer: Pointer, value: Any, safe: bool = False) -> Fix:
    return Fix(f"Change {shown(pointer[-1])} to {shown(value)}", set_value(document, pointer, value), safe)


def removal(document: JsonDocument, pointer: Pointer, safe: bool = False) -> Fix:
    return Fix(f"Remove {shown(pointer[-1])}", remove(document, pointer), safe)


def objects_in(value: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """The items of what should be a list of objects, leaving out whatever is not."""
    if isinstance(value, list):
        yield from ((index, item) for index, item in enumerate(value) if isinstance(item, dict))


def text_at(owner: Any, key: str) -> str | None:
    value = owner.get(key) if isinstance(owner, dict) else None
    return value if isinstance(value, str) else None
