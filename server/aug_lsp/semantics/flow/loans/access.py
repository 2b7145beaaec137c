"""Checks one read, change, move or store of a value against the loans and tasks that hold it."""

from msgspec import structs

from aug_lsp.semantics.flow.loans.objects import Refs, bits
from aug_lsp.semantics.flow.loans.state import SELF, Place, State, Task, Use, Val, Variable
from aug_lsp.semantics.flow.paths import root_of, source_of
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes


def read(state: State, name: nodes.Name, variable: Variable, place: Place) -> None:
    if not place.refs.objects & state.live_tasks:
        check_tasks(state, name, place.refs.reach, is_change=False)
    for borrower, loan in state.loans.items():
        if loan.objects & place.refs.reach and borrower not in (variable, place.grant):
            state.fault("read-in-loan", name, loan.name, cause=(variable, borrower))


def move(state: State, name: nodes.Name, variable: Variable, place: Place) -> None:
    for borrower, loan in state.loans.items():
        if loan.objects & place.refs.changeable:
            state.fault("moved-from-self" if borrower == SELF else "moved-in-borrow", name, loan.name)
    check_tasks(state, name, place.refs.reach, is_change=True)
    state.put(variable, structs.replace(place, moved_in=state.statement))


def check_tasks(state: State, node: nodes.Node, objects: int, is_change: bool) -> None:
    if state.loop is not None and objects:
        state.uses.append(Use(node, objects, is_change))
    if state.facts.holding and (task := holder(state, state.facts.holding, objects, is_change)):
        state.fault("lent-to-task", node, task.node, cause=task.node)


def holder(state: State, tasks: int, objects: int, is_change: bool) -> Task | None:
    """One of the tasks whose hold forbids this access."""
    if not objects & (state.ever_held if is_change else state.ever_held_exclusively):
        return None
    holding = (state.tasks[number] for number in bits(tasks))
    return next((task for task in holding if task.held & objects and (is_change or task.is_exclusive)), None)


def change(state: State, node: nodes.Node, value: Val, callee: Signature, is_declared: bool = True) -> None:
    """Checks that a callee may change a value. A `borrow` parameter that `changes` omits is not `is_declared`."""
    if value.read_only is not None:
        state.fault("read-only", _read_only_part(node, value.read_only), value.read_only, callee)
    name = root_of(node) if is_declared else source_of(node)
    variable = state.variable(name)
    place = state.place(variable)
    if name is None:
        if not value.is_new:
            state.fault("unnamed", node, callee=callee)
    elif not (place.access or state.grant_of(variable) or state.body.damaged):
        # A change of `self` is either inferred, which lends it, or reported as an effect.
        is_effect = place.input == "self" and not state.is_constructor and (is_declared or _may_change_self(state))
        if not is_effect:
            require_borrow(state, name, place, callee)
    check_tasks(state, node, value.refs.reach, is_change=True)


def _read_only_part(node: nodes.Node, reason: nodes.Node) -> nodes.Node:
    """In `a.b`, a `mutable` field is read-only only because `a` is, so the finding belongs there."""
    while isinstance(node, nodes.Member) and node is not reason:
        node = node.receiver
    return node


def require_borrow(state: State, name: nodes.Name, place: Place, callee: Signature | None = None) -> None:
    """Reports a change outside `borrow`, or the reason why that block would not help."""
    if (reason := why_unlendable(state, name, place)) is not None:
        state.fault("read-only", name, reason, callee)
    else:
        state.fault("needs-borrow", name, callee=callee)


def why_unlendable(state: State, name: nodes.Name, place: Place) -> nodes.Node | None:
    frozen = state.facts.frozen
    is_frozen = place.refs.objects & frozen or place.refs.reach & frozen & ~place.frozen_before
    return place.read_only or place.unlendable or (name if is_frozen else None)


def _may_change_self(state: State) -> bool:
    signature = state.body.signature
    return signature is None or not state.effects_of(signature).complete


def escape(state: State, node: nodes.Node, refs: Refs, leaves_scope: bool = True) -> None:
    """Checks a value that is stored or returned. A literal or a new object stays in its scope, as its own value."""
    for loan in state.loans.values():
        if loan.objects & refs.reach:
            state.fault("loan-escapes", node, loan.name)
    if leaves_scope:
        leave_regions(state, node, refs)


def leave_regions(state: State, node: nodes.Node, refs: Refs, declared_at: int = -1) -> None:
    for region in state.regions:
        if region.refs.objects & refs.reach and declared_at < region.node.start:
            state.has_lost_tasks = True
            state.fault("task-escapes" if isinstance(region.node, nodes.Scope) else "loan-escapes", node, region.node)


def freeze(state: State, node: nodes.Node, refs: Refs) -> None:
    for loan in state.loans.values():
        if loan.objects & refs.reach:
            state.fault("frozen-in-loan", node, loan.name)
    state.facts = state.facts.with_frozen(refs.reach)
