"""A resource that C has handed over."""

from collections.abc import Callable
from ctypes import c_void_p
from typing import TypeAlias

from aug_lsp.contract.entries import ResourceEntry

Releaser: TypeAlias = Callable[[c_void_p, "Handle | None", int | None], None]
"""Calls a release function, given the pointer and, as they apply, its handle or its length."""


class Handle:
    """Its owner releases it, on one thread: nothing happens when it is collected."""

    __slots__ = ("_releaser", "moved", "number", "origin", "pointer", "resource")

    def __init__(
        self, pointer: c_void_p, resource: ResourceEntry, number: int, origin: object, releaser: Releaser
    ) -> None:
        self.pointer: c_void_p | None = pointer
        self.resource = resource
        self.number = number
        self.origin = origin
        """The loaded code that made it. No other library may be given the pointer."""
        self.moved = False
        self._releaser = releaser

    @property
    def alive(self) -> bool:
        return self.pointer is not None

    @property
    def fate(self) -> str:
        """What became of a handle that is not alive."""
        return "moved" if self.moved else "released"

    def release(self) -> None:
        """Does nothing once the handle is released or moved."""
        pointer, self.pointer = self.pointer, None
        if pointer is not None:
            self._releaser(pointer, self, None)

    def give_up(self) -> None:
        """C owns the resource from now on."""
        self.pointer = None
        self.moved = True

    def __repr__(self) -> str:
        state = "" if self.alive else f", {self.fate}"
        return f"<{self.resource.name} #{self.number}{state}>"
