"""The literal data that a default value may be."""

import json
from collections.abc import Iterable, Mapping

from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, declarations
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import BOOL, FLOAT, INT, NULL, STRING, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

_LITERALS = nodes.Constant | nodes.Collection | nodes.MapLiteral | nodes.MapEntry
_CONSTANT_TYPES: dict[type, Type] = {bool: BOOL, int: INT, float: FLOAT, str: STRING, type(None): NULL}


def computed_part(value: nodes.Expression) -> nodes.Node | None:
    """The first part of a value that is not literal data."""
    return next((part for part in walk(value) if not isinstance(part, _LITERALS)), None)


@query
def default_texts(snapshot: Snapshot, owner: Symbol) -> Mapping[tuple[str, str], str]:
    """The defaults of a type's methods, by method and label, in one fixed spelling. Empty for one that is computed."""
    node = declarations(snapshot, owner.path).get(owner.name)
    return {
        (method.name.text, item.name.text): "" if computed_part(item.default) else _spelt(item.default)
        for method in (node.methods if isinstance(node, nodes.Class | nodes.Interface) else ())
        for item in method.signature.parameters.items
        if item.default is not None
    }


def _spelt(value: nodes.Node) -> str:
    match value:
        case nodes.Collection(shape=shape, items=items):
            listed = ", ".join(map(_spelt, items))
            return {"list": f"[{listed}]", "set": f"{{{listed}}}", "tuple": f"({listed}{',' * (len(items) == 1)})"}[
                shape
            ]
        case nodes.MapLiteral(entries=entries):
            return "{" + ", ".join(f"{_spelt(entry.key)}: {_spelt(entry.value)}" for entry in entries) + "}"
    assert isinstance(value, nodes.Constant)
    return json.dumps(value.value, ensure_ascii=False)


def misfit(lookup: Lookup, value: nodes.Expression, wanted: Type) -> tuple[nodes.Expression, Type] | None:
    """The first part of a literal that does not fit, with the type that is due there."""
    if isinstance(value, nodes.Constant):
        is_wrong = lookup.fits(_CONSTANT_TYPES[type(value.value)], wanted) is False
        return (value, wanted) if is_wrong or not _can_be_held(value.value) else None
    if not wanted.is_known or wanted.builtin == "Data":
        return None
    parts: Iterable[tuple[nodes.Expression, Type]]
    match value, wanted.builtin:
        case (nodes.Collection(shape="list", items=items), "List") | (
            nodes.Collection(shape="set", items=items),
            "Set",
        ):
            parts = ((item, wanted.argument(0)) for item in items)
        case nodes.Collection(shape="tuple", items=items), "Tuple" if len(items) == len(wanted.arguments):
            parts = zip(items, wanted.arguments, strict=True)
        case nodes.Collection(shape="set", items=()), "Map":
            parts = ()
        case nodes.MapLiteral(entries=entries), "Map":
            parts = (
                part for entry in entries for part in zip((entry.key, entry.value), wanted.arguments, strict=False)
            )
        case _:
            return value, wanted
    return next(filter(None, (misfit(lookup, *part) for part in parts)), None)


def _can_be_held(value: object) -> bool:
    """An `int` has 64 bits, and a `string` no NUL."""
    return -(2**63) <= value < 2**63 if isinstance(value, int) else not (isinstance(value, str) and "\0" in value)
