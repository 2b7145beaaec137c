"""A pointer to a native resource, with its type and its release function."""

from collections.abc import Callable
from ctypes import c_void_p
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.contract.entries import ResourceEntry

Releaser: TypeAlias = Callable[[c_void_p, "Handle | None", int | None], None]
"""Calls a release function. Takes the pointer, its handle if it is a resource, and its length if it is a buffer."""


class Handle(Struct, eq=False):
    """A native resource. Its owner must release it: garbage collection does not, and it is not thread-safe."""

    pointer: c_void_p | None
    resource: ResourceEntry
    number: int
    origin: object
    """The loaded code that made it. No other library may be given the pointer."""
    _releaser: Releaser
    moved: bool = False

    @property
    def alive(self) -> bool:
        return self.pointer is not None

    @property
    def fate(self) -> str:
        """How a handle that is no longer alive ended, as a word for messages."""
        return "moved" if self.moved else "released"

    def release(self) -> None:
        """Does nothing once the handle is released or moved."""
        pointer, self.pointer = self.pointer, None
        if pointer is not None:
            self._releaser(pointer, self, None)

    def give_up(self) -> None:
        """Marks the handle as moved, because a C function has consumed it."""
        self.pointer = None
        self.moved = True

    def __repr__(self) -> str:
        state = "" if self.alive else f", {self.fate}"
        return f"<{self.resource.name} #{self.number}{state}>"
