"""The walk of expressions, in the order in which they run."""

from collections.abc import Callable
from typing import Any

from aug_lsp.semantics.flow import calls, ownership, patterns, tasks
from aug_lsp.semantics.flow.results import UNKNOWN_VALUE, CallFault, Hold, Local, Value
from aug_lsp.semantics.flow.walk import Walk, joined
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import (
    BUILTIN,
    UNTYPED,
)
from aug_lsp.syntax import nodes


def evaluate(walk: Walk, node: nodes.Expression) -> Value:
    return _EVALUATORS[type(node)](walk, node)


def _plain(walk: Walk, node: nodes.Node) -> Value:
    """The value of an expression that nobody can own: a scalar, an item, or a choice between values."""
    type_ = walk.type_of(node)
    return Value(type_, patterns.plain_hold(type_))


def _fresh(walk: Walk, node: nodes.Node) -> Value:
    type_ = walk.type_of(node)
    return Value(type_, Hold.NEW) if type_.is_known else UNKNOWN_VALUE


def _name(walk: Walk, node: nodes.Name) -> Value:
    local = walk.find(node)
    if local is not None:
        if local.is_borrowed:
            walk.on_loan.add(node)
        return ownership.read(walk, local, node)
    function, symbol = walk.typed.functions.get(node), walk.file.names.get(node.text)
    if function is not None and function.key is not None:
        walk.body.callees.setdefault(function.key, node)
    elif isinstance(symbol, Symbol) and symbol.form is Form.EXTERN and not walk.body.damaged:
        walk.body.faults.append(CallFault("as-value", node))
    return UNKNOWN_VALUE


def _member(walk: Walk, node: nodes.Member) -> Value:
    receiver = evaluate(walk, node.receiver)
    field = walk.typed.fields.get(node)
    if field is None:
        if not walk.type_of(node.receiver).is_known:
            walk.may_raise(node, UNTYPED)
        return UNKNOWN_VALUE
    for error in field.unless:
        walk.may_raise(node, error)
    own = walk.field_of_self(node.name) if receiver.local is walk.owner else None
    if own is not None:
        return ownership.read(walk, own, node)
    if field.type.is_resource and not field.owned:
        return Value(field.type, Hold.UNKNOWN)
    holder = receiver.local if field.type.is_resource else None
    return Value(walk.type_of(node), Hold.FIELD if field.owned else Hold.UNOWNED, None, field, holder)


def _call(walk: Walk, node: nodes.Call) -> Value:
    invocation = _invoke(walk, node)
    if invocation is None:
        return _result_of_next(walk, node)
    if invocation.callee.fixed_errors != ():
        walk.may_raise(invocation.name, invocation.callee, invocation.bindings)
    return invocation.result


def _invoke(walk: Walk, node: nodes.Call) -> calls.Invocation | None:
    target, call = node.callee, walk.typed.calls.get(node)
    for written in node.type_arguments:
        walk.written(written)
    receiver = None
    if not isinstance(target, nodes.Name):
        receiver = evaluate(walk, target.receiver if isinstance(target, nodes.Member) else target)
    values = {argument: evaluate(walk, argument.value) for argument in node.arguments}
    if isinstance(target, nodes.Name) and target.text == "next":
        _next(walk, node, values)
        return None
    if call is None:
        walk.lose_track(node)
        return None
    if receiver is None:
        for written in node.type_arguments if call.callee.key is None else ():
            if (argument := walk.type_of(written)).is_resource:
                walk.fault("in-type", written, Value(argument))
                values = dict.fromkeys(values, UNKNOWN_VALUE)
    elif receiver.type.symbol is not None:
        walk.body.receivers.setdefault(Key(receiver.type.symbol), call.name)
    return calls.invoke(walk, node, call, values)


