"""What the decoders of the descriptor and the manifest share.

A decoder is a set of msgspec structs that accepts exactly what its JSON Schema does, about a hundred times faster. It
cannot say well what is wrong, so `schema_faults` is asked about whatever it refuses.
"""

from typing import Any, TypeVar

from msgspec import DecodeError, Meta, Struct, ValidationError, convert
from msgspec.json import Decoder, encode

from aug_lsp.contract.json.document import value_at
from aug_lsp.contract.json.parser import without_strings
from aug_lsp.contract.json.schema import Family, load, python_pattern

Decoded = TypeVar("Decoded")

ABSENT: Any = None
"""The default of a key that may be left out, but may not be `null`."""
MOST_ITEMS = Meta(max_length=10_000)


class Closed(Struct, forbid_unknown_fields=True, omit_defaults=True, rename="camel", gc=False):
    """An object that has no keys but its fields."""


def decoded(value: Any, wanted: type[Decoded]) -> Decoded | None:
    try:
        return convert(value, wanted)
    except ValidationError:
        return None


def decoded_text(text: bytes, decoder: Decoder[Decoded]) -> Decoded | None:
    """Also refuses valid text that only the parser reads rightly: a repeated key, `1.0`, half a surrogate pair."""
    try:
        value = decoder.decode(text)
    except (DecodeError, ValueError):
        return None
    again = encode(value)
    # A repeated key loses its colon on the way back to text. An escaped colon in a string would make up for it.
    if text.find(b"\\") >= 0:
        text, again = without_strings(text), without_strings(again)
    return value if text.count(b":") == again.count(b":") else None


def pattern_at(family: Family, *steps: str) -> Meta:
    """The pattern that the schema has at one place in its own text."""
    return Meta(pattern=python_pattern(value_at(load(family), steps)["pattern"]))


def require(*conditions: bool) -> None:
    """For `__post_init__`: refuses the object unless every condition holds."""
    if not all(conditions):
        raise ValueError("the keys do not go together")
