"""The literal data that a default value may be."""

import json
from collections.abc import Iterable

from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.types.definitions import defining_node, parameters_in
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import BOOL, FLOAT, INT, NULL, STRING, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

_LITERALS = nodes.Constant | nodes.Collection | nodes.MapLiteral | nodes.MapEntry
_CONSTANT_TYPES: dict[type, Type] = {bool: BOOL, int: INT, float: FLOAT, str: STRING, type(None): NULL}


def computed_part(value: nodes.Expression) -> nodes.Node | None:
    """The first part of a value that is not literal data."""
    return next((part for part in walk(value) if not isinstance(part, _LITERALS)), None)


@query
def default_texts(snapshot: Snapshot, key: Key) -> tuple[str | None, ...]:
    """Each parameter's default in one fixed spelling: None if it has none, and empty if it is not a literal."""
    defaults = (parameter.default for parameter in parameters_in(defining_node(snapshot, key)))
    return tuple(None if value is None else "" if computed_part(value) else _spelt(value) for value in defaults)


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
        return (value, wanted) if lookup.fits(_CONSTANT_TYPES[type(value.value)], wanted) is False else None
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