def _next(walk: Walk, node: nodes.Call, values: dict[nodes.Argument, Value]) -> None:
    """Walk `next(…)`, which moves the interceptor's owned inputs. The target's errors are recorded at the target."""
    given = {item.label.text: (item.value, value) for item, value in values.items() if item.label}
    for local in walk.locals.values():
        if not (local.is_parameter and local.is_owned):
            continue
        if local.name not in given:
            ownership.read(walk, local, node.callee)
            ownership.move(walk, local, node.callee)
        elif (moved := given[local.name][1].local) is not None and moved.is_owned:
            ownership.move(walk, moved, given[local.name][0])


def _result_of_next(walk: Walk, node: nodes.Call) -> Value:
    """`next(…)` gives an owned value if its `around` does. Any other unresolved call is unknown."""
    around = walk.body.signature
    if not (isinstance(node.callee, nodes.Name) and node.callee.text == "next" and around and around.name == "around"):
        return UNKNOWN_VALUE
    if around.owned:
        return Value(walk.type_of(node), Hold.RESULT)
    return UNKNOWN_VALUE if around.owned is None else _plain(walk, node)


def _start(walk: Walk, node: nodes.Start) -> Value:
    if not isinstance(node.call, nodes.Call):
        evaluate(walk, node.call)
        return tasks.start(walk, node, None)
    invocation = _invoke(walk, node.call)
    if invocation is None and (result := _result_of_next(walk, node.call)).has_owner:
        walk.fault("task-result", node.call.callee, result)
    return tasks.start(walk, node, invocation)


def _wait(walk: Walk, node: nodes.Wait) -> Value:
    for task in node.tasks:
        evaluate(walk, task)
    return tasks.wait(walk, node)


def _binary(walk: Walk, node: nodes.Binary) -> Value:
    left = evaluate(walk, node.left)
    if node.operator in ("and", "or", "otherwise"):
        walk.conditions += 1
        right = evaluate(walk, node.right)
        walk.conditions -= 1
        if node.operator != "otherwise":
            return _plain(walk, node)
        ownership.keep(walk, "in-otherwise", left, node.left)
        ownership.keep(walk, "in-otherwise", right, node.right)
        return _chosen(walk, node, left, right)
    evaluate(walk, node.right)
    if node.operator in ("/", "%") and not (isinstance(node.right, nodes.Constant) and node.right.value):
        walk.may_raise(node, BUILTIN["ArithmeticError"])
    return _plain(walk, node)


def _unary(walk: Walk, node: nodes.Unary) -> Value:
    if node.operator == "handle":
        # The endpoint is only named here; a later request calls it.
        for argument in node.operand.arguments if isinstance(node.operand, nodes.Call) else ():
            evaluate(walk, argument.value)
        walk.lose_track(node)
        return UNKNOWN_VALUE
    evaluate(walk, node.operand)
    return _plain(walk, node)


def _index(walk: Walk, node: nodes.Index) -> Value:
    receiver = evaluate(walk, node.receiver).type
    evaluate(walk, node.index)
    if receiver.builtin not in ("Map", "Tuple"):
        walk.may_raise(node, BUILTIN["IndexError"] if receiver.builtin == "List" else UNTYPED)
    return _plain(walk, node)


def _item(walk: Walk, node: nodes.Expression) -> Value:
    value = evaluate(walk, node)
    ownership.keep(walk, "in-collection", value, node)
    return value


def _collection(walk: Walk, node: nodes.Collection) -> Value:
    for item in node.items:
        _item(walk, item)
    return _fresh(walk, node)


def _map(walk: Walk, node: nodes.MapLiteral) -> Value:
    for entry in node.entries:
        _item(walk, entry.key)
        _item(walk, entry.value)
    return _fresh(walk, node)


def _comprehension(walk: Walk, node: nodes.Comprehension) -> Value:
    evaluate(walk, node.source)
    before, first_use = walk.history, len(walk.uses)
    patterns.bind(walk, node.pattern)
    walk.conditions += 1
    if node.condition is not None:
        evaluate(walk, node.condition)
    item = evaluate(walk, node.item)
    walk.conditions -= 1
    ownership.check_next_turn(walk, node, before, walk.history, first_use)
    if _needs_an_owner(item):
        walk.fault("in-collection", node.item, item)
    return _fresh(walk, node)


