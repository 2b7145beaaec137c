"""Asks `jsonschema` how a value breaks its schema. That is slow, so ask only about what a decoder has refused."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.decoding import decoded
from aug_lsp.contract.json.document import value_at
from aug_lsp.contract.json.schema import Family, Schema, followed, load, python_pattern

# Callers validate these one at a time, and only if the decoder refuses them.
_ITEMS = {f"#/$defs/{name}" for name in ("resource", "function", "parameter", "artifact")}


class Violation(Struct, frozen=True):
    keyword: str
    pointer: Pointer
    """For a missing or unknown key, that key."""
    schema: Schema
    cause: Pointer | None
    """The key whose value made this part of the schema apply."""

    def inside(self, parent: Pointer) -> "Violation":
        return structs.replace(self, pointer=parent + self.pointer, cause=self.cause and parent + self.cause)


def violations(family: Family, value: Any, definition: str | None = None) -> list[Violation]:
    """Validates against one of the schema's `$defs`, or else against its root, without the list items in `_ITEMS`."""
    checkpoint()
    validator = _validator(family)
    if definition:
        validator = validator.evolve(schema=load(family)["$defs"][definition])
    found: list[Violation] = []
    for error in validator.iter_errors(value):
        pointer, cause = tuple(error.path), _cause(family, validator.schema, error)
        keyword = "propertyNames" if "propertyNames" in error.schema_path else error.validator
        if keyword == "additionalProperties":
            unknown = (key for key in error.instance if key not in error.schema["properties"])
            found += (Violation(keyword, (*pointer, key), error.schema, cause) for key in unknown)
        else:
            pointer += (error.instance,) if keyword == "propertyNames" else ()
            found.append(Violation(keyword, pointer, error.schema, cause))
    return found


def item_violations(family: Family, owner: Any, pointer: Pointer, wanted: type[Struct]) -> Iterator[Violation]:
    """For the items of one list that do not decode as `wanted`, which is named after their definition."""
    items = value_at(owner, pointer)
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if decoded(item, wanted) is None:
            yield from (each.inside((*pointer, index)) for each in violations(family, item, wanted.__name__.lower()))


def _cause(family: Family, schema: Schema, error: Any) -> Pointer | None:
    """The first key that the `if` tests, when the error comes from a `then`."""
    route, pointer = list(error.schema_path), tuple(error.path)
    if "then" not in route:
        return None
    branch = route.index("then")
    for step in route[:branch]:
        schema = followed(family, schema)[step] if isinstance(step, str) else schema[step]
    depth = route[branch:].count("properties") + (error.validator == "required")
    return (*pointer[: len(pointer) - depth], schema["if"]["required"][0])


@cache
def _validator(family: Family) -> Any:
    # This import takes longer than a whole check of a small package.
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_: Any, wanted: str, value: Any, __: Schema) -> Iterator[Any]:
        if isinstance(value, str) and not re.search(python_pattern(wanted), value):
            yield ValidationError("no match")

    def required(_: Any, keys: list[str], value: Any, __: Schema) -> Iterator[Any]:
        """Unlike the original, puts the missing key in the error's path."""
        if isinstance(value, dict):
            yield from (ValidationError("missing", path=[key]) for key in keys if key not in value)

    def items(validator: Any, wanted: Schema, value: Any, schema: Schema) -> Iterator[Any]:
        if wanted.get("$ref") not in _ITEMS:
            yield from Draft202012Validator.VALIDATORS["items"](validator, wanted, value, schema)

    keywords = {"pattern": pattern, "required": required, "items": items}
    # With `$schema`, jsonschema would go back to its own keywords.
    schema = {key: value for key, value in load(family).items() if key != "$schema"}
    return validators.extend(Draft202012Validator, keywords)(schema)
