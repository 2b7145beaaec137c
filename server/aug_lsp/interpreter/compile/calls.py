"""Compiles calls: finds the callee, and puts the arguments in the order of its parameters."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from aug_lsp.base.text import Location
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.interpreter.builtins.functions import builtin_function
from aug_lsp.interpreter.builtins.methods import builtin_method, method_names
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.injection import injected
from aug_lsp.interpreter.runtime.exceptions import Fatal, Invalid, Stop, TooDeep
from aug_lsp.interpreter.runtime.heap import disown
from aug_lsp.interpreter.runtime.positions import OUTERMOST
from aug_lsp.interpreter.runtime.values import OWNED, Callback, Code, Frame, Instance, Routine, type_name
from aug_lsp.semantics.names.symbols import Builtin
from aug_lsp.semantics.types.arguments import label_of, match_arguments
from aug_lsp.semantics.types.signatures import Parameter
from aug_lsp.syntax import nodes

Prepare: TypeAlias = Callable[[Frame], tuple[Routine, Frame]]
"""Does everything up to the call itself: evaluates the receiver and the arguments, and moves what is owned."""

_Arrange: TypeAlias = Callable[[Frame, Frame], Frame]
"""Takes the caller's frame and the values in written order, and returns the callee's inputs."""


def compile_call(body: Body, node: nodes.Call) -> Code:
    place = body.locate(node)
    if isinstance(node.callee, nodes.Name):
        return _direct_call(body, *_function_and_arguments(body, node, node.callee), place)
    prepare = prepare_call(body, node)
    body.acquisitions += 1

    def call(frame: Frame) -> Any:
        routine, arguments = prepare(frame)
        result = call_routine(routine, arguments, place)
        if routine.returns_own:
            frame[OWNED].append(result)
        return result

    return call


def prepare_call(body: Body, node: nodes.Call) -> Prepare:
    if isinstance(node.callee, nodes.Name):
        routine, gather = _function_and_arguments(body, node, node.callee)
        return lambda frame: (routine, gather(frame))
    if isinstance(node.callee, nodes.Member):
        return _tracked(body, node, _prepare_method(body, node, node.callee))
    raise Invalid("only a function or a method can be called", body.locate(node.callee))


def call_routine(routine: Routine, arguments: Frame, place: Location) -> Any:
    try:
        return routine.run(arguments)
    except Stop as stop:
        stop.trace.append(place)
        raise
    except RecursionError:
        raise TooDeep(routine.name, place) from None


def compile_source_location(body: Body, node: nodes.Call) -> Code:
    argument_positions(body, node, "sourceLocation", ())
    location = body.origin.source_location(node)
    return lambda _: location


def required_label(body: Body, argument: nodes.Argument) -> nodes.Name:
    label = label_of(argument)
    if label is None:
        raise Invalid("this argument needs a label, as in `label=value`", body.locate(argument))
    return label


def argument_positions(body: Body, node: nodes.Call, callee: str, parameters: Sequence[Parameter]) -> dict[str, int]:
    """The index of each parameter's argument, by label. Raises `Invalid` if the arguments do not match."""
    match = match_arguments(node.arguments, parameters)
    for stray in match.strays:
        labels = [item.label for item in parameters if not item.injected and not item.variadic]
        takes = f"it takes {code_listing(labels)}" if labels else "it takes no inputs"
        if stray.label is None:
            raise Invalid(f"each argument of `{callee}` needs a label; {takes}", body.locate(stray.node))
        if stray.mismatch == "repeated":
            raise Invalid(f"`{stray.label.text}` is given twice", body.locate(stray.label))
        if stray.parameter is None and parameters and parameters[0].variadic:
            takes = "its items have no labels"
        raise Invalid(f"`{callee}` has no input `{stray.label.text}`; {takes}", body.locate(stray.label))
    if match.missing:
        raise Invalid(f"`{callee}` needs the input `{match.missing[0].label}`", body.locate(node))
    return match.positions


def gather_arguments(body: Body, node: nodes.Call, routine: Routine) -> Code:
    """Compiles the code that evaluates a call's arguments and returns them in the callee's order."""
    arrange = _arranger(body, node, routine)
    written = _evaluator([body.expression(argument.value) for argument in node.arguments])
    return _tracked(body, node, written if arrange is None else lambda frame: arrange(frame, written(frame)))


