"""Words the violations of a schema, giving one fault for each cause, at the key or value concerned."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import add_members, rename_key
from aug_lsp.contract.json.faults import Fault, change_to, removal, shown
from aug_lsp.contract.json.schema import Family, Schema, allowed_properties, load, schema_at
from aug_lsp.contract.json.schema_values import place_of, value_fault
from aug_lsp.contract.json.violations import Violation


def schema_faults(document: JsonDocument, family: Family, violations: Iterable[Violation]) -> list[Fault]:
    by_object: dict[Pointer, list[Violation]] = defaultdict(list)
    by_value: dict[Pointer, Violation] = {}
    for violation in sorted(violations, key=_precedence):
        if violation.keyword in ("required", "additionalProperties"):
            by_object[violation.pointer[:-1]].append(violation)
        else:
            by_value.setdefault(violation.pointer, violation)
    if isinstance(document.value, dict) and "additionalProperties" not in load(family):
        by_object[()] += _near_misses(document.value, load(family), by_object[()])
    faults = [_value_fault(document, family, violation) for violation in by_value.values()]
    for pointer, found in by_object.items():
        faults += _key_faults(document, family, pointer, found) if found else ()
    return faults


def _precedence(violation: Violation) -> tuple[bool, bool]:
    """A sort key that puts "this key is not allowed" before any complaint about the key's value."""
    return violation.keyword not in ("not", "propertyNames"), violation.cause is None


def _near_misses(value: dict[str, Any], schema: Schema, missing: list[Violation]) -> list[Violation]:
    """In an object that allows unknown keys, finds those that look like a misspelling of an absent known key."""
    absent = [key for key in schema["properties"] if key not in value]
    needed = {violation.pointer[-1] for violation in missing}
    return [
        Violation("additionalProperties", (key,), schema, None)
        for key in value
        if absent
        and key not in schema["properties"]
        and (meant := closest(key, absent))
        and (meant in needed or abs(len(meant) - len(key)) <= 1)
    ]


def _value_fault(document: JsonDocument, family: Family, violation: Violation) -> Fault:
    pointer, schema, cause = violation.pointer, violation.schema, violation.cause
    key, why = shown(pointer[-1]) if pointer else "", schema.get("errorMessage")
    if violation.keyword == "propertyNames":
        return Fault(f"{family}/key", document.locate_key(pointer), f"{key} cannot be a key here: {why}", (pointer,))
    if schema.get("not") == {}:
        message = f"{key} is not allowed {_when(document, cause) if cause else 'here'}"
        code, location, fixes = f"{family}/key", document.locate_key(pointer), [removal(document, pointer)]
    elif cause is not None:
        found = shown(document.get(pointer))
        wanted = f"must be {shown(schema['const'])}, not {found}," if "const" in schema else f"cannot be {found}"
        message = f"{key} {wanted} {_when(document, cause)}"
        code, location = f"{family}/value", place_of(document, pointer)
        fixes = [change_to(document, pointer, schema["const"])] if "const" in schema else []
    else:
        return value_fault(document, family, pointer, violation.keyword, schema)
    return Fault(code, location, message, (pointer,), _because(document, cause), tuple(fixes), why, cause=cause)


def _key_faults(document: JsonDocument, family: Family, pointer: Pointer, found: list[Violation]) -> Iterator[Fault]:
    schema = schema_at(family, pointer, document.value) or {}
    allowed = allowed_properties(family, schema)
    absent = [key for key in allowed if key not in document.get(pointer)]
    missing = {str(violation.pointer[-1]): violation for violation in found if violation.keyword == "required"}
    for key in (str(violation.pointer[-1]) for violation in found if violation.keyword != "required"):
        meant = closest(key, absent) or _abbreviated(key, absent)
        is_open = "additionalProperties" not in schema
        yield _unknown_key(document, family, (*pointer, key), meant, schema, is_open and meant not in missing)
        if meant is not None:
            absent.remove(meant)
            missing.pop(meant, None)
    if always := [key for key, violation in missing.items() if violation.cause is None]:
        yield _missing_keys(document, family, pointer, always, schema)
    for key, violation in missing.items():
        if violation.cause is not None:
            yield Fault(
                f"{family}/key",
                document.locate(violation.cause),
                f"`{key}` is required {_when(document, violation.cause)}",
                (violation.pointer,),
                fixes=tuple(
                    Fix(f'Add `"{key}": "{value}"`', add_members(document, pointer, {key: value}))
                    for value in allowed[key].get("enum", ())
                ),
                help=violation.schema.get("errorMessage"),
                cause=violation.cause,
            )


def _abbreviated(key: str, choices: list[str]) -> str | None:
    """The key meant by a synonym such as `type` or a short form such as `min`, which no spelling check would find."""
    synonyms = {"parameters": "params", "args": "params", "type": "kind", "returns": "result", "unless": "error"}
    longer = [choice for choice in choices if len(key) >= 3 and choice.lower().startswith(key.lower())]
    meant = synonyms.get(key) or min(longer, key=len, default=None)
    return meant if meant in choices else None


def _unknown_key(
    document: JsonDocument, family: Family, pointer: Pointer, meant: str | None, schema: Schema, tolerated: bool
) -> Fault:
    key = str(pointer[-1])
    message = f"the {schema['title']} has no key {shown(key)}{did_you_mean(meant)}"
    location = document.locate_key(pointer)
    if meant is not None:
        safe = key.lower().replace("_", "").replace("-", "") == meant.lower()
        fix = Fix(f"Rename the key to `{meant}`", rename_key(document, pointer, meant), safe)
        return Fault(f"{family}/key", location, message, ((*pointer[:-1], meant),), fixes=(fix,), tolerated=tolerated)
    is_schema = key == "$schema"
    known = code_listing(allowed_properties(family, schema))
    help_text = "the compiler refuses even this key" if is_schema else f"the keys allowed here are {known}"
    return Fault(f"{family}/key", location, message, fixes=(removal(document, pointer, is_schema),), help=help_text)


def _missing_keys(document: JsonDocument, family: Family, pointer: Pointer, keys: list[str], schema: Schema) -> Fault:
    allowed = allowed_properties(family, schema)
    usual = {key: allowed[key].get("const", allowed[key].get("default")) for key in keys}
    usual = {key: value for key, value in usual.items() if value is not None}
    order = list(allowed)
    before = [key for key in order[: order.index(keys[0])] if key in document.get(pointer)]
    edits = add_members(document, pointer, usual, after=before[-1] if before else None)
    return Fault(
        f"{family}/key",
        document.anchor(pointer),
        f"the {schema['title']} lacks the {'key' if len(keys) == 1 else 'keys'} {code_listing(keys)}",
        tuple((*pointer, key) for key in keys),
        fixes=(Fix(f"Add {code_listing(usual)}", edits),) if edits else (),
    )


def _when(document: JsonDocument, cause: Pointer) -> str:
    return f"when `{cause[-1]}` is {shown(document.get(cause))}"


def _because(document: JsonDocument, cause: Pointer | None) -> tuple[Note, ...]:
    return (Note(document.locate(cause), f"`{cause[-1]}` is set here"),) if cause else ()
