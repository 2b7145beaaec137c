"""Finds where each key and value of a JSON text is written, one object or list at a time.

It accepts any text: a string may be open, and a colon, a value, a comma or a bracket missing.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from aug_lsp.contract.json.parser import parse_string

# A string that its line does not close ends with its word, so that it swallows no bracket.
# An escaped quote begins no search for a closing one, which would take quadratic time.
_SCALAR = r'(?>(?<!\\)"(?:[^"\\\r\n]++|\\.)*+"|"[\w./-]*|[\w.+-]+)'
# A scalar that has a colon of its own is the next key, not this key's value.
_CHILD = (
    rf"(?a)(?P<first>{_SCALAR}|[\[\]{{}}])(?:(?P<colon>(?:\s*+:)+)(?:\s*+(?P<value>{_SCALAR}(?![ \t]*:)|[\[{{]))?)?"
)
_DECODER = json.JSONDecoder()
# Valid JSON may hold an integer that is too long for `int`.
_SKIPPER = json.JSONDecoder(parse_int=len)
_MAX_BROKEN_DEPTH = 20


class Place(Struct, frozen=True, gc=False):
    """Where a value is written. Without a key, `key_start` and `key_end` equal `start`.

    A missing value is the empty range after the colon, or after the key if the colon is missing too.
    """

    step: str | int
    key_start: int
    key_end: int
    start: int
    end: int


class Container(Struct, frozen=True):
    """An object or a list."""

    children: list[Place]
    end: int
    is_closed: bool
    value: Any
    """As much as could be read, if the scanner is tolerant."""

    def child_before(self, offset: int) -> Place | None:
        """The last child that begins at or before `offset`."""
        index = bisect_right(self.children, offset, key=lambda child: child.key_start)
        return self.children[index - 1] if index else None


class Scanner:
    def __init__(self, data: bytes, *, tolerant: bool = False, lists: Mapping[int, list[bytes]] | None = None) -> None:
        """A `tolerant` scanner also gathers the values, for text that the parser refuses because it is half typed.

        `lists` saves scanning the lists whose items are known: it has their texts, by the offset of the bracket.
        """
        # One character for each byte, so that indices are byte offsets.
        self.text = data.decode("latin-1")
        self.root = self.text.find("{")
        """Where the outermost object begins; -1 if there is none."""
        self._tolerant = tolerant
        self._data = data
        self._lists = lists or {}
        self._containers: dict[int, Container] = {}

    @property
    def value(self) -> Any:
        return self.container(self.root).value if self.root >= 0 else None

    def container(self, start: int, depth: int = 0) -> Container:
        """The object or list whose bracket is at `start`."""
        if start not in self._containers:
            self._containers[start] = self._known_list(start) if start in self._lists else self._scan(start, depth)
        return self._containers[start]

    def _known_list(self, opening: int) -> Container:
        children, end = [], opening + 1
        for index, item in enumerate(self._lists[opening]):
            # Only spaces and a comma lie between two items.
            start = self._data.index(item[0], end)
            end = start + len(item)
            children.append(Place(index, start, start, start, end))
        return Container(children, self._data.index(b"]", end) + 1, True, [])

    def _scan(self, opening: int, depth: int) -> Container:
        is_object = self.text[opening] == "{"
        children: list[Place] = []
        values: dict[str | int, Any] = {}
        at = opening + 1
        search = re.compile(_CHILD).search
        while (found := search(self.text, at)) and (token := found["first"]) not in "}]":
            key_start = key_end = start = found.start()
            step: str | int = len(children)
            if is_object and token not in "{[":
                step, key_end, at = _key(token), found.end("first"), found.end()
                token, start = found["value"], found.start("value")
                if token is None:
                    children.append(Place(step, key_start, key_end, at, at))
                    continue
            value, at = self._value(token, start, opening, depth + 1)
            children.append(Place(step, key_start, key_end, start, at))
            if self._tolerant:
                values[step] = value
        end = found.end("first") if found else len(self.text)
        return Container(children, end, found is not None, values if is_object else list(values.values()))

    def _value(self, token: str, start: int, parent: int, depth: int) -> tuple[Any, int]:
        """The value that begins with `token`, and where it ends."""
        if token not in "{[" or depth > _MAX_BROKEN_DEPTH:
            return _scalar(token) if self._tolerant else None, start + len(token)
        # A list in the root is most of the file and will be scanned anyway, so it is not decoded as well.
        if token != "[" or parent != self.root:
            try:
                return (_DECODER if self._tolerant else _SKIPPER).raw_decode(self.text, start)
            except (ValueError, RecursionError):
                pass
        container = self.container(start, depth)
        return container.value, container.end


def _scalar(token: str) -> Any:
    try:
        return json.loads(token)
    except ValueError:
        return token.strip('"')


def _key(token: str) -> str:
    if "\\" in token or not token.isascii():
        with suppress(ValueError):
            return parse_string(token.encode("latin-1"))
    return token.strip('"')
