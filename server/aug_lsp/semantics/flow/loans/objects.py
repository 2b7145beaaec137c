"""Sets of objects, as bit masks. An object's parts are fixed when it is made, so what it reaches is computed once."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

ANY_PART = "*"
"""The name of a part that stands for every field or item without one of its own."""


class Refs(Struct, frozen=True, gc=False):
    """The objects that a value may be."""

    objects: int = 0
    reach: int = 0
    """Those objects, and all that they hold at any depth."""
    changeable: int = 0
    """Those objects, and what can be changed through them."""
    is_vague: bool = False
    """True if it comes from unknown code, and so may be other objects too."""

    def __or__(self, other: "Refs") -> "Refs":
        return Refs(
            self.objects | other.objects,
            self.reach | other.reach,
            self.changeable | other.changeable,
            self.is_vague or other.is_vague,
        )


NOTHING = Refs()
VAGUE = Refs(is_vague=True)


def union(sets: Iterable[Refs]) -> Refs:
    found = NOTHING
    for refs in sets:
        found |= refs
    return found


def bits(mask: int) -> Iterator[int]:
    """The numbers of the objects in a mask, oldest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Heap:
    def __init__(self) -> None:
        self._objects: list[tuple[Refs, Mapping[str, Refs] | None]] = []

    @property
    def all_objects(self) -> int:
        return (1 << len(self._objects)) - 1

    def new(self, parts: Mapping[str, Refs] | None = None, changeable: Iterable[Refs] = ()) -> Refs:
        """A new object. Without `parts` nothing is known of its inside, and each part counts as the whole."""
        bit, held = 1 << len(self._objects), union(parts.values()) if parts else NOTHING
        made = Refs(bit, bit | held.reach, bit | union(changeable).changeable, held.is_vague)
        self._objects.append((made, parts))
        return made

    def part(self, refs: Refs, name: str | None = None) -> Refs:
        """The field or tuple position with this name; without a name, any of the items."""
        found = VAGUE if refs.is_vague else NOTHING
        for number in bits(refs.objects):
            whole, parts = self._objects[number]
            if parts is None:
                found |= whole
            elif name is None:
                found |= union(parts.values())
            else:
                found |= parts.get(name) or parts.get(ANY_PART, whole)
        return found
