"""The walk of expressions, in the order in which they run."""

from collections.abc import Callable
from typing import Any

from aug_lsp.semantics.flow import calls, ownership, patterns, tasks
from aug_lsp.semantics.flow.walk import Walk, joined
from aug_lsp.semantics.names.imports import lookup
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.results import UNKNOWN_VALUE, CallFault, Hold, Local, Task, Value
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import (
    BOOL,
    BUILTIN,
    FLOAT,
    INT,
    NULL,
    NUMBERS,
    SCALARS,
    STRING,
    UNTYPED,
    Type,
    applied,
    common_type,
)
from aug_lsp.syntax import nodes

_CONSTANTS = {int: Value(INT), float: Value(FLOAT), str: Value(STRING), bool: Value(BOOL), type(None): Value(NULL)}
_COLLECTIONS = {"list": "List", "set": "Set", "tuple": "Tuple"}
_ARITHMETIC = frozenset("+-*/%")


def evaluate(walk: Walk, node: nodes.Expression) -> Value:
    value = _EVALUATORS[type(node)](walk, node)
    if walk.index is not None and value.type.is_known:
        walk.index.types[node] = value.type
    return value


def narrowed(value: Value) -> Type:
    """Return the type of a value tested for null. Branches are not tracked, so its local stays narrowed from here."""
    if value.local is not None:
        value.local.nullable = False
    return value.type


def _name(walk: Walk, node: nodes.Name) -> Value:
    local = walk.find(node)
    if local is not None:
        return ownership.read(walk, local, node)
    symbol = walk.file.names.get(node.text)
    ended = walk.scopes.free.get(node) if symbol is None else None
    if ended and ended.name not in walk.blamed and not (walk.body.damaged or node in walk.scopes.uncertain):
        walk.blamed.add(ended.name)
        walk.body.faults.append(CallFault("ended", node, ended.name))
    if not isinstance(symbol, Symbol):
        return UNKNOWN_VALUE
    function = walk.lookup.function(symbol) if symbol.form in (Form.FUNCTION, Form.FORWARD) else None
    if function is not None and function.key is not None:
        walk.body.callees.setdefault(function.key, node)
    elif symbol.form is Form.EXTERN and not walk.body.damaged:
        walk.body.faults.append(CallFault("as-value", node))
    return UNKNOWN_VALUE


def _member(walk: Walk, node: nodes.Member) -> Value:
    receiver = evaluate(walk, node.receiver)
    field = walk.lookup.field(receiver.type, node.name.text)
    if field is None:
        if not receiver.type.is_known:
            walk.may_raise(node, UNTYPED)
        return UNKNOWN_VALUE
    for error in field.unless:
        walk.may_raise(node, error)
    own = walk.field_of_self(node.name) if receiver.local is walk.owner else None
    if own is not None:
        return ownership.read(walk, own, node)
    if field.type.is_resource and not field.owned:
        return Value(field.type, Hold.UNKNOWN)
    read_only = not field.mutable and not walk.is_constructor
    holder = receiver.local if field.type.is_resource else None
    return Value(field.type, Hold.FIELD if field.owned else Hold.UNOWNED, None, field, read_only, holder=holder)


def _call(walk: Walk, node: nodes.Call) -> Value:
    invocation = _invoke(walk, node)
    if invocation is None:
        return UNKNOWN_VALUE
    if invocation.callee.fixed_errors != ():
        walk.may_raise(invocation.name, invocation.callee, invocation.bindings)
    return invocation.result


def _invoke(walk: Walk, node: nodes.Call) -> calls.Invocation | None:
    target = node.callee
    for written in node.type_arguments:
        walk.resolve(written)
    if isinstance(target, nodes.Name):
        values = [evaluate(walk, argument.value) for argument in node.arguments]
        return _invoke_function(walk, node, target, values)
    receiver = evaluate(walk, target.receiver if isinstance(target, nodes.Member) else target)
    values = [evaluate(walk, argument.value) for argument in node.arguments]
    method = walk.lookup.method(receiver.type, target.name.text) if isinstance(target, nodes.Member) else None
    if method is None or not isinstance(target, nodes.Member):
        walk.lose_track(node)
        return None
    if receiver.type.symbol is not None:
        walk.body.receivers.setdefault(Key(receiver.type.symbol), target.name)
    elif receiver.local is not None and target.name.text == "append":
        receiver.local.tasks += _tasks_among(values)
    return calls.invoke(walk, node, target.name, *method, values)


