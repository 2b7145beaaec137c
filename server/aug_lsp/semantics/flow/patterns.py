"""Gives types to the variables that loops, patterns and `match` arms declare."""

from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.results import Hold, Local
from aug_lsp.semantics.types.types import NULL, UNTYPED, Type, applied, common_type
from aug_lsp.syntax import nodes


def bind(walk: Walk, pattern: nodes.Pattern, type_: Type) -> None:
    if isinstance(pattern, nodes.Name):
        walk.declare(Local(pattern.text, pattern, UNTYPED if type_ is NULL else type_, Hold.UNKNOWN))
    elif isinstance(pattern, nodes.TuplePattern):
        for index, item in enumerate(pattern.items):
            bind(walk, item, type_.argument(index) if type_.builtin == "Tuple" else UNTYPED)
    else:
        for part in pattern.fields:
            field = walk.lookup.field(type_, part.name.text)
            bind(walk, part.pattern or part.name, field.type if field else UNTYPED)


def bind_arm(walk: Walk, when: nodes.When, subject: Type) -> None:
    if when.name is not None:
        bind(walk, when.name, walk.resolve(when.type) if when.type else subject.with_optional(False))


def item_type(collection: Type) -> Type:
    """What a loop over the collection yields."""
    if collection.builtin == "Map":
        return applied("Tuple", [collection.argument(0), collection.argument(1)])
    return common_type(collection.arguments) if collection.builtin in ("List", "Set", "Tuple") else UNTYPED
