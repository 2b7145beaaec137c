"""The types that cannot cross into C, and what to write instead of each."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.contract.kinds import KIND_OF_AUGUST_TYPE, Kind
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.symbols import Builtin, Form, Symbol
from aug_lsp.semantics.native.differences import spelling
from aug_lsp.syntax import nodes

_CROSSING = "`int`, `c_int`, `float`, `bool`, `string`, `Bytes`, `List<float>` or an `extern C resource`"


class Obstacle(Struct, frozen=True):
    reason: str
    idiom: str


def _list_result(item: str) -> str:
    return (
        "return an `extern C resource Items` that holds the list, and let a wrapper read it with "
        f"`_count(Items items) returns int` and `_item(Items items, int index) returns {item} unless YourError`"
    )


LIST_OF_STRINGS = Obstacle("C cannot return `List<string>`", _list_result("string"))


def uncrossable_types(
    snapshot: Snapshot, path: Path, signature: nodes.Signature
) -> Iterator[tuple[nodes.TypeName, Obstacle]]:
    written = [(parameter.type, False) for parameter in signature.parameters.items if not parameter.resolve]
    for item, is_result in [*written, (signature.returns.type, True)] if signature.returns else written:
        if found := obstacle(snapshot, path, item, is_result):
            yield item, found


def obstacle(snapshot: Snapshot, path: Path, written: nodes.TypeName, is_result: bool) -> Obstacle | None:
    """Why no descriptor can describe the type. None if one can, or if the name's meaning is not known."""
    meaning, text = lookup(scope(snapshot, path), written.name.text), spelling(written)
    if not isinstance(meaning, Symbol | Builtin):
        return None
    is_resource = isinstance(meaning, Symbol) and meaning.form is Form.RESOURCE
    kind = KIND_OF_AUGUST_TYPE.get(text)
    if kind is Kind.UTF8_LIST and is_result:
        return LIST_OF_STRINGS
    if kind is None and not is_resource:
        return Obstacle(f"`{text}` cannot cross into C", _instead_of(written, meaning, is_result))
    if written.optional:
        idiom = _optional_result(text, is_resource) if is_result else _optional_input(text, is_resource)
        return Obstacle(f"`optional {text}` cannot cross into C", idiom)
    return None


def _optional_input(text: str, is_resource: bool) -> str:
    if is_resource:
        return f"declare two externs, one with the `{text}` and one without"
    return f"pass a flag beside the value, as in `bool hasValue, {text} value`; a wrapper can take the optional"


def _optional_result(text: str, is_resource: bool) -> str:
    declared = f'declare `returns {"own " * is_resource}{text} unless YourError` and fail with a code for "none"'
    return declared if is_resource else f"{declared}; a wrapper can catch that and return `null`"


def _instead_of(written: nodes.TypeName, meaning: Symbol | Builtin, is_result: bool) -> str:
    has_parts = meaning.name == "Tuple" or (isinstance(meaning, Symbol) and meaning.form in (Form.RECORD, Form.CLASS))
    item = spelling(written.arguments[0]) if meaning.name in ("List", "Set") and written.arguments else None
    if has_parts and is_result:
        return (
            "return an `extern C resource Parts` and read each part with an extern of its own, as in "
            "`_first(Parts parts) returns int`; a wrapper can put them together"
        )
    if has_parts:
        return "pass each part as a parameter of its own; a wrapper can take the whole"
    if item is not None and is_result and item in KIND_OF_AUGUST_TYPE:
        return _list_result(item)
    if item is not None and not is_result:
        return "pass `List<float>`, `List<string>` or `Bytes`, or add the items to a resource one call at a time"
    return f"use {_CROSSING}, and convert in a wrapper"
