"""Expressions, patterns and parameters."""

from collections.abc import Callable
from typing import Any, TypeGuard

from tree_sitter import Node as Tree

from aug_lsp.base.edits import replace
from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis
from aug_lsp.syntax.words import BEFORE_MARKUP, unescape

# Python refuses to convert much longer integers, and they are far out of range either way.
_MAX_DIGITS = 400


def lower_expression(cx: Context, tree: Tree) -> n.Expression:
    return _EXPRESSIONS[tree.type](cx, tree)


def lower_expressions(cx: Context, trees: list[Tree]) -> tuple[n.Expression, ...]:
    return tuple([lower_expression(cx, tree) for tree in trees])


def lower_parameters(cx: Context, tree: Tree) -> n.Parameters:
    return n.Parameters(*tree.byte_range, tuple([_parameter(cx, part) for part in cx.parts(tree)]))


def _parameter(cx: Context, tree: Tree) -> n.Parameter:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    if len(parts) == 2:
        return n.Parameter(start, end, cx.type(parts[0]), cx.name(parts[1]))
    modifiers: dict[str, n.Name] = {}
    while parts[0].type == "modifier":
        modifier = cx.name(parts.pop(0))
        modifiers[modifier.text] = modifier
    storage = default = None
    for part in parts[2:]:
        if part.type == "storage":
            storage = cx.bound_name(cx.parts(part)[0])
        elif part.type != "wire_source":
            default = lower_expression(cx, part)
    ownership = modifiers.get("own") or modifiers.get("borrow")
    resolve, mutable = modifiers.get("resolve"), modifiers.get("mutable")
    type_name, name = cx.type(parts[0]), cx.name(parts[1])
    return n.Parameter(start, end, type_name, name, ownership, resolve, mutable, storage, default)


def lower_argument(cx: Context, tree: Tree) -> n.Argument:
    start, end = tree.byte_range
    if tree.type != "labeled_argument":
        return n.Argument(start, end, None, lower_expression(cx, tree))
    label, value = cx.parts(tree)
    return n.Argument(start, end, cx.name(label), lower_expression(cx, value))


def lower_pattern(cx: Context, tree: Tree) -> n.Pattern:
    if tree.type == "identifier":
        return cx.bound_name(tree)
    parts = cx.parts(tree)
    if tree.type == "record_pattern":
        return n.RecordPattern(*tree.byte_range, tuple([_field_pattern(cx, part) for part in parts]))
    if len(parts) == 1 and not any(child.type == "," for child in tree.children):
        return lower_pattern(cx, parts[0])
    return n.TuplePattern(*tree.byte_range, tuple([lower_pattern(cx, part) for part in parts]))


def _field_pattern(cx: Context, tree: Tree) -> n.FieldPattern:
    name, *inner = cx.parts(tree)
    return n.FieldPattern(*tree.byte_range, cx.bound_name(name), lower_pattern(cx, inner[0]) if inner else None)


def lower_when(cx: Context, tree: Tree) -> n.When:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    if not parts:
        return n.When(start, end)
    if parts[-1].type == "identifier":
        type_name = cx.type(parts[0]) if len(parts) == 2 else None
        return n.When(start, end, None, type_name, cx.bound_name(parts[-1]))
    constant = lower_expression(cx, parts[0])
    assert isinstance(constant, n.Constant)
    signs = [child for child in tree.children if child.type == "-"]
    if signs and _is_number(constant.value):
        constant = n.Constant(signs[0].start_byte, constant.end, constant.value * (-1) ** len(signs))
    elif signs:
        cx.report(constant, "only a number can have a minus sign")
    return n.When(start, end, constant)


def _number(cx: Context, tree: Tree) -> n.Constant:
    start, end = tree.byte_range
    text = cx.text[start:end]
    return n.Constant(start, end, float(text) if "." in text else int(text.lstrip("0")[:_MAX_DIGITS] or 0))


def _string(cx: Context, tree: Tree) -> n.Constant:
    start, end = tree.byte_range
    return n.Constant(start, end, cx.string_value(start, end))


def _interpolation(cx: Context, tree: Tree) -> n.Interpolation:
    parts: list[str | n.Expression] = []
    for part in cx.parts(tree):
        if part.type == "hole":
            parts.append(lower_inner(cx, part))
        else:
            written = cx.source.data[part.start_byte : part.end_byte].decode("utf-8", "replace")
            parts.append(unescape(written, interpolated=True))
    return n.Interpolation(*tree.byte_range, tuple(parts))


def lower_inner(cx: Context, tree: Tree) -> n.Expression:
    return lower_expression(cx, cx.parts(tree)[0])


def _collection(cx: Context, tree: Tree) -> n.Collection:
    shape: Any = tree.type
    return n.Collection(*tree.byte_range, shape, lower_expressions(cx, cx.parts(tree)))


def _map(cx: Context, tree: Tree) -> n.MapLiteral:
    entries = [n.MapEntry(*entry.byte_range, *lower_pair(cx, entry)) for entry in cx.parts(tree)]
    return n.MapLiteral(*tree.byte_range, tuple(entries))


def lower_pair(cx: Context, tree: Tree) -> tuple[n.Expression, n.Expression]:
    first, second = cx.parts(tree)
    return lower_expression(cx, first), lower_expression(cx, second)


