"""Compiles interceptors: wraps a function, method, constructor or extern in the `around` of each annotation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.calls import call_routine, required_label
from aug_lsp.interpreter.compile.routines import framed, method_body
from aug_lsp.interpreter.runtime.exceptions import Invalid, Unwinding
from aug_lsp.interpreter.runtime.heap import disown
from aug_lsp.interpreter.runtime.injector import compatible
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import OWNED, Class, Code, Frame, Input, Routine
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.syntax import nodes


class _Continuation(Struct):
    """The routine and arguments that `next` continues with, for one call of one interceptor."""

    inner: Routine
    arguments: Frame
    positions: Mapping[str, int]
    was_called: bool = False
    result: Any = None


def intercepted(
    machine: Machine,
    origin: Origin,
    annotations: Sequence[nodes.Annotation],
    target: Routine,
    run: Code,
    *,
    constructs: bool = False,
) -> Code:
    for annotation in reversed(annotations):
        inner = Routine(target.name, target.inputs, run, is_method=bool(target.offset), returns_own=target.returns_own)
        run = _layer(machine, origin, annotation, inner, constructs)
    return run


def compile_next(body: Body, node: nodes.Call) -> Code:
    slot, place, heap = body.continuation, body.locate(node), body.machine.heap
    if slot is None:
        raise Invalid("`next` can be called only in the `around` of an interceptor")
    overrides = [(required_label(body, argument), body.expression(argument.value)) for argument in node.arguments]

    def proceed(frame: Frame) -> Any:
        continuation: _Continuation = frame[slot]
        inner, arguments = continuation.inner, list(continuation.arguments)
        for label, value in overrides:
            if label.text not in continuation.positions:
                raise Invalid(f"`next` has no input `{label.text}`", body.locate(label))
            arguments[continuation.positions[label.text]] = value(frame)
        if continuation.was_called:
            raise Invalid("`next` can be called only once", place)
        continuation.was_called = True
        for index in inner.owned:
            disown(frame, arguments[index])
            original = continuation.arguments[index]
            if original is not arguments[index] and disown(frame, original):
                heap.release(original)
        continuation.result = result = call_routine(inner, arguments, place)
        if inner.returns_own:
            frame[OWNED].append(result)
        return result

    body.acquisitions += 1
    return proceed


def _layer(machine: Machine, origin: Origin, annotation: nodes.Annotation, inner: Routine, constructs: bool) -> Code:
    place, symbol = origin.locate(annotation), origin.require(annotation.name)
    if not isinstance(symbol, Symbol) or symbol.form is not Form.INTERCEPTOR:
        raise Invalid(f"`{annotation.name.text}` is not an interceptor", place)
    cls = machine.class_of(symbol)
    if "around" not in cls.methods:
        raise Invalid(f"`{cls.name}` has no method `around`", place)
    by_label = {item.label: index for index, item in enumerate(inner.inputs, inner.offset)}
    renamed = {
        item.label.text: item.value.text
        for item in annotation.arguments
        if item.label and isinstance(item.value, nodes.Name)
    }

    def position_of(wanted: Input) -> int | None:
        label = renamed.get(wanted.label, wanted.label)
        if wanted.is_injected and wanted.label not in renamed:
            offered = [item for item in inner.inputs if item.is_injected]
            label = next((item.label for item in compatible(machine, wanted, offered)), "")
        if label not in by_label and (wanted.parameter.required or wanted.is_injected):
            raise Invalid(f"`{inner.name}` has no input for `{wanted.label}` of `{cls.name}`", place)
        return by_label.get(label)

    dependencies = [(item, position_of(item)) for item in cls.constructor.inputs]
    inputs = [(item, position_of(item)) for item in cls.methods["around"].inputs]
    positions = by_label | {item.label: position for item, position in inputs if position is not None}
    around = _compile_around(machine, machine.origin(symbol.path), cls, inner)

    def run(arguments: Frame) -> Any:
        interceptor = cls.constructor.run(_picked(arguments, dependencies))
        continuation = _Continuation(inner, arguments, positions)
        owned = [arguments[index] for index in inner.owned]
        try:
            result = around([interceptor, *_picked(arguments, inputs)], continuation, owned)
        except Unwinding:
            if constructs:
                machine.heap.release(continuation.result)
            raise
        if constructs and result is not continuation.result:
            machine.heap.release(continuation.result)
        return result

    return run


def _picked(arguments: Frame, wanted: Sequence[tuple[Input, int | None]]) -> Frame:
    return [(item.default and item.default()) if index is None else arguments[index] for item, index in wanted]


def _compile_around(
    machine: Machine, origin: Origin, cls: Class, inner: Routine
) -> Callable[[Frame, _Continuation, Frame], Any]:
    """Compiles `around`. It owns all of the target's `own` inputs, even unlisted ones, until it calls `next`."""
    assert cls.node is not None
    node = next(method for method in cls.node.methods if method.name.text == "around")
    origin.require_parsed(node.start, node.end)
    machine.require_legal(origin, node)
    body = method_body(machine, origin, cls, node)
    body.returns_own = inner.returns_own
    body.continuation = body.new_slot()
    owned_slots = [body.new_slot() for _ in inner.owned]
    around = cls.methods["around"]
    body.provide_inputs(around)
    step = body.sequence(node.body.statements if node.body else ())
    run = framed(body, step, body.continuation + 1 + len(owned_slots), owned_slots)
    unset_locals = [None] * (body.continuation - around.offset - len(around.inputs))
    return lambda inputs, continuation, owned: run([*inputs, *unset_locals, continuation, *owned])
