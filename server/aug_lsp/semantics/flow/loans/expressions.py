"""Walks expressions in the order in which they run, and gives the objects that each may be."""

from collections.abc import Callable
from functools import partial
from typing import Any

from aug_lsp.semantics.flow.freshness import is_reference
from aug_lsp.semantics.flow.loans import access, calls, tasks, variables
from aug_lsp.semantics.flow.loans.calls import Input
from aug_lsp.semantics.flow.loans.objects import union
from aug_lsp.semantics.flow.loans.state import SCALAR, SELF, UNKNOWN, Branch, Loop, Place, State, Val, Variable
from aug_lsp.semantics.flow.paths import receiver_of
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import COLLECTIONS, Type, all_of, same_head
from aug_lsp.syntax import nodes


def evaluate(state: State, node: nodes.Expression) -> Val:
    value, type_ = _EVALUATORS[type(node)](state, node), state.type_of(node)
    return value if is_reference(type_) else SCALAR if type_.is_known else UNKNOWN


def _name(state: State, node: nodes.Name) -> Val:
    variable = state.variable(node)
    if variable is None:
        return Val(state.heap.new(), node, is_new=True) if node in state.typed.functions else UNKNOWN
    place, type_ = state.place(variable), state.type_of(node)
    if state.closure is not None:
        _capture(state, node, variable, place)
    # A use after a move has its finding. One beside the move, in the same call, is an alias.
    if not is_reference(type_) or place.moved_in not in (None, state.statement):
        return UNKNOWN
    access.read(state, node, variable, place)
    if node in state.body.moves:
        access.move(state, node, variable, place)
    holds_frozen = place.refs.objects & state.facts.frozen and place.obeys_freeze
    is_frozen = holds_frozen or (type_.frozen and place.access is None)
    return Val(place.refs, place.read_only or (node if is_frozen else None), place.access in ("own", "unknown"))


def _capture(state: State, node: nodes.Name, variable: Variable, place: Place) -> None:
    closure, type_ = state.closure, state.type_of(node)
    if closure is None or variable == SELF or (not isinstance(variable, str) and variable.name.start > closure.start):
        return
    is_frozen = bool(place.refs.objects & state.facts.frozen)
    if type_.is_resource or place.access == "unknown":
        return
    if place.access is not None and not is_frozen:
        state.fault("captures-owned", node, closure, cause=(variable, closure))
    elif not is_frozen and _never_changes(state.file.lookup, type_, _may_be_a_part(state, place)) is False:
        state.fault("captures-mutable", node, closure, cause=(variable, closure))
    elif is_reference(type_):
        access.escape(state, node, place.refs)


def _may_be_a_part(state: State, place: Place) -> bool:
    """Whether a variable may hold a part of another value, and not simply a parameter's or a field's own."""
    origin = state.file.scopes.bindings.get(place.read_only) if isinstance(place.read_only, nodes.Name) else None
    return place.read_only is not None and (origin is None or origin.kind is BindingKind.LOCAL)


def _never_changes(lookup: Lookup, type_: Type, may_be_a_part: bool) -> bool | None:
    is_data = lookup.is_data(type_)
    if not is_data or type_.frozen or type_.form in (Form.RECORD, Form.CHOICE):
        return is_data
    if type_.bounds is not None or type_.builtin == "Data":
        # Every part of a record is frozen, but the model marks only collections so.
        return None if may_be_a_part else any(bound.form is Form.CHOICE for bound in type_.bounds or ())
    if type_.builtin == "Tuple":
        return all_of(_never_changes(lookup, item, may_be_a_part) for item in type_.arguments)
    return type_.builtin not in COLLECTIONS


def _member(state: State, node: nodes.Member) -> Val:
    receiver, field = evaluate(state, node.receiver), state.typed.fields.get(node)
    if field is None or (field.type.is_resource and not field.owned):
        return UNKNOWN
    read_only = receiver.read_only if field.mutable else node
    return Val(state.heap.part(receiver.refs, field.name), read_only, field.owned)


def _call(state: State, node: nodes.Call) -> Val:
    return _invoke(state, node)[0]


def _invoke(state: State, node: nodes.Call) -> tuple[Val, list[Input]]:
    call, target = state.typed.calls.get(node), receiver_of(node)
    receiver = evaluate(state, target) if target else None
    values = {argument: evaluate(state, argument.value) for argument in node.arguments}
    if call is None:
        return UNKNOWN, []
    changed = {"self"} if call.callee.mutates else state.effects_of(call.callee).changed_inputs
    inputs = [Input(target, receiver, None, "self" in changed)] if target and receiver else []
    for argument, parameter in call.passed:
        is_changed = parameter.label in changed and parameter.ownership != "unknown"
        inputs.append(Input(argument.value, values[argument], parameter, is_changed))
    calls.check(state, call.callee, inputs)
    return calls.result(state, node, call, inputs), inputs


def _start(state: State, node: nodes.Start) -> Val:
    if isinstance(node.call, nodes.Call):
        return tasks.start(state, node, *_invoke(state, node.call))
    return tasks.start(state, node, evaluate(state, node.call), [])