def _invoke_function(walk: Walk, node: nodes.Call, name: nodes.Name, values: list[Value]) -> calls.Invocation | None:
    """Walk a call of a bare name, which never means a local or a sibling method."""
    if name.text == "next":
        _next(walk, node, values)
        return None
    meaning = lookup(walk.file.names, name.text)
    callee = walk.lookup.function(meaning)
    if callee is None:
        if meaning is None and name not in walk.scopes.called_variables:
            walk.body.faults.append(CallFault("undefined", name))
        walk.lose_track(node)
        return None
    for written in node.type_arguments if callee.key is None else ():
        if (argument := walk.types.resolve(written)).is_resource:
            walk.fault("in-type", written, Value(argument))
            values = [UNKNOWN_VALUE] * len(values)
    return calls.invoke(walk, node, name, callee, {}, values)


def _next(walk: Walk, node: nodes.Call, values: list[Value]) -> None:
    """Walk `next(…)`, which moves the interceptor's owned inputs. The target's errors are recorded at the target."""
    given = {
        item.label.text: (item.value, value) for item, value in zip(node.arguments, values, strict=True) if item.label
    }
    for local in walk.locals.values():
        if not (local.is_parameter and local.is_owned):
            continue
        if local.name not in given:
            ownership.read(walk, local, node.callee)
            ownership.move(walk, local, node.callee)
        elif (moved := given[local.name][1].local) is not None and moved.is_owned:
            ownership.move(walk, moved, given[local.name][0])


def _start(walk: Walk, node: nodes.Start) -> Value:
    if not isinstance(node.call, nodes.Call):
        evaluate(walk, node.call)
        return UNKNOWN_VALUE
    return tasks.start(walk, node, _invoke(walk, node.call))


def _binary(walk: Walk, node: nodes.Binary) -> Value:
    left = evaluate(walk, node.left)
    if node.operator in ("and", "or", "otherwise"):
        walk.conditions += 1
        right = evaluate(walk, node.right)
        walk.conditions -= 1
        if node.operator != "otherwise":
            return _CONSTANTS[bool]
        ownership.keep(walk, "in-otherwise", left, node.left)
        ownership.keep(walk, "in-otherwise", right, node.right)
        return _either([left.type.with_optional(False), right.type])
    right = evaluate(walk, node.right)
    if node.operator not in _ARITHMETIC:
        if left.nullable or right.nullable:
            narrowed(left if right.type is NULL else right)
        return _CONSTANTS[bool]
    if node.operator in "/%" and not (isinstance(node.right, nodes.Constant) and node.right.value):
        walk.may_raise(node, BUILTIN["ArithmeticError"])
    operands = (left.type.builtin, right.type.builtin)
    if operands[0] in NUMBERS and operands[1] in NUMBERS:
        return _CONSTANTS[float if "float" in operands else int]
    return _CONSTANTS[str] if operands == ("string", "string") else UNKNOWN_VALUE


def _unary(walk: Walk, node: nodes.Unary) -> Value:
    if node.operator == "handle":
        # The endpoint is only named here; a later request calls it.
        for argument in node.operand.arguments if isinstance(node.operand, nodes.Call) else ():
            evaluate(walk, argument.value)
        walk.lose_track(node)
        return UNKNOWN_VALUE
    operand = evaluate(walk, node.operand).type
    return _CONSTANTS[bool] if node.operator == "not" else Value(operand if operand.builtin in NUMBERS else UNTYPED)


def _index(walk: Walk, node: nodes.Index) -> Value:
    receiver = evaluate(walk, node.receiver).type
    evaluate(walk, node.index)
    if receiver.builtin == "Map":
        return Value(receiver.argument(1).with_optional(True), Hold.UNKNOWN)
    if receiver.builtin == "Tuple":
        position = node.index.value if isinstance(node.index, nodes.Constant) else None
        return Value(receiver.argument(position) if type(position) is int else UNTYPED, Hold.UNKNOWN)
    is_list = receiver.builtin == "List"
    walk.may_raise(node, BUILTIN["IndexError"] if is_list else UNTYPED)
    return Value(receiver.argument(0), Hold.UNKNOWN) if is_list else UNKNOWN_VALUE


def _item(walk: Walk, node: nodes.Expression) -> Value:
    value = evaluate(walk, node)
    ownership.keep(walk, "in-collection", value, node)
    return value


def _tasks_among(values: list[Value]) -> tuple[Task, ...]:
    return tuple([task for value in values for task in value.tasks])