def _comprehension(cx: Context, tree: Tree) -> n.Comprehension:
    item, pattern, source, *rest = cx.parts(tree)
    condition = lower_expression(cx, rest[0]) if rest else None
    return n.Comprehension(
        *tree.byte_range,
        lower_expression(cx, item),
        lower_pattern(cx, pattern),
        lower_expression(cx, source),
        condition,
    )


def _closure(cx: Context, tree: Tree) -> n.Closure:
    parameters, body = cx.parts(tree)
    return n.Closure(*tree.byte_range, lower_parameters(cx, parameters), lower_expression(cx, body))


def _match(cx: Context, tree: Tree) -> n.MatchExpression:
    subject, body = cx.parts(tree)
    arms = []
    for arm in cx.intact(body):
        when, block = cx.parts(arm)
        arms.append(n.ValueArm(*arm.byte_range, lower_when(cx, when), lower_inner(cx, block)))
    return n.MatchExpression(*tree.byte_range, lower_expression(cx, subject), tuple(arms))


def _markup(cx: Context, tree: Tree) -> n.Markup:
    start, end = tree.byte_range
    before = cx.text[max(start - 80, 0) : start].rstrip()
    if cx.broken is None and (not before.endswith(BEFORE_MARKUP) or before.endswith(("==", "!=", "<=", ">="))):
        raise NeedsDiagnosis
    holes: list[n.Expression] = []
    _collect_holes(cx, tree, holes)
    return n.Markup(start, end, tuple(holes))


def _collect_holes(cx: Context, tree: Tree, holes: list[n.Expression]) -> None:
    parts = cx.parts(tree)
    if tree.type == "element" and len(parts) > 1:
        _check_closing_tag(cx, parts[0], parts[-1])
    for part in parts:
        if part.type == "hole":
            holes.append(lower_inner(cx, part))
        else:
            _collect_holes(cx, part, holes)


def _check_closing_tag(cx: Context, opening: Tree, closing: Tree) -> None:
    names = [tag.child_by_field_name("name") for tag in (opening, closing)]
    opened, closed = [cx.name(name).text if name else "" for name in names]
    if opened != closed:
        cx.problems.append(wrong_closing_tag(cx.source, n.Node(*closing.byte_range), opened, closed))


def _member(cx: Context, tree: Tree) -> n.Member:
    start, end = tree.byte_range
    receiver, name = cx.parts(tree)
    return n.Member(start, end, lower_expression(cx, receiver), cx.name(name))


def _call(cx: Context, tree: Tree) -> n.Call:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    type_arguments = cx.types(parts[1]) if len(parts) == 3 else ()
    return n.Call(start, end, lower_expression(cx, parts[0]), type_arguments, _arguments(cx, parts[-1]))


def _arguments(cx: Context, tree: Tree) -> tuple[n.Argument, ...]:
    return tuple([lower_argument(cx, part) for part in cx.parts(tree)])


def _with(cx: Context, tree: Tree) -> n.With:
    record, replacements = cx.parts(tree)
    return n.With(*tree.byte_range, lower_expression(cx, record), _arguments(cx, replacements))


def _unary(cx: Context, tree: Tree) -> n.Unary | n.Constant:
    operator: Any = tree.children[0].type
    operand = lower_inner(cx, tree)
    if operator == "-" and isinstance(operand, n.Constant) and _is_number(operand.value):
        return n.Constant(*tree.byte_range, -operand.value)
    return n.Unary(*tree.byte_range, operator, operand)


def _binary(cx: Context, tree: Tree) -> n.Binary:
    start, end = tree.byte_range
    children = tree.children
    left, operator, right = children if len(children) == 3 else [part for part in children if not part.is_extra]
    return n.Binary(start, end, operator.type, lower_expression(cx, left), lower_expression(cx, right))


def _start(cx: Context, tree: Tree) -> n.Start:
    *worker, call = cx.parts(tree)
    return n.Start(*tree.byte_range, cx.name(worker[0]) if worker else None, lower_expression(cx, call))


_EXPRESSIONS: dict[str, Callable[[Context, Tree], n.Expression]] = {
    "identifier": Context.name,
    "number": _number,
    "string": _string,
    "true": lambda _, tree: n.Constant(*tree.byte_range, True),
    "false": lambda _, tree: n.Constant(*tree.byte_range, False),
    "null": lambda _, tree: n.Constant(*tree.byte_range, None),
    "interpolated_string": _interpolation,
    "parenthesized_expression": lower_inner,
    "tuple": _collection,
    "list": _collection,
    "set": _collection,
    "map": _map,
    "comprehension": _comprehension,
    "closure": _closure,
    "match_expression": _match,
    "form_input": lambda _, tree: n.FormInput(*tree.byte_range),
    "element": _markup,
    "member_expression": _member,
    "call_expression": _call,
    "index_expression": lambda cx, tree: n.Index(*tree.byte_range, *lower_pair(cx, tree)),
    "with_expression": _with,
    "unary_expression": _unary,
    "start_expression": _start,
    "wait_expression": lambda cx, tree: n.Wait(*tree.byte_range, lower_expressions(cx, cx.parts(tree))),
    "binary_expression": _binary,
}


def wrong_closing_tag(source: Source, tag: n.Node, opened: str, closed: str) -> n.Problem:
    wanted = f"</{opened}>"
    message = f"expected `{wanted}` to close `<{opened}>`, found `</{closed}>`"
    return n.Problem("invalid", tag.start, tag.end, message, f"Change to `{wanted}`", (replace(source, tag, wanted),))


def _is_number(value: object) -> TypeGuard[int | float]:
    return type(value) in (int, float)
