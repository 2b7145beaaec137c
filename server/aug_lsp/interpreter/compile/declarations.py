"""Builds routines and classes from declarations. A body is compiled when it is first called."""

from typing import Any

from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.expressions import typed
from aug_lsp.interpreter.compile.interceptors import intercepted
from aug_lsp.interpreter.compile.routines import (
    compile_function,
    framed,
    inputs_of,
    lazy_routine,
    method_body,
)
from aug_lsp.interpreter.runtime.exceptions import Invalid, Unwinding
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.interpreter.runtime.values import Class, Code, Frame, Instance, Routine
from aug_lsp.semantics.names.symbols import Form, Symbol, declaration, stored_name
from aug_lsp.semantics.types.definitions import defining_node, parameters_in
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


def build_routine(machine: Machine, symbol: Symbol) -> Routine:
    if symbol.form is Form.FORWARD:
        return machine.routine(_forward_target(machine, symbol))
    node, origin = declaration(machine.snapshot, symbol), machine.origin(symbol.path)
    if isinstance(node, nodes.Class):
        return machine.class_of(symbol).constructor
    if not isinstance(node, nodes.Function | nodes.Extern):
        raise Invalid(f"the {symbol.form} `{symbol.name}` cannot be called")

    def compile_run(routine: Routine) -> Code:
        if isinstance(node, nodes.Extern):
            # A refusal says more: that the function is not called, and which two sides disagree.
            if not refusal(machine.snapshot, symbol.path, symbol.name):
                machine.require_legal(origin, node)
            run = machine.natives.compile(origin, node)
        else:
            run = compile_function(Body(machine, origin, node), node, routine)
        return intercepted(machine, origin, node.annotations, routine, run)

    return lazy_routine(symbol.name, inputs_of(machine, origin, node), compile_run, returns_own=_returns_own(node))


def build_class(machine: Machine, symbol: Symbol) -> Class:
    node, origin = declaration(machine.snapshot, symbol), machine.origin(symbol.path)
    assert isinstance(node, nodes.Class)
    cls = Class(symbol.name, origin.type_id(symbol.name), node)
    names = [*map(stored_name, parameters_in(node)), *(field.name.text for field in node.fields)]
    cls.fields = {name: index for index, name in enumerate(names)}

    def compile_run(routine: Routine) -> Code:
        run = _compile_constructor(machine, origin, cls, node)
        return intercepted(machine, origin, node.annotations, routine, run, constructs=True)

    cls.constructor = lazy_routine(symbol.name, inputs_of(machine, origin, node), compile_run)
    cls.owned = cls.constructor.owned
    cls.methods = _methods(machine, symbol, cls, node)
    return cls


def _forward_target(machine: Machine, symbol: Symbol) -> Symbol:
    target = machine.lookup.follow_forwards(symbol)
    if target.form is Form.FUNCTION:
        return target
    broken = target if target.form is Form.FORWARD else symbol
    node, origin = declaration(machine.snapshot, broken), machine.origin(broken.path)
    assert isinstance(node, nodes.Forward)
    origin.require(node.target)
    raise Invalid(f"`{broken.name}` is not forwarded to a function with a body", origin.locate(node.target))


def _methods(machine: Machine, symbol: Symbol, cls: Class, node: nodes.Class) -> dict[str, Routine]:
    """The class's own methods, and those whose body it inherits from an interface."""
    lookup, itself, methods = machine.lookup, Type(symbol.name, symbol), {}
    for method in node.methods:
        # A method without `returns` takes its result, and the ownership of that, from the interface.
        promised = lookup.promised(itself, method.name.text)
        owns = _returns_own(method) or bool(promised and promised[0].owned)
        methods[method.name.text] = _method(machine, machine.origin(symbol.path), cls, method, owns)
    for name in lookup.method_names(itself):
        inherited = None if name in methods else lookup.method(itself, name)
        key = inherited[0].key if inherited else None
        if key and isinstance(default := defining_node(machine.snapshot, key), nodes.Function):
            methods[name] = _method(machine, machine.origin(key.symbol.path), None, default, _returns_own(default))
    return methods


def _method(machine: Machine, origin: Origin, owner: Class | None, node: nodes.Function, returns_own: bool) -> Routine:
    def compile_run(routine: Routine) -> Code:
        run = compile_function(method_body(machine, origin, owner, node), node, routine)
        return intercepted(machine, origin, node.annotations, routine, run)

    inputs = inputs_of(machine, origin, node)
    return lazy_routine(node.name.text, inputs, compile_run, is_method=True, returns_own=returns_own)


def _returns_own(node: nodes.Function | nodes.Extern) -> bool:
    return node.signature.returns is not None and node.signature.returns.own is not None


def _compile_constructor(machine: Machine, origin: Origin, cls: Class, node: nodes.Class) -> Code:
    for broken in node.broken:
        origin.require_parsed(broken.start, broken.end)
    if node.initialize:
        origin.require_parsed(node.initialize.start, node.initialize.end)
    machine.require_legal(origin, node, without=node.methods)
    body, heap = method_body(machine, origin, cls, node), machine.heap
    first = len(cls.constructor.inputs)
    initializers = [(index, typed(body, field.value, field.type)) for index, field in enumerate(node.fields, first)]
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
