"""Walks declarations, assignments and `return`, which bind a value or transfer its ownership."""

from aug_lsp.semantics.flow import ownership, patterns
from aug_lsp.semantics.flow.expressions import evaluate
from aug_lsp.semantics.flow.results import UNKNOWN_VALUE, Hold, Local, Value
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.syntax import nodes


def declare(walk: Walk, node: nodes.Declare) -> None:
    type_ = walk.written(node.type)
    value = evaluate(walk, node.value)
    if node.own is not None:
        ownership.take(walk, value, node.value)
        hold = Hold.OWNED
    else:
        hold = _hold_of_copy(walk, node, value)
    walk.declare(Local(node.name.text, node.name, type_, hold, node))


def assign(walk: Walk, node: nodes.Assign) -> None:
    value, target = evaluate(walk, node.value), node.target
    if not isinstance(target, nodes.Name):
        _store(walk, node, evaluate(walk, target), value)
        return
    if walk.scopes.declares(target):
        may_exist = target in walk.scopes.uncertain
        hold = Hold.UNKNOWN if may_exist else _hold_of_copy(walk, node, value)
        walk.declare(Local(target.text, target, walk.type_of(target), hold, node))
    elif (local := walk.find(target)) is None:
        return
    elif local.field is not None:
        _store(walk, node, ownership.value_of(local), value)
    elif local.is_owned:
        walk.fault("reassigned", target, ownership.value_of(local), local.node)
        local.hold = Hold.UNKNOWN
    else:
        if local.hold is Hold.UNOWNED and (_is_owned_name(value, node.value) or value.type.is_resource):
            ownership.keep(walk, "copied", value, node.value)
        local.reassigned = True


def _is_owned_name(value: Value, node: nodes.Node) -> bool:
    return value.has_owner and isinstance(node, nodes.Name)


def _hold_of_copy(walk: Walk, node: nodes.Declare | nodes.Assign, value: Value) -> Hold:
    """How a new local without `own` holds its value. Unknown after a fault, to avoid follow-on findings."""
    if value.hold is Hold.RESULT:
        return Hold.OWNED
    if value.hold is Hold.OWNED:
        walk.fault("copied", node.value, value, node)
    elif value.type.is_resource or value.hold is Hold.FIELD:
        ownership.take(walk, value, node.value)
    elif value.hold in (Hold.NEW, Hold.UNOWNED):
        return Hold.UNOWNED
    return Hold.UNKNOWN


def _store(walk: Walk, node: nodes.Assign, target: Value, value: Value) -> None:
    walk.body.may_lend = True
    if target.hold is Hold.FIELD:
        is_fixed = target.field is not None and not target.field.mutable and not isinstance(walk.body.node, nodes.Class)
        if is_fixed and target.type.is_resource:
            walk.fault("field-fixed", node.target, target)
        ownership.take(walk, value, node.value)
        ownership.replace_field(walk, target)
    elif target.hold is Hold.UNOWNED and _is_owned_name(value, node.value):
        walk.fault("copied", node.value, value)


def give_back(walk: Walk, node: nodes.Return) -> None:
    if node.value is None:
        return
    value, function = evaluate(walk, node.value), walk.body.node
    if not isinstance(function, nodes.Function):
        return
    if value.type.builtin == "Bytes":
        # Bytes never change, so returning them lets no loan escape.
        walk.on_loan.discard(node.value)
    returns = function.signature.returns
    if returns is not None and returns.own is not None:
        ownership.take(walk, value, node.value)
    elif _has_another_fault(walk, node.value):
        return
    elif value.hold is Hold.FIELD:
        walk.fault("field-taken", node.value, value)
    elif function not in walk.blamed and (
        value.has_owner or (value.type.is_resource and value.hold is not Hold.UNKNOWN)
    ):
        walk.blamed.add(function)
        walk.fault("return-needs-own", node.value, value, function)


def _has_another_fault(walk: Walk, value: nodes.Node) -> bool:
    """True if the result type is already at fault: it lacks `own`, is unknown, or does not fit the value."""
    signature = walk.body.signature
    if signature is None or signature.result is None:
        return False
    return signature.owned is None or value in walk.typed.misfits


def destructure(walk: Walk, node: nodes.Destructure) -> None:
    evaluate(walk, node.value)
    patterns.bind(walk, node.pattern)


def wait_into(walk: Walk, node: nodes.WaitInto) -> None:
    evaluate(walk, node.value)
    for name in node.names:
        _name_result(walk, name)


def resolve(walk: Walk, node: nodes.Resolve) -> None:
    walk.written(node.key)
    _name_result(walk, node.name)


def _name_result(walk: Walk, name: nodes.Name) -> None:
    if walk.scopes.declares(name):
        patterns.bind(walk, name)
    elif existing := walk.find(name):
        existing.reassigned = True


def freeze(walk: Walk, node: nodes.Freeze) -> None:
    value, walk.body.may_lend = evaluate(walk, node.value), True
    if (resource := walk.lookup.resource_held(value.type)) is not None:
        walk.fault("frozen" if value.type.is_resource else "frozen-holder", node.value, Value(resource))
        value = UNKNOWN_VALUE
    if value.local is not None and value.local.is_owned:
        value.local.hold = Hold.UNOWNED if walk.lookup.is_data(value.type) else Hold.UNKNOWN
        walk.frozen.append(value.local)
    patterns.bind(walk, node.name)