def _collection(walk: Walk, node: nodes.Collection) -> Value:
    values = [_item(walk, item) for item in node.items]
    items = [value.type for value in values]
    if node.shape == "tuple":
        return Value(applied("Tuple", (UNTYPED if item is NULL else item for item in items)))
    if node.shape == "set" and not items:
        return UNKNOWN_VALUE
    return Value(applied(_COLLECTIONS[node.shape], [common_type(items)]), tasks=_tasks_among(values))


def _map(walk: Walk, node: nodes.MapLiteral) -> Value:
    pairs = [(_item(walk, entry.key).type, _item(walk, entry.value).type) for entry in node.entries]
    return Value(applied("Map", [common_type(key for key, _ in pairs), common_type(value for _, value in pairs)]))


def _comprehension(walk: Walk, node: nodes.Comprehension) -> Value:
    source = evaluate(walk, node.source)
    before, first_use = walk.history, len(walk.uses)
    patterns.bind(walk, node.pattern, patterns.item_type(source.type))
    walk.conditions += 1
    if node.condition is not None:
        evaluate(walk, node.condition)
    item = evaluate(walk, node.item)
    walk.conditions -= 1
    ownership.check_next_turn(walk, node, before, walk.history, first_use)
    if _needs_an_owner(item):
        walk.fault("in-collection", node.item, item)
    return Value(applied("List", [common_type([item.type])]), tasks=item.tasks)


def _with(walk: Walk, node: nodes.With) -> Value:
    record = evaluate(walk, node.record).type
    constructor = walk.lookup.function(record.symbol) if record.symbol else None
    for argument in node.replacements:
        evaluate(walk, argument.value)
    if constructor is None or constructor.key is None:
        walk.lose_track(node)
        return UNKNOWN_VALUE
    walk.body.callees.setdefault(constructor.key, node)
    walk.may_raise(node, constructor, walk.lookup.shape(constructor.key.symbol).bindings(record))
    return Value(record)


def _closure(walk: Walk, node: nodes.Closure) -> Value:
    """Walk a closure. It runs later, so it inherits no `unsafe` or `lock`, and raises nothing here."""
    outside = walk.unsafe, walk.closure, walk.lock, walk.history
    raises = len(walk.body.raises)
    walk.unsafe, walk.closure, walk.lock = False, node, None
    walk.conditions += 1
    for parameter in node.parameters.items:
        walk.declare(Local(parameter.name.text, parameter.name, walk.resolve(parameter.type), Hold.UNKNOWN))
    result = evaluate(walk, node.body)
    if result.type.is_resource and node not in walk.blamed:
        walk.fault("in-closure", node.body, result, node)
    walk.conditions -= 1
    del walk.body.raises[raises:]
    walk.unsafe, walk.closure, walk.lock, walk.history = outside
    return UNKNOWN_VALUE


def _match(walk: Walk, node: nodes.MatchExpression) -> Value:
    subject = narrowed(evaluate(walk, node.subject))
    before, ends, arms = walk.history, [], []
    walk.conditions += 1
    for arm in node.arms:
        walk.history = before
        patterns.bind_arm(walk, arm.when, subject)
        arms.append((arm.value, evaluate(walk, arm.value)))
        ends.append(walk.history)
    walk.conditions -= 1
    walk.history = joined(before, *ends)
    owned = next((arm for arm in arms if _needs_an_owner(arm[1])), None)
    if owned is not None:
        walk.fault("in-match", *owned)
    return _either([value.type for _, value in arms])


def _needs_an_owner(value: Value) -> bool:
    return value.type.is_resource or value.hold is Hold.OWNED


def _either(types: list[Type]) -> Value:
    """The common type of alternatives. Unknown for collections, since a literal takes its type from its context."""
    found = common_type(types)
    return Value(found, Hold.UNKNOWN) if found.name in SCALARS or found.symbol else UNKNOWN_VALUE


def _interpolation(walk: Walk, node: nodes.Interpolation) -> Value:
    for part in node.parts:
        if not isinstance(part, str):
            evaluate(walk, part)
    return _CONSTANTS[str]


def _markup(walk: Walk, node: nodes.Markup) -> Value:
    for hole in node.holes:
        evaluate(walk, hole)
    walk.lose_track(node)
    return Value(BUILTIN["Html"])


_EVALUATORS: dict[type[nodes.Node], Callable[[Walk, Any], Value]] = {
    nodes.Name: _name,
    nodes.Constant: lambda walk, node: _CONSTANTS[type(node.value)],
    nodes.Member: _member,
    nodes.Call: _call,
    nodes.Start: _start,
    nodes.Wait: lambda walk, node: tasks.wait(walk, node, [evaluate(walk, task) for task in node.tasks]),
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
