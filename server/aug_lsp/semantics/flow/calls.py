"""Checks one call, once its callee is known and its arguments are evaluated."""

from typing import TypeAlias

from msgspec import Struct, structs

from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.semantics.flow import ownership
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types import builtins
from aug_lsp.semantics.types.arguments import match_arguments
from aug_lsp.semantics.types.results import (
    CallFault,
    Forwarding,
    Hold,
    LabelFault,
    LiteralArgument,
    Local,
    TypeFault,
    Value,
    WorkerStart,
)
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import NULL, SCALARS, UNTYPED, Bindings, Type, applied, infer, substitute
from aug_lsp.syntax import nodes

Passed: TypeAlias = list[tuple[nodes.Argument, Value, Parameter]]
_EXCLUSIVE = ("own", "borrow")
_LITERALS = (nodes.Collection, nodes.MapLiteral, nodes.Comprehension)


class Invocation(Struct, frozen=True):
    """A call that is about to run, now or as a task."""

    name: nodes.Name
    callee: Signature
    passed: Passed
    bindings: Bindings | None
    result: Value


def invoke(
    walk: Walk, call: nodes.Call, name: nodes.Name, callee: Signature, of_receiver: Bindings, values: list[Value]
) -> Invocation:
    """Checks a call and applies its moves. The caller records its errors, since a task throws them later."""
    if callee.key is not None:
        walk.body.callees.setdefault(callee.key, name)
    if callee.is_extern and not walk.unsafe:
        walk.body.faults.append(CallFault("needs-unsafe", name, walk.closure))
    if callee.has_effect or callee.has_body or callee.intercepted:
        walk.needs_no_lock(name, callee)

    if callee is builtins.FUNCTIONS["Tuple"]:
        callee = structs.replace(callee, result=applied("Tuple", map(walk.types.resolve, call.type_arguments)))
    passed = _passed(walk, call, callee, values)
    stated, bound = _bind_variables(walk, call, callee, of_receiver, passed)
    bindings = bound or None
    if callee.checked:
        _check_arguments(walk, callee, stated, passed)
    if callee.mutates or (callee.parameters and callee.parameters[0].variadic):
        for argument, value in zip(call.arguments, values, strict=True):
            ownership.keep(walk, "in-collection", value, argument.value)
    elif callee.name == "mapWorkers" and callee.key and callee.key.symbol.path.is_relative_to(STANDARD_LIBRARY):
        _map_workers(walk, name, passed)
    return Invocation(name, callee, passed, bindings, _result(walk, callee, bindings))


def _passed(walk: Walk, call: nodes.Call, callee: Signature, values: list[Value]) -> Passed:
    """Pairs each argument with its value and its parameter, and records a fault if the labels do not match."""
    match = match_arguments(call.arguments, callee.parameters)
    passed = [
        (argument.node, value, argument.parameter)
        for argument, value in zip(match.arguments, values, strict=True)
        if argument.parameter and not argument.mismatch
    ]
    if callee.checked and (match.missing or len(passed) < len(values)):
        walk.body.faults.append(LabelFault(call, callee, match))
    return passed


def _bind_variables(
    walk: Walk, call: nodes.Call, callee: Signature, of_receiver: Bindings, passed: Passed
) -> tuple[Bindings, Bindings]:
    """Returns the explicit type bindings, against which arguments are checked, and those plus the inferred ones."""
    if not callee.variables:
        return of_receiver, of_receiver
    inferred: dict[str, Type] = {}
    for _, value, parameter in passed:
        infer(parameter.type, value.type, inferred)
    written = dict(zip(callee.variables, map(walk.types.resolve, call.type_arguments), strict=False))
    stated = {**of_receiver, **dict.fromkeys(callee.variables, UNTYPED), **written}
    return stated, stated | {name: inferred.get(name, UNTYPED) for name in callee.variables if name not in written}


def _check_arguments(walk: Walk, callee: Signature, stated: Bindings, passed: Passed) -> None:
    objects: Passed = []
    for argument, value, parameter in passed:
        node = argument.value
        wanted = substitute(parameter.type, stated) if stated else parameter.type
        if value.type is not wanted and _is_wrong_type(walk, node, value, wanted, parameter, callee):
            walk.body.faults.append(TypeFault(argument, callee, parameter.label, value.type, wanted))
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


def _is_wrong_type(
    walk: Walk, node: nodes.Node, value: Value, wanted: Type, parameter: Parameter, callee: Signature
) -> bool:
    actual, is_generic = value.type, parameter.type.bounds is not None
    if actual is NULL and is_generic:
        return False
    may_be_null = wanted.optional or is_generic or (callee.key is None and callee.name in builtins.IGNORING_OPTIONAL)
    if value.nullable and actual.optional and wanted.is_known and not may_be_null:
        return True
    return walk.lookup.fits(actual, wanted, isinstance(node, _LITERALS)) is False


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


def _map_workers(walk: Walk, name: nodes.Name, passed: Passed) -> None:
    for argument, value, parameter in passed:
        if parameter.label == "transformation" and isinstance(argument.value, nodes.Name) and value.local is None:
            entry = walk.lookup.function(walk.file.names.get(argument.value.text))
            if entry is not None and not entry.is_extern:
                inputs = tuple((argument.value, item.type) for item in entry.parameters if not item.injected)
                walk.body.workers.append(WorkerStart(name.start, name.end, entry, inputs, _result(walk, entry).type))


def _result(walk: Walk, callee: Signature, bindings: Bindings | None = None) -> Value:
    type_ = callee.result
    if type_ is None:
        type_ = walk.file.inferred_result(callee.key) if callee.key else UNTYPED
    if bindings is not None:
        type_ = substitute(type_, bindings)
    nullable = callee.result is not None and callee.result.optional
    if callee.owned:
        return Value(type_, Hold.RESULT, nullable=nullable)
    is_doubtful = callee.owned is None or type_.is_resource or not type_.is_known
    return Value(type_, Hold.UNKNOWN if is_doubtful else Hold.NEW, nullable=nullable)