def _function_and_arguments(body: Body, node: nodes.Call, name: nodes.Name) -> tuple[Routine, Code]:
    meaning = body.origin.require(name)
    machine = body.machine
    routine = builtin_function(machine, meaning.name) if isinstance(meaning, Builtin) else machine.routine(meaning)
    return routine, gather_arguments(body, node, routine)


def _direct_call(body: Body, routine: Routine, gather: Code, place: Location) -> Code:
    returns_own = routine.returns_own
    body.acquisitions += returns_own

    # `call_routine` is inlined for speed: every native call passes through here.
    def call(frame: Frame) -> Any:
        arguments = gather(frame)
        try:
            result = routine.run(arguments)
        except Stop as stop:
            stop.trace.append(place)
            raise
        except RecursionError:
            raise TooDeep(routine.name, place) from None
        if returns_own:
            frame[OWNED].append(result)
        return result

    return call


def _prepare_method(body: Body, node: nodes.Call, callee: nodes.Member) -> Prepare:
    written = _evaluator([body.expression(callee.receiver), *(body.expression(item.value) for item in node.arguments)])
    plans: dict[object, tuple[Routine, _Arrange | None]] = {}

    def prepare(frame: Frame) -> tuple[Routine, Frame]:
        values = written(frame)
        receiver = values[0]
        kind: object = type(receiver)
        if kind is Instance:
            if receiver.released:
                raise Fatal(f"this `{receiver.cls.name}` is used after its release", body.locate(callee))
            kind = receiver.cls
        elif kind is Callback:
            kind = receiver.method
        plan = plans.get(kind)
        if plan is None:
            method = _find_method(body, receiver, node, callee.name)
            plan = plans[kind] = method, _arranger(body, node, method)
        routine, arrange = plan
        return routine, values if arrange is None else arrange(frame, values)

    return prepare


def _find_method(body: Body, receiver: Any, node: nodes.Call, name: nodes.Name) -> Routine:
    if isinstance(receiver, Callback):
        return receiver.method
    if isinstance(receiver, Instance):
        found, choices = receiver.cls.methods.get(name.text), list(receiver.cls.methods)
    else:
        found, choices = builtin_method(receiver, name.text, node.arguments), method_names(receiver)
    if found is None:
        suggestion = did_you_mean(closest(name.text, choices))
        raise Invalid(f"`{type_name(receiver)}` has no method `{name.text}`{suggestion}", body.locate(name))
    return found


def _evaluator(codes: Sequence[Code]) -> Code:
    """Code that evaluates the expressions in order. Short lists are unrolled, which saves a Python call."""
    match codes:
        case []:
            return lambda _: []
        case [only]:
            return lambda frame: [only(frame)]
        case [first, second]:
            return lambda frame: [first(frame), second(frame)]
        case [first, second, third]:
            return lambda frame: [first(frame), second(frame), third(frame)]
    return lambda frame: [code(frame) for code in codes]


def _arranger(body: Body, node: nodes.Call, routine: Routine) -> _Arrange | None:
    """None if the values are already in the callee's order and none of them moves."""
    parameters = [item.parameter for item in routine.inputs]
    positions = argument_positions(body, node, routine.name, parameters)
    if any(parameter.variadic for parameter in parameters):
        return None
    sources: list[int | Code] = [0] * routine.offset
    for item in routine.inputs:
        if item.is_injected:
            sources.append(injected(body, item, body.locate(node)))
        elif item.label in positions:
            sources.append(routine.offset + positions[item.label])
        else:
            sources.append(_default_or_null(item.default))
    owned = routine.owned
    if not owned and sources == list(range(len(sources))):
        return None

    def arrange(frame: Frame, values: Frame) -> Frame:
        arguments = [values[source] if isinstance(source, int) else source(frame) for source in sources]
        for index in owned:
            disown(frame, arguments[index])
        return arguments

    return arrange


def _default_or_null(default: Callable[[], Any] | None) -> Code:
    return lambda _: default() if default else None


def _tracked(body: Body, node: nodes.Call, gather: Code) -> Code:
    """In top-level code, records the call as the current place once its arguments are ready, for crash reports."""
    if not body.is_outermost:
        return gather
    cells, number = body.machine.places.cells, body.machine.places.encode(body.locate(node))

    def gather_and_mark(frame: Frame) -> Any:
        gathered = gather(frame)
        cells[OUTERMOST] = number
        return gathered

    return gather_and_mark
