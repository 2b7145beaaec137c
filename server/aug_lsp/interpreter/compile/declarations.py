"""From declarations to routines and classes."""

from typing import Any

from msgspec import structs

from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.expressions import typed
from aug_lsp.interpreter.compile.interceptors import intercepted
from aug_lsp.interpreter.compile.routines import (
    compile_function,
    framed,
    input_of,
    inputs_of,
    lazy_routine,
    method_body,
    returns_own,
)
from aug_lsp.interpreter.runtime.exceptions import Invalid, Unwinding
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import Class, Code, Frame, Input, Instance, Routine
from aug_lsp.semantics.names.symbols import Form, Symbol, declaration, field_label, stored_name
from aug_lsp.syntax import nodes


def build_routine(machine: Machine, symbol: Symbol) -> Routine:
    node, origin = _behind_forwards(machine, symbol)
    if isinstance(node, nodes.Class):
        return machine.class_of(Symbol(origin.path, node.name.text, symbol.form)).constructor
    if not isinstance(node, nodes.Function | nodes.Extern):
        raise Invalid(f"the {symbol.form} `{symbol.name}` cannot be called")

    def compile_run(routine: Routine) -> Code:
        if isinstance(node, nodes.Extern):
            run = machine.natives.compile(origin, node)
        else:
            run = compile_function(Body(machine, origin), node, routine)
        return intercepted(machine, origin, node.annotations, routine, run)

    inputs = inputs_of(machine, origin, node.signature)
    return lazy_routine(symbol.name, inputs, compile_run, returns_own=returns_own(node.signature))


def build_class(machine: Machine, symbol: Symbol) -> Class:
    node, origin = declaration(machine.snapshot, symbol), machine.origin(symbol.path)
    assert isinstance(node, nodes.Class)
    header = node.header.items if node.header else ()
    cls = Class(symbol.name, origin.type_id(symbol.name), node)
    names = [*map(stored_name, header), *(field.name.text for field in node.fields)]
    cls.fields = {name: index for index, name in enumerate(names)}

    def compile_run(routine: Routine) -> Code:
        run = _compile_constructor(machine, origin, cls, node)
        return intercepted(machine, origin, node.annotations, routine, run, constructs=True)

    inputs = tuple(input_of(machine, origin, field, field_label(field)) for field in header)
    cls.constructor = lazy_routine(symbol.name, inputs, compile_run)
    cls.owned = cls.constructor.owned
    promised = [
        (home, method)
        for home, interface in machine.interfaces(origin, node.implements)
        for method in interface.methods
    ]
    # The nearest interface comes first, and so is written last.
    methods = {
        method.name.text: _method(machine, home, None, method, []) for home, method in promised[::-1] if method.body
    }
    cls.methods = methods | {
        method.name.text: _method(machine, origin, cls, method, promised) for method in node.methods
    }
    return cls


def _behind_forwards(machine: Machine, symbol: Symbol) -> tuple[nodes.Declaration, Origin]:
    seen = set()
    while isinstance(node := declaration(machine.snapshot, symbol), nodes.Forward):
        seen.add(symbol)
        origin = machine.origin(symbol.path)
        target = origin.require(node.target)
        if not isinstance(target, Symbol) or target in seen or target.form not in _FORWARDABLE:
            raise Invalid(f"`{symbol.name}` is not forwarded to a function", origin.locate(node.target))
        symbol = target
    return node, machine.origin(symbol.path)


_FORWARDABLE = (Form.FUNCTION, Form.FORWARD, Form.EXTERN)


def _method(
    machine: Machine,
    origin: Origin,
    owner: Class | None,
    node: nodes.Function,
    promised: list[tuple[Origin, nodes.Function]],
) -> Routine:
    def compile_run(routine: Routine) -> Code:
        run = compile_function(method_body(machine, origin, owner), node, routine)
        return intercepted(machine, origin, node.annotations, routine, run)

    # A call through an interface may leave out what only the interface gives a default.
    namesakes = [(home, method.signature) for home, method in promised if method.name.text == node.name.text]
    inherited = {item.label: item.default for pair in namesakes for item in inputs_of(machine, *pair) if item.default}
    inputs: tuple[Input, ...] = tuple(
        structs.replace(item, default=item.default or inherited.get(item.label))
        for item in inputs_of(machine, origin, node.signature)
    )
    owns = returns_own(node.signature) or any(returns_own(signature) for _, signature in namesakes)
    return lazy_routine(node.name.text, inputs, compile_run, is_method=True, returns_own=owns)


def _compile_constructor(machine: Machine, origin: Origin, cls: Class, node: nodes.Class) -> Code:
    for broken in node.broken:
        origin.require_parsed(broken.start, broken.end)
    body, heap = method_body(machine, origin, cls), machine.heap
    first = len(cls.constructor.inputs)
    initializers = [(index, typed(body, field.value, field.type)) for index, field in enumerate(node.fields, first)]
    if node.initialize:
        origin.require_parsed(node.initialize.start, node.initialize.end)
    block = body.sequence(node.initialize.statements if node.initialize else ())

    def fill(frame: Frame) -> None:
        for index, value in initializers:
            frame[0].fields[index] = value(frame)
        block(frame)

    initialize = framed(body, fill, 1, ())
    unset: list[Any] = [None] * len(node.fields)
    needs_release = bool(cls.owned) or "drop" in cls.methods

    def construct(arguments: Frame) -> Instance:
        instance = Instance(cls, arguments + unset)
        try:
            initialize([instance])
        except Unwinding:
            heap.release_fields(instance)
            raise
        if needs_release:
            heap.manage(instance)
        return instance

    return construct
