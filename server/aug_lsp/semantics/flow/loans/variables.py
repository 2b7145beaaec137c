"""Declares and assigns variables and fields."""

from msgspec import structs

from aug_lsp.semantics.flow.freshness import is_reference
from aug_lsp.semantics.flow.loans import access
from aug_lsp.semantics.flow.loans.objects import NOTHING, Refs
from aug_lsp.semantics.flow.loans.state import SELF, Place, State, Val
from aug_lsp.semantics.flow.paths import root_of, source_of
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.signatures import Field
from aug_lsp.syntax import nodes


def set_local(state: State, name: nodes.Name, value: Val, node: nodes.Node | None) -> None:
    """Declares or assigns a local. `node` is the expression that gave the value."""
    variable = state.variable(name)
    if variable is None or isinstance(variable, str):
        return
    place = _place_for(state, name, value, node)
    if state.file.scopes.declares(name):
        if name in state.body.doubtful:
            place = Place(place.refs, "unknown")
        elif name in state.body.owned:
            place = structs.replace(place, access="own")
            state.owned |= place.refs.reach
    else:
        old = state.place(variable)
        for loan in state.loans.values():
            if loan.objects & old.refs.changeable:
                state.fault("assigned-in-loan", name, loan.name)
            elif loan.objects & value.refs.reach and variable.name.start < loan.start:
                state.fault("loan-escapes", node or name, loan.name)
        access.leave_regions(state, node or name, value.refs, variable.name.start)
        place = structs.replace(place, access=old.access)
        if state.loop is not None and place.refs.objects:
            state.loop.reassigned.add(variable)
    state.put(variable, place)


def _place_for(state: State, name: nodes.Name, value: Val, node: nodes.Node | None) -> Place:
    start = source_of(node) if node else None
    variable = state.variable(start)
    source = state.place(variable)
    unlendable = start if start and access.why_unlendable(state, start, source) else None
    refs = value.refs if is_reference(state.type_of(name)) or value.refs.is_vague else NOTHING
    return Place(refs, None, value.read_only, unlendable, state.grant_of(variable), source.input, state.facts.frozen)


def bind(state: State, pattern: nodes.Pattern | None, refs: Refs, node: nodes.Node | None) -> None:
    """Declares the names of a pattern, which are read-only."""
    match pattern:
        case nodes.Name():
            set_local(state, pattern, Val(refs, pattern), node)
        case nodes.TuplePattern():
            for index, item in enumerate(pattern.items):
                bind(state, item, state.heap.part(refs, str(index)), node)
        case nodes.RecordPattern():
            for field in pattern.fields:
                bind(state, field.pattern or field.name, state.heap.part(refs, field.name.text), node)


def set_own_field(state: State, node: nodes.Assign, name: nodes.Name, value: Val) -> None:
    """Assigns a field of `self` by its bare name."""
    old, field = state.place(name.text), state.typed.fields.get(name)
    if field is not None and not state.is_constructor:
        _store(state, node, field, value)
    access.check_tasks(state, node.target, state.place(SELF).refs.reach | old.refs.reach, is_change=True)
    state.put(name.text, structs.replace(old, refs=value.refs, moved_in=None))


def set_member(state: State, node: nodes.Assign, target: nodes.Member, receiver: Val, value: Val) -> None:
    field, root, owner = state.typed.fields.get(target), root_of(target), state.typed.owner
    if field is None or (state.is_constructor and owner is not None and owner.form is Form.RECORD):
        return
    variable = state.variable(root)
    place, is_initializing = state.place(variable), state.is_constructor and variable == SELF
    if not is_initializing and not field.mutable:
        state.fault("field-fixed", target)
    elif not is_initializing and receiver.read_only is not None:
        state.fault("read-only", target.receiver, receiver.read_only)
    if root is not None and not (place.access or variable in state.loans or variable == SELF or state.body.damaged):
        access.require_borrow(state, root, place)
    access.check_tasks(state, target.receiver, receiver.refs.reach, is_change=True)
    _store(state, node, field, value, is_initializing)


def _store(state: State, node: nodes.Assign, field: Field, value: Val, is_initializing: bool = False) -> None:
    if not field.mutable and not is_initializing:
        state.fault("field-fixed", node.target)
    elif field.mutable and value.read_only is not None:
        state.fault("read-only-stored", node.value, value.read_only)
    access.escape(state, node.value, value.refs)
