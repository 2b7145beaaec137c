"""Reads JSON that is being typed: a string may be open, and a colon, a value or a comma missing."""

import json
import re
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.contract.entries import Pointer
from aug_lsp.project.snapshot import Snapshot, read

# A string that its line does not close ends with its word, so that it swallows no bracket.
_TOKEN = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+"|"[\w./-]*|[\w.+-]+|[\[\]{}:,]', re.ASCII)
_COLON = re.compile(r"[ \t]*:")
_DECODER = json.JSONDecoder()
_DEEPEST = 20

Range = tuple[int, int]


class Child(Struct, gc=False):
    step: str | int
    start: int
    key: Range | None = None
    colon: int | None = None
    written: Range | None = None
    """The value."""


class Container(Struct):
    value: Any
    """As much of it as could be read."""
    children: list[Child]
    end: int
    is_closed: bool


class Spot(Struct, frozen=True):
    """Where a key or a value is due. For a key, the pointer is that of its object."""

    pointer: Pointer
    is_key: bool
    token: Range
    """What is there already; it may be empty."""
    has_colon: bool = False


class LooseJson:
    def __init__(self, data: bytes) -> None:
        # One character for each byte, so that indices are byte offsets.
        self.text = data.decode("latin-1")
        self._containers: dict[int, Container] = {}
        self._start = self.text.find("{")
        self.value: Any = self._container(self._start, 0).value if self._start >= 0 else None

    def spot_at(self, offset: int) -> Spot | None:
        pointer: Pointer = ()
        start = self._start
        while 0 <= start < offset:
            container = self._container(start, len(pointer))
            if container.is_closed and offset >= container.end:
                break
            index = bisect_right(container.children, offset, key=lambda child: child.start) - 1
            child = container.children[index] if index >= 0 else None
            if child is None or child.written is None or not self._is_inside(child.written, offset, len(pointer)):
                return self._spot_in(container, child, pointer, offset)
            pointer, start = (*pointer, child.step), child.written[0]
        return None

    def _is_inside(self, written: Range, offset: int, depth: int) -> bool:
        if self.text[written[0]] not in "{[" or not written[0] < offset <= written[1] or depth >= _DEEPEST:
            return False
        return offset < written[1] or not self._container(written[0], depth + 1).is_closed

    def _spot_in(self, container: Container, child: Child | None, pointer: Pointer, offset: int) -> Spot | None:
        if child is not None and child.key and offset <= child.key[1]:
            return self._on_token(Spot(pointer, True, child.key, child.colon is not None), offset)
        if child is not None and child.written and offset <= child.written[1]:
            return self._on_token(Spot((*pointer, child.step), False, child.written), offset)
        if child is not None and child.written is None:
            after = self.text[(child.colon or child.start) : offset]
            if "," not in after and "\n" not in after:
                return Spot((*pointer, child.step), False, (offset, offset)) if child.colon else None
        if isinstance(container.value, dict):
            return Spot(pointer, True, (offset, offset))
        return Spot((*pointer, len(container.children)), False, (offset, offset))

    def _on_token(self, spot: Spot, offset: int) -> Spot | None:
        start, end = spot.token
        is_past = offset == end and end - start > 1 and self.text[start] == self.text[end - 1] == '"'
        return None if is_past or offset < start or self.text[start] in "{[" else spot

    def _container(self, start: int, depth: int) -> Container:
        if start not in self._containers:
            self._containers[start] = self._read(start, depth)
        return self._containers[start]

    def _read(self, start: int, depth: int) -> Container:
        is_object = self.text[start] == "{"
        children: list[Child] = []
        values: dict[str | int, Any] = {}
        at, is_closed = start + 1, False
        due: Child | None = None
        while not is_closed and (found := _TOKEN.search(self.text, at)):
            token, at = found[0], found.end()
            if token in "}]":
                is_closed = True
            elif token in ":,":
                due = children[-1] if token == ":" and is_object and children and not children[-1].written else None
                if due is not None:
                    due.colon = found.start()
            elif is_object and token not in "{[" and (due is None or _COLON.match(self.text, at)):
                children.append(Child(token.strip('"'), found.start(), found.span()))
                due = None
            else:
                child = due or Child(len(children), found.start())
                children += [] if due else [child]
                values[child.step], at = self._value(found, depth + 1)
                child.written, due = (found.start(), at), None
        return Container(
            values if is_object else list(values.values()), children, at if is_closed else len(self.text), is_closed
        )

    def _value(self, found: re.Match[str], depth: int) -> tuple[Any, int]:
        is_container = found[0] in "{["
        # The lists of the root are long, and one bad item would have all the others decoded twice.
        if depth > 1 or not is_container:
            with suppress(ValueError, RecursionError):
                if is_container:
                    return _DECODER.raw_decode(self.text, found.start())
                return json.loads(found[0]), found.end()
        if not is_container or depth > _DEEPEST:
            return found[0].strip('"'), found.end()
        container = self._container(found.start(), depth)
        return container.value, container.end


@query
def loose_json(snapshot: Snapshot, path: Path) -> LooseJson:
    source = read(snapshot, path)
    return LooseJson(source.data if isinstance(source, Source) else b"")
