"""Compiles expressions other than calls."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from aug_lsp.interpreter.builtins import operators
from aug_lsp.interpreter.builtins.methods import item_at
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.calls import call_routine, required_label
from aug_lsp.interpreter.compile.patterns import arm_test, binder, field_index, items_of
from aug_lsp.interpreter.runtime.exceptions import Invalid, Stop, Unsupported
from aug_lsp.interpreter.runtime.print_format import interpolated
from aug_lsp.interpreter.runtime.values import (
    INT_MAX,
    INT_MIN,
    OWNED,
    Callback,
    Code,
    Frame,
    Input,
    Routine,
    Table,
    is_record,
    set_of,
    type_name,
)
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.outline import parameter_of
from aug_lsp.syntax import nodes


def typed(body: Body, node: nodes.Expression, declared: nodes.TypeName) -> Code:
    """Compiles an expression that has a declared type, which decides whether `{}` is a Map or a Set."""
    if isinstance(node, nodes.Collection) and node.shape == "set" and not node.items:
        if declared.name.text == "Map":
            return lambda _: Table("Map")
        if declared.name.text == "Set":
            return lambda _: Table("Set")
    return body.expression(node)


def _name(body: Body, node: nodes.Name) -> Code:
    if node in body.scopes.bindings:
        number = body.slot_of(node)
        return (lambda frame: frame[0].fields[number]) if body.is_field(node) else itemgetter(number)
    meaning = body.origin.require(node, (variable.name.text for variable in body.scopes.visible_at(node.start)))
    if not isinstance(meaning, Symbol) or meaning.form not in (Form.FUNCTION, Form.FORWARD, Form.EXTERN):
        raise Invalid(f"`{node.text}` is not a value")
    function = body.machine.routine(meaning)

    def run(arguments: Frame) -> Any:
        return function.run(arguments[1:])

    method = Routine(function.name, function.inputs, run, is_method=True, returns_own=function.returns_own)
    return lambda _: Callback(method, [])


def _constant(body: Body, node: nodes.Constant) -> Code:
    value = node.value
    if type(value) is int and not INT_MIN <= value <= INT_MAX:
        raise Invalid("this number does not fit in 64 bits")
    return lambda _: value


def _interpolation(body: Body, node: nodes.Interpolation) -> Code:
    parts = [part if isinstance(part, str) else (body.expression(part), body.locate(part)) for part in node.parts]
    return lambda frame: "".join(
        [part if isinstance(part, str) else interpolated(part[0](frame), part[1]) for part in parts]
    )


def _collection(body: Body, node: nodes.Collection) -> Code:
    items = [body.expression(item) for item in node.items]
    if node.shape == "list":
        return lambda frame: [item(frame) for item in items]
    if node.shape == "tuple":
        return lambda frame: tuple([item(frame) for item in items])
    return lambda frame: set_of([item(frame) for item in items]) if items else Table(None)


def _map(body: Body, node: nodes.MapLiteral) -> Code:
    entries = [(body.expression(entry.key), body.expression(entry.value)) for entry in node.entries]
    return lambda frame: Table("Map", [(key(frame), value(frame)) for key, value in entries])


def _comprehension(body: Body, node: nodes.Comprehension) -> Code:
    source, place, scheduler = body.expression(node.source), body.locate(node.source), body.machine.scheduler
    bind = binder(body, node.pattern)
    condition = None if node.condition is None else body.expression(node.condition)
    item = body.expression(node.item)
    condition_place = body.locate(node.condition or node)

    def build(frame: Frame) -> list[Any]:
        built = []
        for value in items_of(source(frame), place):
            if scheduler.in_task:
                scheduler.loop_test()
            bind(frame, value)
            if condition is None or operators.truth(condition(frame), condition_place):
                built.append(item(frame))
        return built

    return build


def _unary(body: Body, node: nodes.Unary) -> Code:
    if node.operator == "handle":
        raise Unsupported("`handle` belongs to the web layer, which is not supported")
    operand, place = body.expression(node.operand), body.locate(node)
    if node.operator == "not":
        return lambda frame: not operators.truth(operand(frame), place)
    return lambda frame: operators.negate(operand(frame), place)


def _binary(body: Body, node: nodes.Binary) -> Code:
    return operators.binary(node.operator, body.expression(node.left), body.expression(node.right), body.locate(node))


def _member(body: Body, node: nodes.Member) -> Code:
    receiver, name, place = body.expression(node.receiver), node.name.text, body.locate(node.name)

    def read(frame: Frame) -> Any:
        value = receiver(frame)
        index = field_index(value, name, place)
        return value.fields[index]

    return read


def _index(body: Body, node: nodes.Index) -> Code:
    receiver, index, place = body.expression(node.receiver), body.expression(node.index), body.locate(node)

    def read(frame: Frame) -> Any:
        collection, key = receiver(frame), index(frame)
        try:
            return item_at(collection, key)
        except Stop as stop:
            stop.trace.append(place)
            raise

    return read


def _with(body: Body, node: nodes.With) -> Code:
    original, place = body.expression(node.record), body.locate(node)
    replacements = [(required_label(body, item), body.expression(item.value)) for item in node.replacements]

    def rebuild(frame: Frame) -> Any:
        record = original(frame)
        if not is_record(record):
            raise Invalid(f"`with` needs a record, not `{type_name(record)}`", place)
        constructor = record.cls.constructor
        fields = {item.label: value for item, value in zip(constructor.inputs, record.fields, strict=False)}
        for label, value in replacements:
            if label.text not in fields:
                raise Invalid(f"`{record.cls.name}` has no field `{label.text}`", body.locate(label))
            fields[label.text] = value(frame)
        return call_routine(constructor, list(fields.values()), place)

    return rebuild


def _closure(body: Body, node: nodes.Closure) -> Code:
    """Captures by value: the closure runs in a copy of the frame, taken when the closure is made."""
    slots = [body.slot_of(parameter.name) for parameter in node.parameters.items]
    result = body.expression(node.body)
    release = body.machine.heap.release_from

    def run(arguments: Frame) -> Any:
        frame = arguments[0].captured.copy()
        owned: list[Any] = []
        frame[OWNED] = owned
        for position, slot in enumerate(slots, 1):
            frame[slot] = arguments[position]
        try:
            return result(frame)
        finally:
            if owned:
                release(owned, 0)

    inputs = tuple(Input(parameter_of(item, item.name.text), item, body.origin.path) for item in node.parameters.items)
    method = Routine("the callback", inputs, run, is_method=True)
    return lambda frame: Callback(method, frame.copy())


def matching(
    body: Body,
    node: nodes.Match | nodes.MatchExpression,
    compile_arm: Callable[[Any], Code],
    otherwise: Code,
) -> Code:
    subject = body.expression(node.subject)
    arms = []
    for arm in node.arms:
        slot = body.slot_of(arm.when.name) if arm.when.name else body.new_slot()
        arms.append((arm_test(body, arm.when), slot, compile_arm(arm)))

    def choose(frame: Frame) -> Any:
        value = subject(frame)
        for fits, slot, run in arms:
            if fits(value):
                frame[slot] = value
                return run(frame)
        return otherwise(frame)

    return choose


def _match(body: Body, node: nodes.MatchExpression) -> Code:
    def no_arm(_: Frame) -> Any:
        raise Invalid("no arm of this `match` fits the value", body.locate(node.subject))

    return matching(body, node, lambda arm: body.expression(arm.value), no_arm)


def _web_layer(what: str) -> Callable[[Body, nodes.Node], Code]:
    def refuse(body: Body, node: nodes.Node) -> Code:
        raise Unsupported(f"{what} belongs to the web layer, which is not supported")

    return refuse


COMPILERS: dict[type, Callable[[Body, Any], Code]] = {
    nodes.Name: _name,
    nodes.Constant: _constant,
    nodes.Interpolation: _interpolation,
    nodes.Collection: _collection,
    nodes.MapLiteral: _map,
    nodes.Comprehension: _comprehension,
    nodes.Unary: _unary,
    nodes.Binary: _binary,
    nodes.Member: _member,
    nodes.Index: _index,
    nodes.With: _with,
    nodes.Closure: _closure,
    nodes.MatchExpression: _match,
    nodes.Markup: _web_layer("markup"),
    nodes.FormInput: _web_layer("`input from form`"),
    nodes.Serve: _web_layer("`serve`"),
    nodes.Yield: _web_layer("`yield`"),
}
