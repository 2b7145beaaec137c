"""A JSON file's value, and where each part of it is written. Both are worked out only when asked for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from aug_lsp.base.text import BOM, Location, Source
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.parser import Parsed, Problem, parse
from aug_lsp.contract.json.pieces import parse_pieces, split
from aug_lsp.contract.json.scanner import Place, Scanner

_NAMING_KEYS = ("name", "id", "triple", "kind")


class JsonDocument:
    """`value` is None, and `has_value` false, when the text does not parse. Some problems leave a value."""

    def __init__(self, source: Source, earlier: "JsonDocument | None" = None) -> None:
        """A list item whose text is also in the `earlier` document shares its value, so nobody may change one."""
        self.source = source
        self.pieces = split(source)
        self._known: Mapping[bytes, Any] = earlier._known if earlier else {}
        self._by_step: dict[int, dict[str | int, Place]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JsonDocument) and self.source == other.source

    def __hash__(self) -> int:
        return hash(self.source)

    @property
    def value(self) -> Any:
        return self._parsed.value

    @property
    def has_value(self) -> bool:
        return self._parsed.has_value

    @property
    def problem(self) -> Problem | None:
        return self._parsed.problem

    def get(self, pointer: Pointer) -> Any:
        """The value at `pointer`; None when there is none."""
        return value_at(self.value, pointer)

    def locate(self, pointer: Pointer) -> Location:
        """The range of the value, or else of its nearest ancestor that exists."""
        return self.source.locate(self._nearest(pointer)[0])

    def locate_key(self, pointer: Pointer) -> Location:
        """The key with its quotes. For a list item or a missing key, the anchor of what is there."""
        place, depth = self._nearest(pointer)
        if depth == len(pointer) and place.key_start < place.key_end:
            return Location(self.source.path, place.key_start, place.key_end)
        return self.anchor(pointer[:depth])

    def anchor(self, pointer: Pointer) -> Location:
        """A short range to underline for a value: a scalar itself, or a container's key, name or opening bracket."""
        place, depth = self._nearest(pointer)
        value = self.get(pointer[:depth])
        if not isinstance(value, dict | list):
            return self.source.locate(place)
        if place.key_start < place.key_end:
            return Location(self.source.path, place.key_start, place.key_end)
        if isinstance(value, dict) and depth:
            for key in _NAMING_KEYS:
                if isinstance(value.get(key), str):
                    return self.locate((*pointer[:depth], key))
        return Location(self.source.path, place.start, place.start + 1)

    def pointer_at(self, offset: int) -> tuple[Pointer, bool] | None:
        """The innermost key or value that touches `offset`, and whether it is a key."""
        place, pointer = self._root, list[str | int]()
        if not self.has_value or not place.start <= offset <= place.end:
            return None
        while self._is_container(place):
            child = self._scanner.container(place.start).child_before(offset)
            if child is None or offset > child.end:
                break
            place = child
            pointer.append(place.step)
            if offset < place.start:
                return tuple(pointer), offset <= place.key_end
        return tuple(pointer), False

    def place(self, pointer: Pointer) -> Place | None:
        place, depth = self._nearest(pointer)
        return place if self.has_value and depth == len(pointer) else None

    def children(self, place: Place) -> list[Place]:
        """The members or items as they are written, overridden keys included. Empty for a scalar."""
        return self._scanner.container(place.start).children if self._is_container(place) else []

    def overridden(self) -> Iterator[tuple[Pointer, Place]]:
        """Each member that a later one with the same key replaces."""
        wanted = {id(value) for value in self._parsed.repeating}
        pending: list[tuple[Pointer, Any]] = [((), self.value)] if wanted else []
        while pending:
            pointer, value = pending.pop()
            if id(value) in wanted:
                parent = self._nearest(pointer)[0]
                for child in self.children(parent):
                    if self._child(parent, child.step) is not child:
                        yield (*pointer, child.step), child
            steps = value.items() if isinstance(value, dict) else enumerate(value)
            pending += (((*pointer, step), child) for step, child in steps if isinstance(child, dict | list))

    @cached_property
    def _parsed(self) -> Parsed:
        if self.pieces is None:
            return parse(self.source, likely_broken=True)
        parsed, self._known = parse_pieces(self.source, self.pieces, self._known)
        return parsed

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.source.data, lists=self.pieces.lists if self.pieces else None)

    @cached_property
    def _root(self) -> Place:
        if not self.has_value:
            return Place("", 0, 0, 0, 0)
        data = self.source.data
        start = len(data) - len(data.removeprefix(BOM).lstrip())
        return Place("", start, start, start, len(data.rstrip()))

    def _is_container(self, place: Place) -> bool:
        return self.has_value and self.source.data[place.start] in b"{["

    def _nearest(self, pointer: Pointer) -> tuple[Place, int]:
        place = self._root
        for depth, step in enumerate(pointer):
            child = self._child(place, step)
            if child is None:
                return place, depth
            place = child
        return place, len(pointer)

    def _child(self, parent: Place, step: str | int) -> Place | None:
        if parent.start not in self._by_step:
            self._by_step[parent.start] = {child.step: child for child in self.children(parent)}
        return self._by_step[parent.start].get(step)


def value_at(value: Any, pointer: Pointer) -> Any:
    for step in pointer:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value
