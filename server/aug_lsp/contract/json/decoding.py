"""What the decoders of the descriptor and the manifest share.

A decoder is a set of msgspec structs that accepts exactly what its JSON Schema does, about a hundred times faster. It
cannot say well what is wrong, so `schema_faults` is asked about whatever it refuses.
"""

from typing import Any, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from aug_lsp.contract.json.document import value_at
from aug_lsp.contract.json.schema import Family, load, python_pattern

Decoded = TypeVar("Decoded")

ABSENT: Any = None
"""The default of a key that may be left out, but may not be `null`."""
MOST_ITEMS = Meta(max_length=10_000)


class Closed(Struct, forbid_unknown_fields=True, rename="camel", gc=False):
    """An object that has no keys but its fields."""


def decoded(value: Any, wanted: type[Decoded]) -> Decoded | None:
    try:
        return convert(value, wanted)
    except ValidationError:
        return None


def pattern_at(family: Family, *steps: str) -> Meta:
    """The pattern that the schema has at one place in its own text."""
    return Meta(pattern=python_pattern(value_at(load(family), steps)["pattern"]))


def require(*conditions: bool) -> None:
    """For `__post_init__`: refuses the object unless every condition holds."""
    if not all(conditions):
        raise ValueError("the keys do not go together")
