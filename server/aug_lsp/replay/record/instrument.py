"""Connects a recorder to an interpreter by wrapping its compile functions, so that other runs pay nothing."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.contract.kinds import FORMS, Kind
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.compile.assertions import SPECIAL_CALLS as ASSERTIONS
from aug_lsp.interpreter.compile.body import Body, Jump, Step
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.repr import show
from aug_lsp.interpreter.runtime.values import VOID, Bytes, Code, Frame, is_number
from aug_lsp.replay.batch import Given
from aug_lsp.replay.observations import Holds
from aug_lsp.replay.program import FLOAT_KINDS, RESULT, UNFOLLOWED_KINDS, Constant, Local, Output
from aug_lsp.replay.record.blame import Blame
from aug_lsp.replay.record.recorder import Recorder
from aug_lsp.replay.record.traced_float import TEXT, TracedFloat
from aug_lsp.replay.verify import is_of_kind
from aug_lsp.semantics.names.scopes import names_in
from aug_lsp.syntax import nodes

_SHOWN_KINDS = (Kind.BOOL, Kind.I64, Kind.UTF8, Kind.BYTES)


class _Statement(Struct, frozen=True):
    """A top-level statement, with its last value and the range of steps that its last run recorded."""

    node: nodes.Node
    value: Any
    start: int
    end: int


class Instrumentation:
    def __init__(
        self,
        machine: Machine,
        recorder: Recorder,
        last_statement: int | None,
        wanted: Collection[str],
        given: Mapping[str, Given],
    ) -> None:
        """Statements from the offset `last_statement` on give the result. `given` replaces what locals start with."""
        self._recorder = recorder
        self._last_statement = last_statement
        self._wanted = wanted
        self._given = given
        self._compilers = machine.compilers
        self._blame = Blame(recorder)
        self._statements: dict[int, _Statement] = {}
        """The statements by source offset, in the order in which they last ran."""
        machine.compilers = {
            **self._compilers,
            nodes.Declare: self._setting,
            nodes.Assign: self._setting,
            nodes.Destructure: self._setting,
            nodes.Freeze: self._setting,
            nodes.Evaluate: self._evaluate,
            nodes.Call: self._call,
        }
        machine.natives.wrap_plain = self._plain

    def finish(self) -> None:
        """Records the result. A test has no last value, so its result is the last float or list that a call gave."""
        if self._last_statement is None:
            number = next((seen.number for seen in reversed(self._recorder.results) if seen.kind in FLOAT_KINDS), 0)
        else:
            last = [item for offset, item in self._statements.items() if offset >= self._last_statement]
            number = self._number_of_result(last[-1]) if last else 0
        if number:
            self._recorder.take(Output(RESULT, args=(number,)))

    def blame_line(self, code: Location) -> None:
        """Record that this line of an example gave an unexpected value."""
        ending = [item for item in self._statements.values() if code.start < item.node.end <= code.end]
        if ending and not isinstance(ending[-1].value, Handle):
            self._blame.example_failed(ending[-1].value, ending[-1].start, ending[-1].end)

    def _number_of_result(self, statement: _Statement) -> int:
        recorder, value = self._recorder, statement.value
        if value is None or (isinstance(value, Handle) and value.moved):
            return 0
        if isinstance(value, Handle):
            return recorder.number_of(value)
        value = bytes(value) if isinstance(value, bytes) else value
        if isinstance(value, float) or _holds_floats(value):
            number = recorder.number_of(value)
            recorder.followed(value, number)
            return number
        # Other data is not followed, so it is known to be a call's only when the statement made no other.
        made = [seen for seen in recorder.results if statement.start <= seen.position < statement.end]
        if len(made) == 1 and made[0].holds(value):
            return made[0].number
        kind = Kind.F64_LIST if value == [] else next((kind for kind in _SHOWN_KINDS if is_of_kind(value, kind)), None)
        value = show(value) if kind is None else value
        number = recorder.define(Constant(kind or Kind.UTF8, value))
        recorder.note(Holds(number, value))
        return number

    def _setting(self, body: Body, node: nodes.Declare | nodes.Assign | nodes.Destructure | nodes.Freeze) -> Step:
        names = _names_set_by(node)
        new = {name.text for name in names if body.scopes.declares(name)}
        step: Step = self._compilers[type(node)](body, node)
        slots = [(name.text, body.slot_of(name)) for name in names if not body.is_field(name)]
        is_float = isinstance(node, nodes.Declare) and _is_float_type(node.type)
        is_outermost = body.is_outermost

        def set_and_follow(frame: Frame) -> Jump | None:
            start = self._recorder.position
            step(frame)
            for name, slot in slots:
                if isinstance(frame[slot], Handle):
                    self._recorder.name(frame[slot], name)
                elif is_outermost and name in new:
                    frame[slot] = self._local(name, frame[slot], is_float)
                if is_outermost:
                    self._keep(node, frame[slot], start)
            return None

        return set_and_follow

    def _local(self, name: str, value: Any, is_declared_float: bool) -> Any:
        if name in self._wanted and not is_declared_float and (kind := _unfollowed_kind(value)):
            return self._unfollowed_local(name, kind, value)
        items = value if type(value) is list else [value]
        are_floats = [isinstance(item, float) for item in items]
        if not name.isidentifier() or not all(map(is_number, items)) or not (is_declared_float or any(are_floats)):
            return value
        # An int that was widened still divides as an int, so it is made a float only on request.
        if not all(are_floats) and name not in self._wanted:
            return value
        start = self._given.get(name, value)
        followed = self._recorder.followed(
            start, self._recorder.define(Local(name, args=(self._recorder.number_of(start),)))
        )
        if type(value) is not list:
            return followed
        # Whatever else refers to the list must go on sharing it.
        value[:] = followed
        return value

    def _unfollowed_local(self, name: str, kind: Kind, value: Any) -> Any:
        if name in self._given:
            given = self._given[name]
            value = Bytes(given) if isinstance(given, bytes) else given
        held = bytes(value) if isinstance(value, bytes) else value
        number = self._recorder.define(Local(name, args=(self._recorder.define(Constant(kind, held)),)))
        self._recorder.note(Holds(number, held))
        return value

    def _evaluate(self, body: Body, node: nodes.Evaluate) -> Step:
        slot = _probe(body, node.value) if body.is_outermost else None
        step: Step = self._compilers[nodes.Evaluate](body, node)
        if slot is None:
            return step

        def evaluate_and_keep(frame: Frame) -> Jump | None:
            start = self._recorder.position
            step(frame)
            if frame[slot] is not VOID:
                self._keep(node, frame[slot], start)
            return None

        return evaluate_and_keep

    def _keep(self, node: nodes.Node, value: Any, start: int) -> None:
        self._statements.pop(node.start, None)
        self._statements[node.start] = _Statement(node, value, start, self._recorder.position)

    def _call(self, body: Body, node: nodes.Call) -> Code:
        if isinstance(node.callee, nodes.Member):
            return self._method_call(body, node, node.callee)
        if isinstance(node.callee, nodes.Name) and node.callee.text in ASSERTIONS:
            return self._assertion(body, node)
        code: Code = self._compilers[nodes.Call](body, node)
        return code

    def _assertion(self, body: Body, node: nodes.Call) -> Code:
        """Compile an assertion so that its operands are kept. `assert` already keeps those of its condition."""
        for argument in node.arguments if len(node.arguments) > 1 else ():
            if not isinstance(argument.value, nodes.Constant):
                _probe(body, argument.value)
        code: Code = self._compilers[nodes.Call](body, node)
        return self._blame.watching(
            code, [slot for at, slot in body.probes.items() if node.start < at.start < node.end]
        )

    def _method_call(self, body: Body, node: nodes.Call, callee: nodes.Member) -> Code:
        """Compile a method call. A float's methods bypass its tracing, and text can be parsed back into a float."""
        recorder, method, slot = self._recorder, callee.name.text, _probe(body, callee.receiver)
        code: Code = self._compilers[nodes.Call](body, node)

        def call_and_follow(frame: Frame) -> Any:
            frame[slot] = None
            try:
                result = code(frame)
            finally:
                if isinstance(receiver := frame[slot], TracedFloat):
                    recorder.escaped(receiver, f"`{method}`")
            if isinstance(receiver, TracedFloat) and isinstance(result, float):
                return recorder.unrecorded(f"`{method}`", [recorder.number_of(receiver)], result)
            if isinstance(receiver, str) and method.startswith("parse") and recorder.in_text:
                return recorder.unrecorded(f"{TEXT} and `{method}`", list(recorder.in_text), result)
            return result

        return call_and_follow

    def _plain(self, name: str, function: NativeFunction) -> NativeFunction:
        recorder = self._recorder

        def call_and_follow(*arguments: Any) -> Any:
            sources = [recorder.number_of(value) for value in arguments if isinstance(value, TracedFloat)]
            sources += recorder.in_text if any(isinstance(value, str) for value in arguments) else ()
            recorder.flush()
            return recorder.unrecorded(f"the plain C function `{name}`", sources, function(*arguments))

        return call_and_follow


def _probe(body: Body, node: nodes.Expression) -> int:
    """Reserve a slot in which the expression will leave its value."""
    if node not in body.probes:
        body.probes[node] = body.new_slot()
    return body.probes[node]


def _names_set_by(node: nodes.Declare | nodes.Assign | nodes.Destructure | nodes.Freeze) -> list[nodes.Name]:
    if isinstance(node, nodes.Assign):
        return [node.target] if isinstance(node.target, nodes.Name) else []
    return names_in(node.pattern if isinstance(node, nodes.Destructure) else node.name)


def _unfollowed_kind(value: Any) -> Kind | None:
    value = bytes(value) if isinstance(value, bytes) else value
    return next((kind for kind in UNFOLLOWED_KINDS if is_of_kind(value, kind)), None)


def _is_float_type(written: nodes.TypeName) -> bool:
    items = written.arguments if written.name.text == "List" else (written,)
    return [item.name.text for item in items] == [FORMS[Kind.F64].august]


def _holds_floats(value: Any) -> bool:
    return type(value) is list and all(map(is_number, value)) and any(isinstance(item, float) for item in value)
