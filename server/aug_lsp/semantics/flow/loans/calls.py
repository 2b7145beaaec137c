"""Checks what a call does to its arguments and its receiver, and works out which objects its result may be."""

from collections.abc import Sequence

from msgspec import Struct

from aug_lsp.semantics.flow.freshness import gives_fresh, gives_unattached_resource, is_constructor, is_reference
from aug_lsp.semantics.flow.loans import access
from aug_lsp.semantics.flow.loans.objects import NOTHING, Refs, union
from aug_lsp.semantics.flow.loans.state import SCALAR, UNKNOWN, State, Val
from aug_lsp.semantics.types.model import Call
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import COLLECTIONS, Type
from aug_lsp.syntax import nodes


class Input(Struct, frozen=True):
    """An argument, or the receiver, which has no parameter."""

    node: nodes.Expression
    value: Val
    parameter: Parameter | None
    is_changed: bool

    @property
    def is_exclusive(self) -> bool:
        return self.parameter.ownership in ("own", "borrow") if self.parameter else self.is_changed


def check(state: State, callee: Signature, inputs: Sequence[Input]) -> None:
    if not callee.checked:
        return
    if callee.key is not None:
        _check_distinct(state, callee, inputs)
    for item in inputs:
        if item.is_changed:
            access.change(state, item.node, item.value, callee)
        elif item.parameter is not None and item.parameter.ownership == "borrow":
            access.change(state, item.node, item.value, callee, is_declared=False)
    for item in inputs:
        if item.parameter is None:
            continue
        if callee.mutates:
            access.escape(state, item.node, item.value.refs)
        elif is_constructor(callee):
            access.escape(state, item.node, item.value.refs, leaves_scope=False)
        elif _takes_data(callee, item.parameter) and not _is_frozen(state, item):
            state.fault("unfrozen", item.node, callee=callee)


def _check_distinct(state: State, callee: Signature, inputs: Sequence[Input]) -> None:
    reached = changed = 0
    for index, item in enumerate(inputs):
        objects = _touched(item)
        if objects & (reached if item.is_exclusive else changed):
            others = (other for other in inputs[:index] if item.is_exclusive or other.is_exclusive)
            state.fault("aliased", item.node, next(other.node for other in others if _touched(other) & objects), callee)
        reached |= objects
        changed |= objects if item.is_exclusive else 0


def _touched(item: Input) -> int:
    return item.value.refs.changeable if item.is_exclusive else item.value.refs.reach


def _takes_data(callee: Signature, parameter: Parameter) -> bool:
    """True for `Json(value=…)`, and for a parameter whose type is a variable with the bound `Data`."""
    if callee.key is None:
        return callee.name == "Json"
    bounds = parameter.type.bounds if parameter.type.name in callee.variables else None
    return any(bound.builtin == "Data" for bound in bounds or ())


def _is_frozen(state: State, item: Input) -> bool:
    refs = item.value.refs
    return state.typed.can_be_frozen(item.node) or refs.is_vague or bool(refs.reach & state.facts.frozen)


def result(state: State, node: nodes.Call, call: Call, inputs: Sequence[Input]) -> Val:
    callee, type_ = call.callee, state.type_of(node)
    if not is_reference(type_):
        return SCALAR if type_.is_known else UNKNOWN
    if is_constructor(callee):
        return Val(_construct(state, callee, type_, inputs), is_new=True)
    given = union(item.value.refs for item in inputs)
    if callee.key is None and isinstance(node.callee, nodes.Member):
        receiver = inputs[0]
        if callee.name in ("get", "at") and state.type_of(receiver.node).builtin in COLLECTIONS:
            return item_of(state, node, receiver.node, receiver.value, inputs[-1].node)
        return Val(given, node)
    snapshot, path = state.file.lookup.snapshot, state.file.path
    is_new = True if callee.owned else None if callee.owned is None else gives_fresh(snapshot, path, callee)
    if is_new is None:
        return UNKNOWN
    if not is_new:
        return Val(given, None if callee.name == "arguments" or type_.name == callee.name != "Json" else node)
    has_only_scalars = type_.builtin in COLLECTIONS and not any(map(is_reference, type_.arguments))
    if given.reach and (has_only_scalars or gives_unattached_resource(snapshot, path, callee) is not False):
        given = NOTHING
    return Val(state.heap.new({"": given}, [given]), node if type_.frozen else None, is_new=True)


def item_of(state: State, node: nodes.Node, collection: nodes.Node, whole: Val, index: nodes.Node) -> Val:
    is_position = state.type_of(collection).builtin == "Tuple" and isinstance(index, nodes.Constant)
    name = str(index.value) if is_position and isinstance(index, nodes.Constant) else None
    return Val(state.heap.part(whole.refs, name), node)


def _construct(state: State, callee: Signature, type_: Type, inputs: Sequence[Input]) -> Refs:
    given = {item.parameter.label: item for item in inputs if item.parameter}
    parts, changeable = {}, []
    for parameter, field in zip(callee.parameters, state.file.lookup.shape_of(type_).fields, strict=False):
        item = given.get(parameter.label)
        parts[field.name] = item.value.refs if item else NOTHING
        if field.mutable or field.owned:
            changeable.append(parts[field.name])
        if item and field.mutable and item.value.read_only is not None:
            state.fault("read-only-stored", item.node, item.value.read_only)
    return state.heap.new(parts, changeable)
