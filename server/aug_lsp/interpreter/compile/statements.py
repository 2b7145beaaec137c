"""Compiles expression statements, declarations and assignments."""

from collections.abc import Callable, Iterable
from typing import Any

from aug_lsp.interpreter.compile.body import Body, Jump, Step
from aug_lsp.interpreter.compile.expressions import typed
from aug_lsp.interpreter.compile.injection import resolved
from aug_lsp.interpreter.compile.patterns import binder, field_index
from aug_lsp.interpreter.runtime.exceptions import Invalid
from aug_lsp.interpreter.runtime.heap import disown
from aug_lsp.interpreter.runtime.values import OWNED, Code, Frame, Instance
from aug_lsp.semantics.names.scopes import names_in
from aug_lsp.syntax import nodes


def _evaluate(body: Body, node: nodes.Evaluate) -> Step:
    before = body.acquisitions
    value = body.expression(node.value)
    if body.live_values is not None and body.live_values.wants_results and body.live_values.wants(node):
        value = body.live_values.reporting(value, body.locate(node))
    if body.acquisitions == before or not isinstance(node.value, nodes.Call):

        def discard(frame: Frame) -> None:
            value(frame)

        return discard
    release = body.releaser(node.end)

    def discard_and_release(frame: Frame) -> None:
        owned = frame[OWNED]
        mark = len(owned)
        result = value(frame)
        if len(owned) > mark and owned[-1] is result:
            release(owned, len(owned) - 1)

    return discard_and_release


def _declare(body: Body, node: nodes.Declare) -> Step:
    value = typed(body, node.value, node.type)
    slot = body.slot_of(node.name)
    if not node.own:
        return _reporting_locals(body, node, [node.name], _storing(slot, value))
    body.acquisitions += 1

    def take(frame: Frame) -> None:
        frame[slot] = taken = value(frame)
        disown(frame, taken)
        frame[OWNED].append(taken)

    return _reporting_locals(body, node, [node.name], take)


def _assign(body: Body, node: nodes.Assign) -> Step:
    return _assigning(body, node, node.target, body.expression(node.value))


def _assigning(body: Body, node: nodes.Node, target: nodes.Expression, value: Code) -> Step:
    if isinstance(target, nodes.Member):
        return _storing_field(body, body.expression(target.receiver), target.name, value)
    if not isinstance(target, nodes.Name):
        raise Invalid("only a name or a field can be assigned", body.locate(target))
    if body.is_field(target):
        return _storing_field(body, lambda frame: frame[0], target, value)
    return _reporting_locals(body, node, [target], _storing(body.slot_of(target), value))


def _storing(slot: int, value: Code) -> Step:
    def store(frame: Frame) -> None:
        frame[slot] = value(frame)

    return store


def _storing_field(body: Body, receiver: Code, name: nodes.Name, value: Code) -> Step:
    place, heap = body.locate(name), body.machine.heap

    def store(frame: Frame) -> None:
        new = value(frame)
        instance: Instance = receiver(frame)
        index = field_index(instance, name.text, place)
        if index in instance.cls.owned and instance.fields[index] is not new:
            disown(frame, new)
            heap.release(instance.fields[index])
        instance.fields[index] = new

    return store


def _destructuring(body: Body, node: nodes.Node, pattern: nodes.Pattern, value: Code) -> Step:
    bind = binder(body, pattern)
    return _reporting_locals(body, node, names_in(pattern), lambda frame: bind(frame, value(frame)))


def _wait_into(body: Body, node: nodes.WaitInto) -> Step:
    value = body.expression(node.value)
    if len(node.names) == 1:
        return _assigning(body, node, node.names[0], value)
    return _destructuring(body, node, nodes.TuplePattern(node.names[0].start, node.end, node.names), value)


def _freeze(body: Body, node: nodes.Freeze) -> Step:
    """Only ends the value's ownership. The compiler already rejects changes to a frozen value."""
    value, heap = body.expression(node.value), body.machine.heap

    def freeze(frame: Frame) -> Any:
        frozen = value(frame)
        if disown(frame, frozen):
            heap.manage(frozen)
        return frozen

    return _destructuring(body, node, node.name, freeze)


def _broken(body: Body, node: nodes.Broken) -> Step:
    body.origin.require_parsed(node.start, node.end)
    raise Invalid("syntax error: this does not parse")


def _reporting_locals(body: Body, statement: nodes.Node, names: Iterable[nodes.Name], step: Step) -> Step:
    """Wraps a step so that it reports the locals that it sets as live values."""
    live_values = body.live_values
    if live_values is None or not live_values.wants(statement):
        return step
    place = body.locate(statement)
    watched = [(name.text, body.locate(name), body.slot_of(name)) for name in names]

    def run_and_report(frame: Frame) -> Jump | None:
        step(frame)
        for name, name_place, slot in watched:
            live_values.see(frame[slot], name, name_place, place)
        return None

    return run_and_report


COMPILERS: dict[type, Callable[[Body, Any], Step]] = {
    nodes.Evaluate: _evaluate,
    nodes.Declare: _declare,
    nodes.Assign: _assign,
    nodes.Destructure: lambda body, node: _destructuring(body, node, node.pattern, body.expression(node.value)),
    nodes.WaitInto: _wait_into,
    nodes.Freeze: _freeze,
    nodes.Resolve: lambda body, node: _destructuring(body, node, node.name, resolved(body, node.key)),
    nodes.Broken: _broken,
}
