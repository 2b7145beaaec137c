"""Types constants, operators and interpolation. Only `==`, `!=` and `otherwise` mind whether an operand is optional."""

from collections.abc import Container
from math import isfinite

from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.types import (
    BOOL,
    FAULTY,
    FLOAT,
    INT,
    NULL,
    NUMBERS,
    SCALARS,
    STRING,
    UNTYPED,
    Type,
    first_unknown,
)
from aug_lsp.syntax import nodes

_ORDERINGS = frozenset({"<", ">", "<=", ">="})
_INTEGERS = ("c_int", "int")


def constant(typing: Typing, node: nodes.Constant, expected: Type | None) -> Type:
    value = node.value
    if value is None or isinstance(value, bool):
        return NULL if value is None else BOOL
    if isinstance(value, str):
        _check_text(typing, node, value)
        return STRING
    if isinstance(value, float):
        if not isfinite(value):
            typing.fault("big-float", node)
        return FLOAT
    if not -(2**63) <= value < 2**63:
        typing.fault("big-integer", node)
    return INT


def interpolation(typing: Typing, node: nodes.Interpolation, expected: Type | None) -> Type:
    for part in node.parts:
        if isinstance(part, str):
            _check_text(typing, node, part)
        elif (found := typing.infer(part)) is not NULL and _is_not(found, SCALARS):
            typing.fault("interpolation", part, found)
    return STRING


def unary(typing: Typing, node: nodes.Unary, expected: Type | None) -> Type:
    if node.operator == "handle":
        for argument in node.operand.arguments if isinstance(node.operand, nodes.Call) else ():
            typing.infer(argument.value, UNTYPED)
        return UNTYPED
    operand = typing.infer(node.operand)
    if node.operator == "not":
        _check_bool(typing, node, node.operand, operand)
        return BOOL
    return typing.fault("operand", node.operand, operand, INT, node) if _is_not(operand, NUMBERS) else operand


def binary(typing: Typing, node: nodes.Binary, expected: Type | None) -> Type:
    left = typing.infer(node.left)
    if node.operator in ("and", "or"):
        before = typing.narrowed
        typing.assume(node.left, node.operator == "and")
        right = typing.infer(node.right)
        typing.narrowed = before
        _check_bool(typing, node, node.left, left)
        _check_bool(typing, node, node.right, right)
        return BOOL
    right = typing.infer(node.right, None if left.is_known else UNTYPED)
    if node.operator == "otherwise":
        return _fallback(typing, node, left, right)
    if node.operator not in ("==", "!="):
        return _arithmetic(typing, node, left, right)
    if _are_incomparable(typing, left, right):
        typing.fault("comparison", node, left, right)
    return BOOL


def _are_incomparable(typing: Typing, left: Type, right: Type) -> bool:
    if (left.builtin in NUMBERS and right.builtin in NUMBERS) or left.contains(FAULTY) or right.contains(FAULTY):
        return False
    if typing.has_frozen:
        left, right = left.with_immutable(False), right.with_immutable(False)
    return typing.lookup.fits(left, right) is False and typing.lookup.fits(right, left) is False


def _fallback(typing: Typing, node: nodes.Binary, left: Type, right: Type) -> Type:
    if left is NULL:
        return right
    present = left.with_optional(False)
    if forward := typing.lookup.fits(right, present):
        return present
    backward = typing.lookup.fits(present, right)
    if None in (forward, backward):
        return first_unknown(left, right) or UNTYPED
    if backward:
        return right
    return typing.fault("fallback", node, left, right) if _are_incomparable(typing, present, right) else UNTYPED


def _arithmetic(typing: Typing, node: nodes.Binary, left: Type, right: Type) -> Type:
    if left is INT and right is INT:
        return BOOL if node.operator in _ORDERINGS else INT
    operator, kinds = node.operator, (left.builtin, right.builtin)
    is_text = operator == "+" and "string" in kinds
    allowed = ("string",) if is_text else _INTEGERS if operator == "%" else NUMBERS
    unknown = first_unknown(left, right)
    if unknown is None and (kinds[0] not in allowed or kinds[1] not in allowed):
        unknown = typing.fault("operands", node, left, right)
    if operator in _ORDERINGS:
        return BOOL
    if unknown is not None:
        return INT if operator == "%" and unknown is not FAULTY else unknown
    return STRING if is_text else FLOAT if "float" in kinds else INT


def _check_bool(typing: Typing, operation: nodes.Node, operand: nodes.Node, found: Type) -> None:
    if _is_not(found, ("bool",)):
        typing.fault("operand", operand, found, BOOL, operation)


def _check_text(typing: Typing, node: nodes.Node, text: str) -> None:
    if "\0" in text:
        typing.fault("bad-text", node, words=["NUL"])
    elif not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
        typing.fault("bad-text", node, words=["half of a surrogate pair"])


def _is_not(found: Type, builtins: Container[str | None]) -> bool:
    return found.is_known and found.builtin not in builtins
