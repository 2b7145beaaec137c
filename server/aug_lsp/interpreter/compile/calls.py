"""Calls: finding the callee, and putting labelled arguments in its order."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from aug_lsp.base.text import Location
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.interpreter.builtins.functions import builtin_function
from aug_lsp.interpreter.builtins.methods import MAP_CONTAINS, builtin_method, method_names
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.injection import injected
from aug_lsp.interpreter.runtime.exceptions import Fatal, Invalid, Stop, TooDeep
from aug_lsp.interpreter.runtime.heap import disown
from aug_lsp.interpreter.runtime.positions import OUTERMOST
from aug_lsp.interpreter.runtime.values import OWNED, Callback, Code, Frame, Instance, Routine, Table, type_name
from aug_lsp.semantics.names.symbols import Builtin
from aug_lsp.syntax import nodes

Prepare: TypeAlias = Callable[[Frame], tuple[Routine, Frame]]
"""Does everything up to the call itself: evaluates the receiver and the arguments, and moves what is owned."""

_Arrange: TypeAlias = Callable[[Frame, Frame], Frame]
"""From the caller's frame and the values as written to the callee's inputs."""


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


def label_of(body: Body, argument: nodes.Argument) -> nodes.Name:
    if argument.label is not None:
        return argument.label
    if isinstance(argument.value, nodes.Name):
        return argument.value
    raise Invalid("this argument needs a label, as in `label=value`", body.locate(argument))


def gather_arguments(body: Body, node: nodes.Call, routine: Routine) -> Code:
    """Code that gives a function's inputs."""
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

    # `call_routine` is written out, since every native call passes through here.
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
    elif isinstance(receiver, Table) and name.text == "contains" and _asks_a_map(body, receiver, node):
        return MAP_CONTAINS
    else:
        found, choices = builtin_method(receiver, name.text), method_names(receiver)
    if found is None:
        suggestion = did_you_mean(closest(name.text, choices))
        raise Invalid(f"`{type_name(receiver)}` has no method `{name.text}`{suggestion}", body.locate(name))
    return found


def _asks_a_map(body: Body, table: Table, node: nodes.Call) -> bool:
    return table.kind == "Map" if table.kind else any(label_of(body, item).text == "key" for item in node.arguments)


def _evaluator(codes: Sequence[Code]) -> Code:
    """Short lists are written out, which saves a Python call."""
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
    """None when the values as written are the inputs, and nothing moves."""
    positions = _positions(body, node, routine)
    sources: list[int | Code] = [0] * routine.offset
    for item in routine.inputs:
        if item.is_injected:
            sources.append(injected(body, item, body.locate(node)))
        elif item.label in positions:
            sources.append(positions[item.label])
        elif item.default is not None:
            sources.append(_ignoring_frame(item.default))
        elif item.is_optional:
            sources.append(lambda _: None)
        else:
            raise Invalid(f"`{routine.name}` needs the input `{item.label}`", body.locate(node))
    owned = routine.owned
    if not owned and sources == list(range(len(sources))):
        return None

    def arrange(frame: Frame, values: Frame) -> Frame:
        arguments = [values[source] if isinstance(source, int) else source(frame) for source in sources]
        for index in owned:
            disown(frame, arguments[index])
        return arguments

    return arrange


def _positions(body: Body, node: nodes.Call, routine: Routine) -> dict[str, int]:
    labels = [item.label for item in routine.inputs if not item.is_injected]
    takes = f"it takes {code_listing(labels)}" if labels else "it takes no inputs"
    positions: dict[str, int] = {}
    for position, argument in enumerate(node.arguments, routine.offset):
        if argument.label is None and not isinstance(argument.value, nodes.Name):
            raise Invalid(f"each argument of `{routine.name}` needs a label; {takes}", body.locate(argument))
        label = label_of(body, argument)
        if label.text in positions:
            raise Invalid(f"`{label.text}` is given twice", body.locate(label))
        if label.text not in labels:
            raise Invalid(f"`{routine.name}` has no input `{label.text}`; {takes}", body.locate(label))
        positions[label.text] = position
    return positions


def _ignoring_frame(default: Callable[[], Any]) -> Code:
    return lambda _: default()


def _tracked(body: Body, node: nodes.Call, gather: Code) -> Code:
    """In a case's own code, the call becomes the current place once its arguments are ready."""
    if not body.is_outermost:
        return gather
    cells, number = body.machine.places.cells, body.machine.places.encode(body.locate(node))

    def gather_and_mark(frame: Frame) -> Any:
        gathered = gather(frame)
        cells[OUTERMOST] = number
        return gathered

    return gather_and_mark
