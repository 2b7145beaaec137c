"""Expressions and patterns."""

from typing import Any, Literal, TypeGuard

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.builders import AS_TUPLE, Builder, Table, Takes, Token
from aug_lsp.syntax.lowering.context import Context, intact
from aug_lsp.syntax.lowering.markup import Hole
from aug_lsp.syntax.words import unescape

# Python refuses to convert much longer integers, and they are far out of range either way.
_MAX_DIGITS = 400

# Literals


def _number(cx: Context, start: int, end: int) -> n.Constant:
    text = cx.text[start:end]
    return n.Constant(start, end, float(text) if "." in text else int(text.lstrip("0")[:_MAX_DIGITS] or 0))


def _is_number(value: object) -> TypeGuard[int | float]:
    return type(value) in (int, float)


def _string(cx: Context, start: int, end: int) -> n.Constant:
    return n.Constant(start, end, unescape(cx.source.data[start + 1 : end - 1].decode("utf-8", "replace")))


def _string_text(cx: Context, start: int, end: int) -> str:
    return unescape(cx.source.data[start:end].decode("utf-8", "replace"), interpolated=True)


def _interpolation(_cx: Context, start: int, end: int, *parts: str | Hole) -> n.Interpolation:
    return n.Interpolation(start, end, tuple([part if isinstance(part, str) else part.value for part in parts]))


def _collection(shape: Literal["list", "set", "tuple"]) -> Builder:
    return lambda _cx, start, end, *items: n.Collection(start, end, shape, items)


def _comprehension(
    cx: Context,
    start: int,
    end: int,
    item: n.Expression,
    pattern: n.Pattern,
    source: n.Expression,
    condition: n.Expression | None = None,
) -> n.Comprehension:
    return n.Comprehension(start, end, item, cx.bound(pattern), source, condition)


# Operations


def _parenthesized(cx: Context, start: int, end: int, inner: n.Expression) -> n.Expression:
    cx.parentheses[inner] = start, end
    return inner


def _call(_cx: Context, start: int, end: int, parts: tuple[Any, ...]) -> n.Call:
    return n.Call(start, end, parts[0], parts[1] if len(parts) == 3 else (), parts[-1])


def _arguments(cx: Context, _start: int, _end: int, *parts: n.Argument | n.Expression) -> tuple[n.Argument, ...]:
    return tuple([part if isinstance(part, n.Argument) else _unlabeled(cx, part) for part in parts])


def _unlabeled(cx: Context, value: n.Expression) -> n.Argument:
    start, end = cx.parentheses.get(value) or (value.start, value.end)
    return n.Argument(start, end, None, value)


def _unary(_cx: Context, start: int, end: int, sign: Token, operand: n.Expression) -> n.Unary | n.Constant:
    operator: Any = sign.text
    if operator == "-" and isinstance(operand, n.Constant) and _is_number(operand.value):
        return n.Constant(start, end, -operand.value)
    return n.Unary(start, end, operator, operand)


def _binary(_cx: Context, start: int, end: int, left: n.Expression, operator: Token, right: n.Expression) -> n.Binary:
    return n.Binary(start, end, operator.text, left, right)


def _start(_cx: Context, start: int, end: int, *parts: Any) -> n.Start:
    *worker, call = parts
    return n.Start(start, end, worker[0] if worker else None, call)


# Matching and patterns


def _match(_cx: Context, start: int, end: int, subject: n.Expression, body: tuple[n.Arm, ...]) -> n.MatchExpression:
    arms = []
    for arm in intact(body):
        # The grammar gives these arms the shape of a `match` statement's, with an expression as the block's only part.
        value: Any = arm.body.statements[0]
        arms.append(n.ValueArm(arm.start, arm.end, arm.when, value))
    return n.MatchExpression(start, end, subject, tuple(arms))


def _when(cx: Context, start: int, end: int, *written: Any) -> n.When:
    parts = [part for part in written if not isinstance(part, Token)]
    if not parts:
        return n.When(start, end)
    if isinstance(parts[-1], n.Name):
        return n.When(start, end, None, parts[0] if len(parts) == 2 else None, cx.bound(parts[-1]))
    constant = parts[0]
    signs = [token for token in written if isinstance(token, Token) and token.text == "-"]
    if signs and _is_number(constant.value):
        constant = n.Constant(signs[0].start, constant.end, constant.value * (-1) ** len(signs))
    elif signs:
        cx.report(constant, "only a number can have a minus sign")
    return n.When(start, end, constant)


def _tuple_pattern(cx: Context, start: int, end: int, *written: n.Pattern | Token) -> n.Pattern:
    items = tuple([part for part in written if not isinstance(part, Token)])
    if len(items) == 1 and not any(isinstance(token, Token) and token.text == "," for token in written):
        return items[0]
    return n.TuplePattern(start, end, cx.all_bound(items))


def _field_pattern(cx: Context, start: int, end: int, name: n.Name, inner: n.Pattern | None = None) -> n.FieldPattern:
    return n.FieldPattern(start, end, cx.bound(name), inner and cx.bound(inner))


EXPRESSIONS: Table = {
    "identifier": (n.Name, Takes.TEXT),
    "number": _number,
    "string": _string,
    "true": lambda _cx, start, end: n.Constant(start, end, True),
    "false": lambda _cx, start, end: n.Constant(start, end, False),
    "null": lambda _cx, start, end: n.Constant(start, end, None),
    "interpolated_string": _interpolation,
    "string_text": _string_text,
    "tuple": _collection("tuple"),
    "list": _collection("list"),
    "set": _collection("set"),
    "map": (n.MapLiteral, Takes.TUPLE_OF_PARTS),
    "map_entry": n.MapEntry,
    "comprehension": _comprehension,
    "closure": n.Closure,
    "form_input": n.FormInput,
    "parenthesized_expression": _parenthesized,
    "member_expression": n.Member,
    "call_expression": (_call, Takes.TUPLE_OF_PARTS),
    "arguments": _arguments,
    "labeled_argument": n.Argument,
    "index_expression": n.Index,
    "with_expression": n.With,
    "unary_expression": (_unary, Takes.PARTS_AND_TOKENS),
    "binary_expression": (_binary, Takes.PARTS_AND_TOKENS),
    "start_expression": _start,
    "wait_expression": (n.Wait, Takes.TUPLE_OF_PARTS),
    "match_expression": _match,
    "match_body": AS_TUPLE,
    "match_arm": n.Arm,
    "arm_pattern": (_when, Takes.PARTS_AND_TOKENS),
    "tuple_pattern": (_tuple_pattern, Takes.PARTS_AND_TOKENS),
    "record_pattern": (n.RecordPattern, Takes.TUPLE_OF_PARTS),
    "field_pattern": _field_pattern,
}
