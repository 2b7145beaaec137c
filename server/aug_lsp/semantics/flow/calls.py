"""Applies the moves of one call, once its arguments are evaluated."""

from typing import TypeAlias

from msgspec import Struct

from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.semantics.flow import ownership
from aug_lsp.semantics.flow.freshness import gives_fresh, is_constructor, is_reference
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
from aug_lsp.semantics.types.types import Bindings, Type
from aug_lsp.syntax import nodes

Passed: TypeAlias = list[tuple[nodes.Argument, Value, Parameter]]


class Invocation(Struct, frozen=True):
    """A call that is about to run, now or as a task."""

    name: nodes.Node
    callee: Signature
    passed: Passed
    bindings: Bindings | None
    result: Value


def invoke(walk: Walk, node: nodes.Call, call: Call, values: dict[nodes.Argument, Value]) -> Invocation:
    """Checks a call and applies its moves. The caller records its errors, since a task throws them later."""
    name, callee = call.name, call.callee
    if callee.key is not None:
        walk.body.callees.setdefault(callee.key, name)
    if callee.is_extern and not walk.unsafe and isinstance(name, nodes.Name):
        walk.body.faults.append(CallFault("needs-unsafe", name, walk.closure))
    if walk.lock is not None and (callee.has_effect or callee.has_body or callee.intercepted):
        walk.needs_no_lock(name, callee)

    passed = [(argument, values[argument], parameter) for argument, parameter in call.passed]
    walk.body.may_lend = walk.body.may_lend or _may_lend(walk, node, callee, passed)
    if callee.checked:
        _check_arguments(walk, callee, passed)
    if callee.mutates or (callee.parameters and callee.parameters[0].variadic):
        for argument, value in values.items():
            ownership.keep(walk, "in-collection", value, argument.value)
    elif callee.name == "mapWorkers" and callee.key and callee.key.symbol.path.is_relative_to(STANDARD_LIBRARY):
        _map_workers(walk, name, passed)
    return Invocation(name, callee, passed, call.bindings, _result(walk, callee, walk.type_of(node)))


def _may_lend(walk: Walk, node: nodes.Call, callee: Signature, passed: Passed) -> bool:
    """False for a call in which `loans` can find nothing, such as that of a plain wrapper."""
    if callee.key is None:
        return callee.mutates or callee.name == "Json"
    if callee.key.member is not None or callee.variables:
        return True
    if is_constructor(callee):
        return any(field.mutable or field.owned for field in walk.lookup.shape(callee.key.symbol).fields)
    if walk.owner is not None or callee.intercepted or not _hands_on_parameters(passed):
        return any(parameter.ownership for parameter in callee.parameters)
    if walk.on_loan and (lent := walk.on_loan.intersection([argument.value for argument, _, _ in passed])):
        walk.on_loan -= lent
        result = walk.type_of(node)
        # A result may hold the arguments, unless it is a resource that comes straight from an extern.
        if is_reference(result) and not (callee.is_extern and callee.owned and result.is_resource):
            walk.on_loan.add(node)
    return False


def _hands_on_parameters(passed: Passed) -> bool:
    """True if each object in a call is a different parameter of the caller, which has the access that is asked for."""
    seen = []
    for _, value, parameter in passed:
        if parameter.ownership is None and not is_reference(value.type):
            continue
        local = value.local
        if local is None or local in seen or not local.is_parameter or local.reassigned or local.hold is Hold.UNKNOWN:
            return False
        if parameter.ownership and not (local.is_owned or (local.is_borrowed and parameter.ownership == "borrow")):
            return False
        seen.append(local)
    return True


def _check_arguments(walk: Walk, callee: Signature, passed: Passed) -> None:
    moved: set[Local] = set()
    for argument, value, parameter in passed:
        node = argument.value
        if node in walk.typed.misfits:
            continue
        if (parameter.bounds or callee.has_body or callee.name == "c_int") and value.type.name in ("int", "c_int"):
            _follow_bounds(walk, node, callee, parameter)
        # A variable that is given twice is reported as an alias, in `loans`.
        if parameter.ownership == "own" and value.local not in moved:
            ownership.take(walk, value, node, callee)
            moved.update([value.local] if value.local else [])
        elif parameter.ownership is None and callee.key is not None and _is_owned_object(value):
            walk.fault("passed-plain", node, value, argument, callee)


def _is_owned_object(value: Value) -> bool:
    """A resource may go to a plain parameter, since no function can keep one that it does not own."""
    return value.has_owner and value.type.is_known and not value.type.is_resource


def _follow_bounds(walk: Walk, node: nodes.Expression, callee: Signature, parameter: Parameter) -> None:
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
    walk.body.schedules = walk.body.schedules or name
    for argument, _, parameter in passed:
        node = argument.value
        if parameter.label != "transformation" or node in walk.typed.misfits or not walk.type_of(node).is_known:
            continue
        entry = walk.typed.functions.get(node) if isinstance(node, nodes.Name) else None
        if entry is None:
            walk.body.unnamed_transformations.append(node)
            continue
        inputs = tuple((node, item.type) for item in entry.parameters if not item.injected)
        result = walk.file.result_of(entry)
        walk.body.workers.append(WorkerStart(name.start, name.end, entry, inputs, result, is_mapping=True))


def _result(walk: Walk, callee: Signature, type_: Type) -> Value:
    if callee.owned:
        return Value(type_, Hold.RESULT)
    if callee.owned is None or type_.is_resource or not type_.is_known:
        return Value(type_, Hold.UNKNOWN)
    may_be_fresh = is_reference(type_) and gives_fresh(walk.lookup.snapshot, walk.file.path, callee) is not False
    return Value(type_, Hold.NEW if may_be_fresh else Hold.UNOWNED)
