"""Compiles functions and methods, each when it is first called."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from aug_lsp.interpreter.compile.body import Body, Step
from aug_lsp.interpreter.compile.expressions import typed
from aug_lsp.interpreter.runtime.exceptions import Invalid, Unsupported, Unwinding
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import OWNED, RESULT, Class, Code, Frame, Input, Routine
from aug_lsp.semantics.types.definitions import labelled_parameters
from aug_lsp.semantics.types.outline import parameter_of
from aug_lsp.syntax import nodes


def lazy_routine(
    name: str,
    inputs: tuple[Input, ...],
    compile_run: Callable[[Routine], Code],
    *,
    is_method: bool = False,
    returns_own: bool = False,
) -> Routine:
    def compile_and_run(arguments: Frame) -> Any:
        routine.run = compile_run(routine)
        return routine.run(arguments)

    routine = Routine(name, inputs, compile_and_run, is_method=is_method, returns_own=returns_own)
    return routine


def inputs_of(machine: Machine, origin: Origin, node: nodes.Function | nodes.Extern | nodes.Class) -> tuple[Input, ...]:
    return tuple(
        Input(parameter_of(item, label), item, origin.path, _default_of(machine, origin, item))
        for label, item in labelled_parameters(node)
    )


def _default_of(machine: Machine, origin: Origin, parameter: nodes.Parameter) -> Callable[[], Any] | None:
    """A function that evaluates the parameter's default afresh for each call."""
    written = parameter.default
    if written is None:
        return None

    @cache
    def compiled() -> tuple[Body, Code]:
        body = Body(machine, origin, written)
        return body, typed(body, written, parameter.type)

    def build_default() -> Any:
        body, code = compiled()
        return code(body.new_frame())

    return build_default


def compile_function(body: Body, node: nodes.Function, routine: Routine) -> Code:
    origin = body.origin
    if node.form == "endpoint":
        message = f"the endpoint `{routine.name}` belongs to the web layer, which is not supported"
        raise Unsupported(message, origin.locate(node.name))
    origin.require_parsed(node.start, node.end)
    body.machine.require_legal(origin, node)
    if node.body is None:
        raise Invalid(f"`{routine.name}` has no body", origin.locate(node.name))
    body.returns_own = routine.returns_own
    body.provide_inputs(routine)
    return framed(body, body.sequence(node.body.statements), routine.offset + len(routine.inputs), routine.owned)


def method_body(machine: Machine, origin: Origin, owner: Class | None, node: nodes.Function | nodes.Class) -> Body:
    """A body with `self` declared. `owner` is None for an interface's default method, which sees no fields."""
    body = Body(machine, origin, node)
    for index, item in enumerate(owner.constructor.inputs if owner else ()):
        if item.is_injected:
            body.providers.append((item, _reading_field(index)))
    return body


def framed(body: Body, step: Step, given: int, owned_slots: Sequence[int]) -> Code:
    """Code that extends the inputs to a frame, runs the step in it, and releases what the frame still owns."""
    padding, release = body.padding(given), body.machine.heap.release_from

    def run_plain(frame: Frame) -> Any:
        frame += padding
        step(frame)
        return frame[RESULT]

    def run_owning(frame: Frame) -> Any:
        frame += padding
        frame[OWNED] = owned = [frame[slot] for slot in owned_slots] if owned_slots else []
        try:
            step(frame)
        except Unwinding:
            release(owned, 0)
            raise
        if owned:
            release(owned, 0)
        return frame[RESULT]

    return run_owning if owned_slots or body.acquisitions else run_plain


def _reading_field(index: int) -> Code:
    return lambda frame: frame[0].fields[index]