def _binary(state: State, node: nodes.Binary) -> Val:
    left = evaluate(state, node.left)
    if node.operator not in ("and", "or", "otherwise"):
        return evaluate(state, node.right)
    before = state.facts
    right = evaluate(state, node.right)
    state.facts |= before
    has_left_type = same_head(state.type_of(node), state.type_of(node.left))
    return Val(left.refs | right.refs, left.read_only if has_left_type else right.read_only)


def _index(state: State, node: nodes.Index) -> Val:
    whole = evaluate(state, node.receiver)
    evaluate(state, node.index)
    return calls.item_of(state, node, node.receiver, whole, node.index)


def _item(state: State, node: nodes.Expression) -> Val:
    value = evaluate(state, node)
    access.escape(state, node, value.refs, leaves_scope=False)
    return value


def _literal(state: State, node: nodes.Node, items: list[nodes.Expression]) -> Val:
    values = [_item(state, item).refs for item in items]
    type_ = state.type_of(node)
    if type_.builtin == "Tuple":
        refs = state.heap.new({str(index): value for index, value in enumerate(values)})
    else:
        refs = state.heap.new({"": union(values)}, values)
    if type_.immutable:
        access.freeze(state, node, refs)
    return Val(refs, node if type_.immutable else None, is_new=True)


def _comprehension(state: State, node: nodes.Comprehension) -> Val:
    items, results = state.heap.part(evaluate(state, node.source).refs), []

    def select() -> None:
        variables.bind(state, node.pattern, items, node.source)
        if node.condition is not None:
            evaluate(state, node.condition)
        results.append(_item(state, node.item).refs)

    first_use = len(state.uses)
    end, _ = repeat(state, select)
    tasks.check_next_turn(state, state.facts, end.facts, first_use)
    state.join([Branch(state.facts), end])
    return Val(state.heap.new({"": results[0]}, results), is_new=True)


def repeat(state: State, run: Callable[[], object]) -> tuple[Branch, Loop]:
    """Walks the body of a loop once, as a branch."""
    outer, loop = (state.loop, state.is_repeating), Loop()
    state.loop, state.is_repeating = loop, True
    end = state.branch(run)
    state.loop, state.is_repeating = outer
    if state.loop is not None:
        state.loop.reassigned |= loop.reassigned
    return end, loop


def _with(state: State, node: nodes.With) -> Val:
    record = evaluate(state, node.record)
    given = {argument: evaluate(state, argument.value).refs for argument in node.replacements}
    call, shape = state.typed.calls.get(node), state.file.lookup.shape_of(state.type_of(node))
    if call is None:
        return UNKNOWN
    replaced = {parameter.label: given[argument] for argument, parameter in call.passed}
    parts = {
        field.name: replaced.get(parameter.label) or state.heap.part(record.refs, field.name)
        for parameter, field in zip(call.callee.parameters, shape.fields, strict=False)
        if is_reference(field.type)
    }
    return Val(state.heap.new(parts), node, is_new=True)


def _closure(state: State, node: nodes.Closure) -> Val:
    def run() -> None:
        for parameter in node.parameters.items:
            variables.bind(state, parameter.name, state.heap.new(), None)
        evaluate(state, node.body)

    outside = state.closure, state.scope, state.live_tasks, len(state.arrivals)
    state.closure, state.scope, state.live_tasks = node, None, 0
    state.branch(run)
    state.closure, state.scope, state.live_tasks, arrivals = outside
    del state.arrivals[arrivals:]
    return Val(state.heap.new({}), node, is_new=True)


def _match(state: State, node: nodes.MatchExpression) -> Val:
    subject, values = evaluate(state, node.subject), []

    def choose(arm: nodes.ValueArm) -> None:
        variables.bind(state, arm.when.name, subject.refs, node.subject)
        values.append(evaluate(state, arm.value))
        if values[-1].refs.objects & state.owned & ~state.facts.frozen:
            state.fault("owned-in-match", arm.value)

    state.join([state.branch(partial(choose, arm)) for arm in node.arms])
    read_only = next((value.read_only for value in values if value.read_only), None)
    return Val(union(value.refs for value in values), read_only)


def _parts(state: State, parts: tuple[str | nodes.Expression, ...]) -> Val:
    for part in parts:
        if not isinstance(part, str):
            evaluate(state, part)
    return UNKNOWN


_EVALUATORS: dict[type[nodes.Node], Callable[[State, Any], Val]] = {
    nodes.Name: _name,
    nodes.Constant: lambda state, node: SCALAR,
    nodes.Member: _member,
    nodes.Call: _call,
    nodes.Start: _start,
    nodes.Wait: lambda state, node: tasks.wait(state, node, [evaluate(state, task) for task in node.tasks]),
    nodes.Binary: _binary,
    nodes.Unary: lambda state, node: UNKNOWN if node.operator == "handle" else evaluate(state, node.operand),
    nodes.Index: _index,
    nodes.Collection: lambda state, node: _literal(state, node, list(node.items)),
    nodes.MapLiteral: lambda state, node: _literal(
        state, node, [part for entry in node.entries for part in (entry.key, entry.value)]
    ),
    nodes.Comprehension: _comprehension,
    nodes.With: _with,
    nodes.Closure: _closure,
    nodes.MatchExpression: _match,
    nodes.Interpolation: lambda state, node: _parts(state, node.parts),
    nodes.Markup: lambda state, node: _parts(state, node.holes),
    nodes.FormInput: lambda state, node: UNKNOWN,
}
