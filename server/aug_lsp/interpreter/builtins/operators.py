"""Arithmetic, comparison and logic. Widening changes no value, so everything here goes by the values alone."""

import operator
from collections.abc import Callable
from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.exceptions import Invalid, builtin_error
from aug_lsp.interpreter.runtime.values import INT_MAX, INT_MIN, Code, Frame, equal, is_number, type_name

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = frozenset({"==", "!=", *_ORDER})


def binary(symbol: str, left: Code, right: Code, place: Location) -> Code:
    if symbol in _ARITHMETIC:
        return _arithmetic(symbol, _ARITHMETIC[symbol], left, right, place)
    if symbol in _ORDER:
        return _order(symbol, _ORDER[symbol], left, right, place)
    match symbol:
        case "==":
            return lambda frame: equal(left(frame), right(frame))
        case "!=":
            return lambda frame: not equal(left(frame), right(frame))
        case "and":
            return lambda frame: truth(left(frame), place) and truth(right(frame), place)
        case "or":
            return lambda frame: truth(left(frame), place) or truth(right(frame), place)
        case "otherwise":
            return lambda frame: right(frame) if (value := left(frame)) is None else value
    return lambda frame: _divide(symbol, left(frame), right(frame), place)


def negate(value: Any, place: Location) -> Any:
    if not is_number(value):
        raise Invalid(f"`-` needs a number, not `{type_name(value)}`", place)
    return _wrap(-value) if type(value) is int else -value


def truth(value: Any, place: Location) -> bool:
    if value is True or value is False:
        return value
    raise Invalid(f"a `bool` is needed here, not `{type_name(value)}`", place)


def _arithmetic(symbol: str, apply: Callable[[Any, Any], Any], left: Code, right: Code, place: Location) -> Code:
    def compute(frame: Frame) -> Any:
        a, b = left(frame), right(frame)
        if type(a) is int and type(b) is int:
            result = apply(a, b)
            return result if INT_MIN <= result <= INT_MAX else _wrap(result)
        if (is_number(a) and is_number(b)) or (symbol == "+" and type(a) is str and type(b) is str):
            return apply(a, b)
        raise _mismatch(symbol, a, b, place)

    return compute


def _order(symbol: str, apply: Callable[[Any, Any], Any], left: Code, right: Code, place: Location) -> Code:
    def compare(frame: Frame) -> Any:
        a, b = left(frame), right(frame)
        if type(a) is int and type(b) is int:
            return apply(a, b)
        if is_number(a) and is_number(b):
            return apply(float(a) if type(a) is int else a, float(b) if type(b) is int else b)
        raise _mismatch(symbol, a, b, place)

    return compare


def _divide(symbol: str, a: Any, b: Any, place: Location) -> Any:
    are_integers = type(a) is int and type(b) is int
    if not are_integers and not (symbol == "/" and is_number(a) and is_number(b)):
        raise _mismatch(symbol, a, b, place)
    try:
        if not are_integers:
            return a / b
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    except ZeroDivisionError:
        raise builtin_error("ArithmeticError", "division by zero", place) from None
    return _wrap(quotient) if symbol == "/" else a - quotient * b


def _wrap(number: int) -> int:
    return (number - INT_MIN) % 2**64 + INT_MIN


def _mismatch(symbol: str, a: Any, b: Any, place: Location) -> Invalid:
    return Invalid(f"`{symbol}` does not apply to `{type_name(a)}` and `{type_name(b)}`", place)
