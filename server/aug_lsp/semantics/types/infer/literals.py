"""Types collection literals and comprehensions, which take their item types from the expected type if there is one.

A literal that does not fit the expected type gets a type of its own if it can, so that its place reports both sides.
"""

from collections.abc import Sequence

from aug_lsp.semantics.types.infer import patterns
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.types import (
    BOOL,
    FAULTY,
    FLOAT,
    NULL,
    UNTYPED,
    VOID,
    Type,
    applied,
    first_unknown,
    same_head,
)
from aug_lsp.syntax import nodes

Column = list[tuple[nodes.Expression, Type]]


def collection(typing: Typing, node: nodes.Collection, expected: Type | None) -> Type:
    if node.shape == "tuple":
        return _frozen_as(typing, node, _tuple(typing, node, expected), expected)
    if node.shape == "set" and not node.items and (expected is None or expected.builtin != "Set"):
        return _uniform(typing, node, "Map", [(), ()], expected) if expected is None or expected.is_known else UNTYPED
    return _uniform(typing, node, "List" if node.shape == "list" else "Set", [node.items], expected)


def map_literal(typing: Typing, node: nodes.MapLiteral, expected: Type | None) -> Type:
    columns = [[entry.key for entry in node.entries], [entry.value for entry in node.entries]]
    return _uniform(typing, node, "Map", columns, expected)


def comprehension(typing: Typing, node: nodes.Comprehension, expected: Type | None) -> Type:
    source = typing.infer(node.source)
    item = patterns.item_type(typing, node.source, source)
    if source.optional and item is not FAULTY:
        typing.fault("optional", node.source, source, words=["select from it"])
    patterns.bind(typing, node.pattern, item)
    before = typing.narrowed
    if node.condition is not None:
        condition(typing, node.condition)
        typing.assume(node.condition, True)
    wanted = _expected_argument(expected, "List", 0)
    found = _item(typing, node.item, wanted)
    typing.narrowed = before
    fits = wanted is not None and found is not FAULTY and typing.lookup.fits(found, wanted) is not False
    return applied("List", [wanted if wanted and fits else found])


def condition(typing: Typing, node: nodes.Expression) -> None:
    found = typing.infer(node)
    if typing.is_misfit(node, found, BOOL):
        typing.fault("condition", node, found, BOOL)


def _expected_argument(expected: Type | None, name: str, index: int) -> Type | None:
    if expected is None or not expected.is_known:
        return expected
    if expected.builtin != name or (name == "Tuple" and index >= len(expected.arguments)):
        return None
    return expected.argument(index)


def _item(typing: Typing, node: nodes.Expression, wanted: Type | None) -> Type:
    found = typing.infer(node, wanted)
    return typing.fault("void-item", node) if found == VOID else found


def _tuple(typing: Typing, node: nodes.Collection, expected: Type | None) -> Type:
    items = [_item(typing, item, _expected_argument(expected, "Tuple", index)) for index, item in enumerate(node.items)]
    if expected is None or expected.builtin != "Tuple" or len(expected.arguments) != len(items):
        return applied("Tuple", items)
    has_misfit = any(map(typing.is_misfit, node.items, items, expected.arguments))
    return applied("Tuple", items if has_misfit else expected.arguments)


def _uniform(
    typing: Typing, node: nodes.Node, name: str, columns: Sequence[Sequence[nodes.Expression]], expected: Type | None
) -> Type:
    """Types a list or a set, which has one column of items, or a map, which has two."""
    wanted = [_expected_argument(expected, name, index) for index in range(len(columns))]
    typed = [[(item, _item(typing, item, want)) for item in items] for items, want in zip(columns, wanted, strict=True)]
    if wanted[0] is None:
        arguments = [_own_item_type(typing, node, column) for column in typed]
    else:
        arguments = _expected_item_types(typing, typed, [want or UNTYPED for want in wanted])
    return _frozen_as(typing, node, applied(name, arguments), expected)


def _own_item_type(typing: Typing, node: nodes.Node, column: Column) -> Type:
    common = _common(typing, [found for _, found in column])
    if common is NULL:
        return typing.fault("untyped-literal", node)
    for item, found in column:
        if typing.is_misfit(item, found, common):
            other = next((other for other, type_ in column if same_head(type_, common)), None)
            return typing.fault("item", item, found, common, None if other is item else other)
    return common


def _expected_item_types(typing: Typing, columns: list[Column], wanted: list[Type]) -> list[Type]:
    misfits = [
        (item, found, want)
        for column, want in zip(columns, wanted, strict=True)
        for item, found in column
        if typing.is_misfit(item, found, want)
    ]
    if not misfits:
        return wanted
    own = [column[0][1] for column in columns]
    if NULL not in own and all(found == column[0][1] for column in columns for _, found in column):
        return own
    return [typing.fault("item", *misfits[0])] * len(columns)


def _common(typing: Typing, types: list[Type]) -> Type:
    """The item type that a literal has by itself: the first item's, widened by later ones. `NULL` if there is none."""
    if (unknown := first_unknown(*types)) is not None:
        return unknown
    common = types[0] if types else NULL
    for found in types[1:]:
        if found is NULL or common is NULL:
            common = (found if common is NULL else common).with_optional(True)
        elif {common.builtin, found.builtin} == {"int", "float"}:
            common = FLOAT.with_optional(common.optional or found.optional)
        elif (verdict := typing.lookup.fits(common, found)) is None:
            return UNTYPED
        elif verdict:
            common = found
    return common


def _frozen_as(typing: Typing, node: nodes.Node, found: Type, expected: Type | None) -> Type:
    """A literal freezes where an immutable collection is expected."""
    if expected is None or not expected.immutable:
        return found
    typing.body.types[node] = found
    if not typing.body.can_be_frozen(node) and not typing.has_frozen:
        typing.fault("not-frozen", node, found, expected)
    return found.with_immutable(True)
