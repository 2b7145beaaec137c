"""Compiles `assert` and `assertEqual`, whose failure messages show the operands' values."""

from collections.abc import Callable, Iterator
from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.interpreter.builtins.methods import builtin
from aug_lsp.interpreter.builtins.operators import COMPARISONS, truth
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.calls import argument_positions, gather_arguments
from aug_lsp.interpreter.runtime.exceptions import FailedAssertion
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.interpreter.runtime.values import VOID, Bytes, Code, Frame, Instance, Table, equal, is_record, type_name
from aug_lsp.semantics.types.builtins import FUNCTIONS
from aug_lsp.syntax import nodes

_ASSERT_EQUAL = builtin(FUNCTIONS["assertEqual"], equal)


def _assert(body: Body, node: nodes.Call) -> Code:
    argument_positions(body, node, "assert", FUNCTIONS["assert"].parameters)
    written, place, machine = node.arguments[0].value, body.locate(node), body.machine
    slots = {operand: body.new_slot() for operand in _operands(written)}
    body.probes |= slots
    condition, condition_place = body.expression(written), body.locate(written)

    def check(frame: Frame) -> Any:
        for slot in slots.values():
            frame[slot] = VOID
        holds = truth(condition(frame), condition_place)
        machine.assertion_count += 1
        if holds:
            return VOID
        values = {operand: frame[slot] for operand, slot in slots.items() if frame[slot] is not VOID}
        texts = {operand: machine.show(value) for operand, value in values.items()}
        notes = [(body.locate(operand), f"this is `{shorten(text)}`") for operand, text in texts.items()]
        message = f"`{_substituted(body, written, texts)}`"
        if isinstance(written, nodes.Binary) and written.operator == "==" and len(values) == 2:
            message += _identity_remark(values.get(written.left), values.get(written.right), machine.show)
        raise _failure(machine, message, place, notes)

    return check


def _assert_equal(body: Body, node: nodes.Call) -> Code:
    gather, place, machine = gather_arguments(body, node, _ASSERT_EQUAL), body.locate(node), body.machine

    def check(frame: Frame) -> Any:
        actual, expected = gather(frame)
        machine.assertion_count += 1
        if equal(actual, expected):
            return VOID
        message = f"expected `{shorten(machine.show(expected))}`, but got `{shorten(machine.show(actual))}`"
        path, actual, expected = _first_difference("$", actual, expected)
        if path != "$":
            message += f"; at `{path}`, `{shorten(machine.show(actual))}` is not `{shorten(machine.show(expected))}`"
        raise _failure(machine, message + _identity_remark(actual, expected, machine.show), place, [])

    return check


def _failure(machine: Machine, message: str, place: Location, notes: list[tuple[Location, str]]) -> FailedAssertion:
    failure = FailedAssertion(message, place, notes)
    machine.first_failed_assertion = machine.first_failed_assertion or failure
    return failure


def _operands(node: nodes.Expression) -> Iterator[nodes.Expression]:
    """The parts of a condition whose values explain it, in source order."""
    parts: list[nodes.Expression] = []
    if isinstance(node, nodes.Unary) and node.operator == "not":
        yield from _operands(node.operand)
    elif isinstance(node, nodes.Binary) and node.operator in ("and", "or"):
        yield from _operands(node.left)
        yield from _operands(node.right)
    elif isinstance(node, nodes.Binary) and node.operator in COMPARISONS:
        parts = [node.left, node.right]
    elif isinstance(node, nodes.Call):
        parts = [node.callee.receiver] if isinstance(node.callee, nodes.Member) else []
        parts += [argument.value for argument in node.arguments if argument.label]
    yield from (part for part in parts if not isinstance(part, nodes.Constant))


def _substituted(body: Body, condition: nodes.Node, texts: dict[nodes.Expression, str]) -> str:
    """The condition on one line, with values in place of its operands."""
    data, pieces, done = body.origin.source.data, [], condition.start
    for operand, text in texts.items():
        pieces += [_on_one_line(data[done : operand.start]), shorten(text)]
        done = operand.end
    return "".join([*pieces, _on_one_line(data[done : condition.end])])


def _on_one_line(code: bytes) -> str:
    first, *more = code.decode("utf-8", "replace").replace("\r", "").split("\n")
    return " ".join([first, *map(str.lstrip, more)])


def _first_difference(path: str, actual: Any, expected: Any) -> tuple[str, Any, Any]:
    parts: list[tuple[str, Any, Any]] = []
    if type(actual) is tuple and type(expected) is tuple and len(actual) == len(expected):
        parts = [(f"{path}[{index}]", item, expected[index]) for index, item in enumerate(actual)]
    elif is_record(actual) and is_record(expected) and actual.cls is expected.cls:
        fields = actual.cls.fields.items()
        parts = [(f"{path}.{name}", actual.fields[index], expected.fields[index]) for name, index in fields]
    differing = next((part for part in parts if not equal(part[1], part[2])), None)
    return (path, actual, expected) if differing is None else _first_difference(*differing)


def _identity_remark(left: Any, right: Any, show: Callable[[Any], str]) -> str:
    if isinstance(left, list | Table | Bytes | Instance) and not is_record(left) and show(left) == show(right):
        return f"; a `{type_name(left)}` equals only itself, whatever it holds"
    return ""


SPECIAL_CALLS: dict[str, Callable[[Body, nodes.Call], Code]] = {"assert": _assert, "assertEqual": _assert_equal}
