"""Applies the moves and loans of one call, once its arguments are evaluated."""

from typing import TypeAlias

from msgspec import Struct

from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.semantics.flow import ownership
from aug_lsp.semantics.flow.results import (
    CallFault,
    Forwarding,
    Hold,
    LiteralArgument,
    Local,
    Value,
    WorkerStart,
)
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.model import Call
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import SCALARS, Bindings, Type
from aug_lsp.syntax import nodes

Passed: TypeAlias = list[tuple[nodes.Argument, Value, Parameter]]
_EXCLUSIVE = ("own", "borrow")


class Invocation(Struct, frozen=True):
    """A call that is about to run, now or as a task."""

    name: nodes.Node
    callee: Signature
    passed: Passed
    bindings: Bindings | None
    result: Value


def invoke(walk: Walk, node: nodes.Call, call: Call, values: list[Value]) -> Invocation:
    """Checks a call and applies its moves. The caller records its errors, since a task throws them later."""
    name, callee = call.name, call.callee
    if callee.key is not None:
        walk.body.callees.setdefault(callee.key, name)
    if callee.is_extern and not walk.unsafe and isinstance(name, nodes.Name):
        walk.body.faults.append(CallFault("needs-unsafe", name, walk.closure))
    if callee.has_effect or callee.has_body or callee.intercepted:
        walk.needs_no_lock(name, callee)

    value_of = dict(zip(node.arguments, values, strict=True))
    passed = [(argument, value_of[argument], parameter) for argument, parameter in call.passed]
    if callee.checked:
        _check_arguments(walk, callee, passed)
    if callee.mutates or (callee.parameters and callee.parameters[0].variadic):
        for argument, value in value_of.items():
            ownership.keep(walk, "in-collection", value, argument.value)
    elif callee.name == "mapWorkers" and callee.key and callee.key.symbol.path.is_relative_to(STANDARD_LIBRARY):
        _map_workers(walk, name, passed)
    return Invocation(name, callee, passed, call.bindings, _result(callee, walk.type_of(node)))


def _check_arguments(walk: Walk, callee: Signature, passed: Passed) -> None:
    objects: Passed = []
    for argument, value, parameter in passed:
        node = argument.value
        if node in walk.typed.misfits:
            continue
        if value.type.name in ("int", "c_int"):
            _follow_bounds(walk, node, callee, parameter)
        if value.type.is_known and value.type.name not in SCALARS:
            first = _alias_among(objects, node, value, parameter) if objects else None
            objects.append((argument, value, parameter))
            if first is not None:
                walk.fault("aliased", node, value, first, callee)
                continue
        if parameter.ownership == "own":
            ownership.take(walk, value, node, callee)
        elif parameter.ownership == "borrow":
            ownership.lend(walk, value, node, callee)


def _alias_among(earlier: Passed, node: nodes.Node, value: Value, parameter: Parameter) -> nodes.Node | None:
    """An earlier argument that is this object, holds it or is held by it, if either is `own` or `borrow`."""
    place = _place(node, value)
    for argument, other, its_parameter in earlier if place is not None else ():
        if parameter.ownership not in _EXCLUSIVE and its_parameter.ownership not in _EXCLUSIVE:
            continue
        its_place = _place(argument.value, other)
        if its_place is not None and (its_place in (place, value.holder) or other.holder is place):
            return argument.value
    return None


def _place(node: nodes.Node, value: Value) -> Local | tuple[str, str] | None:
    """A key that is equal for two arguments only if they are certainly the same object."""
    if value.local is None and isinstance(node, nodes.Member) and isinstance(node.receiver, nodes.Name):
        return node.receiver.text, node.name.text
    return value.local


def _follow_bounds(walk: Walk, node: nodes.Expression, callee: Signature, parameter: Parameter) -> None:
    if parameter.bounds is None and not callee.has_body and callee.name != "c_int":
        return
    while isinstance(node, nodes.Call) and isinstance(node.callee, nodes.Name) and len(node.arguments) == 1:
        if node.callee.text not in ("c_int", "int"):
            return
        node = node.arguments[0].value
    if isinstance(node, nodes.Constant) and type(node.value) is int:
        # A test may pass a value out of bounds on purpose, to catch the error.
        if not (walk.caught and isinstance(walk.body.node, nodes.TestSuite)):
            walk.body.literals.append(LiteralArgument(node, node.value, callee, parameter.label))
    elif isinstance(node, nodes.Name) and not walk.conditions:
        local = walk.find(node)
        if local is not None and local.is_parameter and not local.reassigned:
            walk.body.forwardings.append(Forwarding(local.name, callee, parameter.label))


def _map_workers(walk: Walk, name: nodes.Node, passed: Passed) -> None:
    for argument, value, parameter in passed:
        if parameter.label == "transformation" and isinstance(argument.value, nodes.Name) and value.local is None:
            entry = walk.typed.functions.get(argument.value)
            if entry is not None:
                inputs = tuple((argument.value, item.type) for item in entry.parameters if not item.injected)
                walk.body.workers.append(WorkerStart(name.start, name.end, entry, inputs, walk.file.result_of(entry)))


def _result(callee: Signature, type_: Type) -> Value:
    if callee.owned:
        return Value(type_, Hold.RESULT)
    is_doubtful = callee.owned is None or type_.is_resource or not type_.is_known
    return Value(type_, Hold.UNKNOWN if is_doubtful else Hold.NEW)
