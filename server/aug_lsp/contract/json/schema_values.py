"""Says why a value breaks its schema, and what was probably meant."""

import json
import re
from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault, change_to, removal, shown
from aug_lsp.contract.json.schema import Family, Schema, schema_at
from aug_lsp.contract.kinds import FORMS, KIND_OF_AUGUST_TYPE, OWNERSHIP_OF_MODIFIER

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "boolean": "`true` or `false`",
}
_SYNONYMS: dict[str, str] = {
    **{forms.c_direct: kind.value for kind, forms in FORMS.items() if forms.c_direct},
    **{august: kind.value for august, kind in KIND_OF_AUGUST_TYPE.items()},
    **{modifier: ownership.value for modifier, ownership in OWNERSHIP_OF_MODIFIER.items() if modifier},
    "f32": "f64",
    "aarch64": "arm64",
    "x86_64": "x64",
    "amd64": "x64",
    "darwin": "macos",
    "shared": "dynamic",
}
# The compiler turns these values into text before it tests their pattern.
_STRINGIFIED = ("module", "sourceRevision", "minimumOS", "minimumLibc")


def value_fault(document: JsonDocument, family: Family, pointer: Pointer, keyword: str, schema: Schema) -> Fault:
    """The fault for a value that fails `keyword` of its `schema`."""
    value, subject = document.get(pointer), subject_of(pointer, family)
    meant = _probably_meant(value, schema)
    fixes = [change_to(document, pointer, meant, safe=_is_respelling(value, meant))] if meant is not None else []
    help_text = schema.get("errorMessage")
    if value is None and _is_optional(document, family, pointer):
        fixes.append(removal(document, pointer, safe=True))
        help_text = "`null` does not count as leaving a key out"
    message = f"{subject} {_complaint(value, keyword, schema)}"
    if keyword in ("enum", "pattern") and meant is not None:
        message += did_you_mean(str(meant))
    is_stringified = bool(pointer) and (pointer[-1] in _STRINGIFIED or pointer in (("name",), ("version",)))
    return Fault(
        f"{family}/value",
        place_of(document, pointer),
        message,
        (pointer,),
        fixes=tuple(fixes),
        help=help_text,
        tolerated=keyword == "type" and is_stringified and _fits(_javascript_text(value), schema),
    )


def subject_of(pointer: Pointer, family: Family) -> str:
    if not pointer:
        return f"the {family}"
    return f"an item of {shown(pointer[-2])}" if isinstance(pointer[-1], int) else shown(pointer[-1])


def place_of(document: JsonDocument, pointer: Pointer) -> Location:
    """The range to underline: the value, or its anchor if the value spans lines."""
    location = document.locate(pointer)
    is_large = document.source.data.find(b"\n", location.start, location.end) >= 0
    return document.anchor(pointer) if is_large else location


def _complaint(value: Any, keyword: str, schema: Schema) -> str:
    match keyword:
        case "type":
            wanted = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
            return f"must be {_TYPES[wanted]}, not {_described(value)}"
        case "const" | "enum":
            allowed = schema["enum"] if keyword == "enum" else [schema["const"]]
            found = shown(value) if type(value) is type(allowed[0]) else _described(value)
            return f"must be {code_listing((shown(item).strip('`') for item in allowed), 'or')}, not {found}"
        case "pattern":
            return str(schema["patternErrorMessage"])
        case "minimum" | "maximum":
            return f"must be between {schema['minimum']:,} and {schema['maximum']:,}"
        case "minItems":
            return "needs at least one item"
        case "maxItems":
            return f"has {len(value):,} items, and the limit is {schema['maxItems']:,}"
    return f"cannot be {shown(value)}"


def _described(value: Any) -> str:
    return f"the string {shown(value)}" if isinstance(value, str) else shown(value)


def _probably_meant(value: Any, schema: Schema) -> Any:
    if "const" in schema:
        return schema["const"]
    if "pattern" in schema:
        return next((text for text in _tidied(value) if text != value and _fits(text, schema)), None)
    if not isinstance(value, str):
        return None
    if "enum" in schema:
        spelt = {str(item): item for item in schema["enum"]}
        meant = value if value in spelt else _SYNONYMS.get(value) or closest(value, spelt)
        return spelt.get(meant or "")
    if schema.get("type") == "boolean":
        return {"true": True, "false": False}.get(value.lower())
    if schema.get("type") == "integer" and re.fullmatch(r"-?[0-9]{1,15}", value):
        return int(value)
    return [value] if schema.get("type") == "array" and "/text" in schema["items"].get("$ref", "") and value else None


def _tidied(value: Any) -> list[str]:
    """Candidate corrections for common mistakes in a string, such as stray spaces, backslashes or a leading `v`."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        return [value[0]]
    if not isinstance(value, str):
        return []
    text = value.strip()
    path = text.replace("\\", "/").removeprefix("./").removesuffix(".aug")
    version = text.removeprefix("v")
    versions = [version, f"{version}.0"] if version[:1].isdigit() else []
    return [text, path, re.sub("^http:", "https:", text), text.lower(), *versions]


def _fits(text: str, schema: Schema) -> bool:
    return "pattern" in schema and "\n" not in text and re.search(schema["pattern"], text) is not None


def _is_respelling(value: Any, meant: Any) -> bool:
    return _javascript_text(value).lower() == _javascript_text(meant).lower()


def _javascript_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_javascript_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _is_optional(document: JsonDocument, family: Family, pointer: Pointer) -> bool:
    if not pointer or isinstance(pointer[-1], int):
        return False
    parent = schema_at(family, pointer[:-1], document.value)
    return parent is not None and pointer[-1] not in parent["required"]
