"""What a descriptor says, without positions: two equal entries mean the same, however they are formatted."""

from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.contract.kinds import INTEGER_RANGES, Kind, Ownership

Pointer: TypeAlias = tuple[str | int, ...]
"""The keys and indices that lead to a JSON value."""


class View(Struct, frozen=True, gc=False):
    """A parameter or a result."""

    kind: Kind
    name: str = ""
    """Empty for a result."""
    resource: str | None = None
    ownership: Ownership | None = None
    release: str | None = None
    release_length: bool = False
    minimum: int | None = None
    maximum: int | None = None
    faulty: frozenset[str] = frozenset()
    """JSON keys that are missing or wrong here. Their fields hold placeholders, from which nothing may be concluded."""

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest value of an integer. If the first is larger, there is none."""
        least, most = INTEGER_RANGES[self.kind]
        low = least if self.minimum is None else max(self.minimum, least)
        return low, most if self.maximum is None else min(self.maximum, most)


class ResourceEntry(Struct, frozen=True):
    index: int
    module: str
    name: str
    release: str
    faulty: frozenset[str] = frozenset()

    @property
    def identity(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def pointer(self) -> Pointer:
        return ("resources", self.index)


class FunctionEntry(Struct, frozen=True):
    index: int
    module: str
    name: str
    symbol: str
    params: tuple[View, ...]
    result: View
    status: Literal["i32", "direct"]
    error: str | None = None
    uses: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    worker_safe: bool = False
    faulty: frozenset[str] = frozenset()
    """JSON keys that are missing or wrong. "params" means the list itself; each view records its own faults."""

    @property
    def identity(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def pointer(self) -> Pointer:
        return ("functions", self.index)

    @property
    def spellings(self) -> list[str]:
        """The names by which a user may pick it."""
        return [self.name, self.identity, self.symbol, self.name.lstrip("_")]

    @property
    def is_sound(self) -> bool:
        """Whether every field can be relied on."""
        return not (self.faulty or self.result.faulty or any(param.faulty for param in self.params))

    @property
    def has_sound_c_signature(self) -> bool:
        """Whether the fields that decide the C prototype are free of faults."""
        unlowered = {"name", "minimum", "maximum"}
        return not (
            self.faulty & {"symbol", "params", "result", "status"}
            or self.result.faulty - unlowered
            or any(param.faulty - unlowered for param in self.params)
        )


Entry: TypeAlias = FunctionEntry | ResourceEntry


class Entries(Struct, frozen=True):
    """The entries whose module and name could be read. Of two with one identity, only the first is here."""

    resources: tuple[ResourceEntry, ...] = ()
    functions: tuple[FunctionEntry, ...] = ()
    complete: bool = True
    """False when some entry could not be identified, so that a declaration without one proves nothing."""

    @property
    def all(self) -> tuple[Entry, ...]:
        return *self.resources, *self.functions

    def at(self, pointer: Pointer) -> Entry | None:
        """The entry that a pointer leads to or into."""
        return next((entry for entry in self.all if entry.pointer == pointer[:2]), None)

    @property
    def is_sound(self) -> bool:
        """Whether every field of every entry can be relied on."""
        has_faulty_resource = any(entry.faulty for entry in self.resources)
        return self.complete and not has_faulty_resource and all(entry.is_sound for entry in self.functions)
