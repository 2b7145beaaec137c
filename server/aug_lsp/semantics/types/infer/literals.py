"""Types collection literals and comprehensions, which take their item types from the expected type if there is one.

A literal that does not fit the expected type gets a type of its own if it can, so that its place reports both sides.
"""

from collections.abc import Sequence

from aug_lsp.semantics.types.infer import patterns
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.types import BOOL, FAULTY, FLOAT, NULL, UNTYPED, VOID, Type, applied, first_unknown
from aug_lsp.syntax import nodes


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
    arguments = []
    for index, items in enumerate(columns):
        wanted = _expected_argument(expected, name, index)
        types = [_item(typing, item, wanted) for item in items]
        if wanted is None:
            arguments.append(_own_item_type(typing, node, items, types))
        elif not wanted.is_known:
            arguments.append(wanted)
        else:
            arguments.append(_expected_item_type(typing, items, types, wanted))
    return _frozen_as(typing, node, applied(name, arguments), expected)


def _own_item_type(typing: Typing, node: nodes.Node, items: Sequence[nodes.Expression], types: list[Type]) -> Type:
    common = _common(typing, types)
    if common is NULL:
        return typing.fault("untyped-literal", node)
    for item, found in zip(items, types, strict=True):
        if typing.is_misfit(item, found, common):
            first = next(other for other, type_ in zip(items, types, strict=True) if type_ is not NULL)
            return typing.fault("item", item, found, common, None if first is item else first)
    return common


def _expected_item_type(typing: Typing, items: Sequence[nodes.Expression], types: list[Type], wanted: Type) -> Type:
    misfit = next((pair for pair in zip(items, types, strict=True) if typing.is_misfit(*pair, wanted)), None)
    if misfit is None:
        return wanted
    if misfit[1] is not NULL and all(found == misfit[1] for found in types):
        return misfit[1]
    return typing.fault("item", *misfit, wanted)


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
