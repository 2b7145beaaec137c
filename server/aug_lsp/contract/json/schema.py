"""The two JSON Schemas, and what they say about one place in a file. Hover, completion and messages read this."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from msgspec import Struct

import aug_lsp.schemas as schemas
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import value_at

Family: TypeAlias = Literal["descriptor", "manifest"]
Schema: TypeAlias = dict[str, Any]

_FILES: dict[Family, str] = {"descriptor": "native.abi.schema.json", "manifest": "aug-package.schema.json"}


class Key(Struct, frozen=True):
    name: str
    description: str
    required: bool


class Choice(Struct, frozen=True):
    value: Any
    description: str = ""


class Help(Struct, frozen=True):
    """Descriptions are Markdown."""

    description: str
    keys: tuple[Key, ...] = ()
    """What an object here may hold, given what it holds already, in the usual order."""
    values: tuple[Choice, ...] = ()
    """The values that are allowed here; for free text, some usual ones."""
    type: str | None = None
    """The JSON type, such as "string", "array" or "object"."""


def help_at(family: Family, pointer: Pointer, root: Any = None) -> Help | None:
    """What the schema allows at `pointer`. `root`, the file's value so far, narrows that by `kind` or `status`."""
    found = schema_at(family, pointer, root)
    if found is None:
        return None
    keys = tuple(
        Key(name, child.get("description", ""), name in found["required"])
        for name, child in allowed_properties(family, found).items()
    )
    return Help(found.get("description", ""), keys, _choices(found), _type(found))


@cache
def load(family: Family) -> Schema:
    schema: Schema = json.loads(Path(schemas.__file__).with_name(_FILES[family]).read_bytes())
    return schema


def python_pattern(pattern: str) -> str:
    """A schema's pattern for `re`, whose own `$` would also match before a last newline. Ours have no other `$`."""
    return pattern.replace("$", r"\Z")


def schema_at(family: Family, pointer: Pointer, root: Any) -> Schema | None:
    """The schema of one place, with references followed and the conditions that hold merged in."""
    schema = _settled(family, load(family), root)
    for step in pointer:
        if isinstance(step, int):
            child = schema.get("items")
        else:
            child = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
        if not isinstance(child, dict):
            return None
        root = value_at(root, (step,))
        schema = _settled(family, child, root)
    return schema


def allowed_properties(family: Family, schema: Schema) -> dict[str, Schema]:
    properties = schema.get("properties", {})
    return {name: followed(family, child) for name, child in properties.items() if child.get("not") != {}}


def followed(family: Family, schema: Schema) -> Schema:
    if "$ref" not in schema:
        return schema
    merged = {**load(family)["$defs"][schema["$ref"].rpartition("/")[2]], **schema}
    del merged["$ref"]
    return merged


def _settled(family: Family, schema: Schema, value: Any) -> Schema:
    schema = {"required": [], **followed(family, schema)}
    for consequence in _consequences(schema, value):
        schema = _merged(family, schema, consequence)
    return schema


def _consequences(schema: Schema, value: Any) -> Iterator[Schema]:
    """The `then` of each `if` that `value` meets. Our schemas' conditions test only `const` and `enum` of keys."""
    for rule in schema.get("allOf", ()) if isinstance(value, dict) else ():
        tests = rule["if"]["properties"].items()
        if all(key in value and value[key] in test.get("enum", [test.get("const")]) for key, test in tests):
            yield rule["then"]


def _merged(family: Family, schema: Schema, added: Schema) -> Schema:
    schema, added = followed(family, schema), followed(family, added)
    properties = dict(schema.get("properties", {}))
    for name, child in added.get("properties", {}).items():
        properties[name] = _merged(family, properties[name], child)
    required = [*schema.get("required", ()), *added.get("required", ())]
    return {**schema, **added, "properties": properties, "required": required}


def _choices(schema: Schema) -> tuple[Choice, ...]:
    if "const" in schema:
        return (Choice(schema["const"]),)
    if schema.get("type") == "boolean":
        return (Choice(True), Choice(False))
    values = schema.get("enum") or schema.get("examples", [])
    described = zip(values, schema.get("enumDescriptions", [""] * len(values)), strict=True)
    refused = schema.get("not", {}).get("enum", ())
    return tuple(Choice(value, description) for value, description in described if value not in refused)


def _type(schema: Schema) -> str | None:
    declared = schema.get("type")
    if declared is None and (choices := _choices(schema)):
        return {str: "string", bool: "boolean", int: "integer"}[type(choices[0].value)]
    return declared[0] if isinstance(declared, list) else declared