def _with(walk: Walk, node: nodes.With) -> Value:
    evaluate(walk, node.record)
    for argument in node.replacements:
        ownership.keep(walk, "in-record", evaluate(walk, argument.value), argument.value)
    call = walk.typed.calls.get(node)
    if call is None or call.callee.key is None:
        walk.lose_track(node)
        return UNKNOWN_VALUE
    walk.body.callees.setdefault(call.callee.key, node)
    walk.may_raise(node, call.callee, call.bindings)
    return _fresh(walk, node)


def _closure(walk: Walk, node: nodes.Closure) -> Value:
    """Walk a closure. It runs later, so it inherits no `unsafe` or `lock`, and raises nothing here."""
    outside = walk.unsafe, walk.closure, walk.lock, walk.history
    raises, caught = len(walk.body.raises), walk.caught
    walk.body.may_lend, walk.caught = True, ()
    walk.body.closures.append(node)
    walk.unsafe, walk.closure, walk.lock = False, node, None
    walk.conditions += 1
    for parameter in node.parameters.items:
        walk.declare(Local(parameter.name.text, parameter.name, walk.written(parameter.type), Hold.UNKNOWN))
    result = evaluate(walk, node.body)
    if (result.type.is_resource or result.hold is Hold.RESULT) and node not in walk.blamed:
        walk.fault("in-closure", node.body, result, node)
    walk.conditions -= 1
    walk.body.closure_raises += walk.body.raises[raises:]
    del walk.body.raises[raises:]
    walk.caught = caught
    walk.unsafe, walk.closure, walk.lock, walk.history = outside
    return UNKNOWN_VALUE


def _match(walk: Walk, node: nodes.MatchExpression) -> Value:
    evaluate(walk, node.subject)
    before, ends, arms = walk.history, [], []
    walk.conditions += 1
    for arm in node.arms:
        walk.history = before
        patterns.bind_arm(walk, arm.when)
        arms.append((arm.value, evaluate(walk, arm.value)))
        ends.append(walk.history)
    walk.conditions -= 1
    walk.history = joined(before, *ends)
    owned = next((arm for arm in arms if _needs_an_owner(arm[1])), None)
    if owned is not None:
        walk.fault("in-match", *owned)
    walk.body.may_lend |= bool(walk.body.owned) or walk.owner is not None
    return _chosen(walk, node, *(value for _, value in arms))


def _needs_an_owner(value: Value) -> bool:
    return value.type.is_resource or value.has_owner


def _chosen(walk: Walk, node: nodes.Node, *sides: Value) -> Value:
    """The value of `otherwise` or `match`. An owned side has been reported, and nothing more follows from it."""
    return Value(walk.type_of(node), Hold.UNKNOWN) if any(map(_needs_an_owner, sides)) else _plain(walk, node)


def _interpolation(walk: Walk, node: nodes.Interpolation) -> Value:
    for part in node.parts:
        if not isinstance(part, str):
            evaluate(walk, part)
    return _plain(walk, node)


def _markup(walk: Walk, node: nodes.Markup) -> Value:
    for hole in node.holes:
        evaluate(walk, hole)
    walk.lose_track(node)
    return _plain(walk, node)


_EVALUATORS: dict[type[nodes.Node], Callable[[Walk, Any], Value]] = {
    nodes.Name: _name,
    nodes.Constant: _plain,
    nodes.Member: _member,
    nodes.Call: _call,
    nodes.Start: _start,
    nodes.Wait: _wait,
    nodes.Binary: _binary,
    nodes.Unary: _unary,
    nodes.Index: _index,
    nodes.Collection: _collection,
    nodes.MapLiteral: _map,
    nodes.Comprehension: _comprehension,
    nodes.With: _with,
    nodes.Closure: _closure,
    nodes.MatchExpression: _match,
    nodes.Interpolation: _interpolation,
    nodes.Markup: _markup,
    nodes.FormInput: lambda walk, node: UNKNOWN_VALUE,
}
