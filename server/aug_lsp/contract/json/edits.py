"""Small edits to a JSON file that keep its layout and line ends. Each is empty when its target does not exist."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from aug_lsp.base.edits import Edit, insert, replace, replace_range
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.scanner import Place


def set_value(document: JsonDocument, pointer: Pointer, value: Any) -> tuple[Edit, ...]:
    place = document.place(pointer)
    if place is None:
        return ()
    text = _render(document, value, document.source.indentation(place.key_start), _is_spread(document, pointer))
    return (replace(document.source, place, text),)


def set_member(
    document: JsonDocument, object_pointer: Pointer, key: str, value: Any, after: str | None = None
) -> tuple[Edit, ...]:
    """Replaces the key's value, or adds the key: behind the key `after` if the object has it, else last."""
    if document.place((*object_pointer, key)) is not None:
        return set_value(document, (*object_pointer, key), value)
    return add_members(document, object_pointer, {key: value}, after)


def add_members(
    document: JsonDocument, object_pointer: Pointer, members: Mapping[str, Any], after: str | None = None
) -> tuple[Edit, ...]:
    """Adds keys that the object lacks, in one edit."""
    parent = document.place(object_pointer)
    if parent is None or not isinstance(document.get(object_pointer), dict):
        return ()
    keys = [child.step for child in document.children(parent)]
    index = keys.index(after) + 1 if after is not None and after in keys else len(keys)
    return _insert(document, object_pointer, parent, index, list(members.items()))


def rename_key(document: JsonDocument, pointer: Pointer, key: str) -> tuple[Edit, ...]:
    place = document.place(pointer)
    if place is None or place.key_start == place.key_end:
        return ()
    return (replace_range(document.source, place.key_start, place.key_end, json.dumps(key, ensure_ascii=False)),)


def append_item(document: JsonDocument, list_pointer: Pointer, *values: Any) -> tuple[Edit, ...]:
    items = document.get(list_pointer)
    return insert_item(document, list_pointer, len(items), *values) if isinstance(items, list) else ()


def insert_item(document: JsonDocument, list_pointer: Pointer, index: int, *values: Any) -> tuple[Edit, ...]:
    """The first new item gets `index`; an index past the end appends."""
    parent, items = document.place(list_pointer), document.get(list_pointer)
    if parent is None or not isinstance(items, list):
        return ()
    return _insert(document, list_pointer, parent, min(index, len(items)), [(None, value) for value in values])


def remove(document: JsonDocument, pointer: Pointer, place: Place | None = None) -> tuple[Edit, ...]:
    """Removes a member or an item with its comma. `place` picks one of several members with the same key."""
    place, parent = place or document.place(pointer), document.place(pointer[:-1])
    if place is None or parent is None or not pointer:
        return ()
    siblings = document.children(parent)
    index = place.step if isinstance(place.step, int) else siblings.index(place)
    if len(siblings) == 1:
        start, end = parent.start + 1, parent.end - 1
    elif index + 1 < len(siblings):
        start, end = place.key_start, siblings[index + 1].key_start
    else:
        start, end = siblings[index - 1].end, place.end
    return (replace_range(document.source, start, end, ""),)


def _insert(
    document: JsonDocument, pointer: Pointer, parent: Place, index: int, added: Sequence[tuple[str | None, Any]]
) -> tuple[Edit, ...]:
    siblings = document.children(parent)
    if not added:
        return ()
    if not siblings:
        is_list = added[0][0] is None
        return set_value(document, pointer, [value for _, value in added] if is_list else dict(added))
    neighbour = siblings[max(index - 1, 0)]
    indentation = document.source.indentation(neighbour.key_start)
    comma, colon = _separators(document)
    has_own_line = _starts_line(document, neighbour.key_start)
    # A new item copies the layout of its neighbour; a new member's value copies that of its object.
    is_spread = has_own_line and (added[0][0] is not None or _is_spread(document, (*pointer, neighbour.step)))
    separator = f",\n{indentation}" if has_own_line else comma
    text = separator.join(
        ("" if key is None else json.dumps(key, ensure_ascii=False) + colon)
        + _render(document, value, indentation, is_spread)
        for key, value in added
    )
    if index == 0:
        return (insert(document.source, neighbour.key_start, text + separator),)
    return (insert(document.source, neighbour.end, separator + text),)


def _render(document: JsonDocument, value: Any, indentation: str, is_spread: bool) -> str:
    comma, colon = _separators(document)
    if not is_spread:
        return json.dumps(value, ensure_ascii=False, separators=(comma, colon))
    text = json.dumps(value, ensure_ascii=False, indent=_indentation_step(document), separators=(",", colon))
    return text.replace("\n", "\n" + indentation)


def _is_spread(document: JsonDocument, pointer: Pointer) -> bool:
    """Whether a container has a line for each child. A scalar or an empty one follows its parent."""
    place = document.place(pointer)
    if place is not None and (children := document.children(place)):
        return _starts_line(document, children[0].key_start)
    return not pointer or _is_spread(document, pointer[:-1])


def _first_member(document: JsonDocument) -> Place | None:
    root = document.place(())
    return next(iter(document.children(root)), None) if root else None


def _separators(document: JsonDocument) -> tuple[str, str]:
    first = _first_member(document)
    is_packed = first is not None and first.start == first.key_end + 1
    return (",", ":") if is_packed else (", ", ": ")


def _indentation_step(document: JsonDocument) -> str:
    first = _first_member(document)
    return (first and document.source.indentation(first.key_start)) or "  "


def _starts_line(document: JsonDocument, offset: int) -> bool:
    lines = document.source.lines
    line = lines.line_at(offset)
    return line > 0 and lines.start(line) + len(document.source.indentation(offset)) == offset
