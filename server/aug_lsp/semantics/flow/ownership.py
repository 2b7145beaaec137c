"""Checks the moves of owned values, and where they are kept."""

from aug_lsp.semantics.flow.results import History, Hold, HoldFault, HoldProblem, Local, Value
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes


def value_of(local: Local) -> Value:
    return Value(local.type, local.hold, local, local.field)


def read(walk: Walk, local: Local, node: nodes.Node) -> Value:
    value = Value(local.type, local.hold, local, local.field)
    if local.hold is Hold.OWNED:
        walk.uses.append((local, node))
        if local in walk.history:
            _blame(walk, "moved", node, value, walk.history[local])
        elif walk.handlers:
            _check_in_catch(walk, local, node)
    elif local in walk.history and isinstance(node, nodes.Name):
        _blame(walk, "moved", node, value, walk.history[local])
    if walk.closure is not None and local.type.is_resource and local.node.start < walk.closure.start:
        _blame(walk, "in-closure", node, value, walk.closure)
    return value


def take(walk: Walk, value: Value, node: nodes.Node, callee: Signature | None = None) -> None:
    """Check giving a value to a new owner: an `own` parameter of `callee`, else a local, a field or the caller."""
    if value.hold is Hold.OWNED and value.local is not None:
        move(walk, value.local, node)
    elif value.hold is Hold.UNOWNED:
        walk.fault("not-owned", node, value, callee=callee)
    elif value.hold is Hold.FIELD and callee is None:
        walk.fault("field-taken", node, value)
    elif value.hold is Hold.FIELD:
        if value.type.is_resource:
            walk.consumed_fields.append((HoldFault("field-consumed", node, value, None, callee), value.holder))
        # The compiler follows the move of a field only under its bare name.
        if value.local is not None and isinstance(node, nodes.Name):
            move(walk, value.local, node)


def move(walk: Walk, local: Local, node: nodes.Node) -> None:
    if local in walk.history:
        _blame(walk, "moved", node, value_of(local), walk.history[local])
        return
    walk.body.moves.add(node)
    walk.history = {**walk.history, local: node}


def keep(walk: Walk, problem: HoldProblem, value: Value, node: nodes.Node) -> None:
    """Report an owned value that is stored where nothing can own it."""
    if value.has_owner:
        walk.fault(problem, node, value)


def check_next_turn(walk: Walk, loop: nodes.Node, before: History, turn: History, first_use: int) -> None:
    """Report uses in a loop of a local that the previous iteration moved.

    A move is never undone, so one walk of the body is enough to find them.
    """
    if turn is before:
        return
    for local, node in walk.uses[first_use:]:
        if local in before or local.node.start > loop.start:
            continue
        if local in turn:
            _blame(walk, "moved-last-turn", node, value_of(local), turn[local])


def replace_field(walk: Walk, value: Value) -> None:
    """Record that a consumed field has been assigned again."""
    walk.consumed_fields = [item for item in walk.consumed_fields if item[0].value.field != value.field]
    if value.local in walk.history:
        walk.history = {local: node for local, node in walk.history.items() if local is not value.local}


def check_consumed_fields(walk: Walk) -> None:
    """Report consumed fields that were not assigned again, unless their object is never used afterwards."""
    if walk.body.signature is not None and walk.body.signature.name == "drop":
        return
    last_use = {local: node.start for local, node in walk.uses}
    for fault, holder in walk.consumed_fields:
        if holder is None or not holder.is_owned or last_use[holder] > fault.node.start:
            walk.body.faults.append(fault)


def _check_in_catch(walk: Walk, local: Local, node: nodes.Node) -> None:
    for handler in walk.handlers:
        if local in handler.warned:
            continue
        handler.warned.add(local)
        after_move = tuple(site for site in handler.raises if site.history and local in site.history)
        if after_move:
            walk.body.faults.append(HoldFault("used-in-catch", node, value_of(local), only_if=after_move))


def _blame(walk: Walk, problem: HoldProblem, node: nodes.Node, value: Value, cause: nodes.Node) -> None:
    if cause not in walk.blamed:
        walk.blamed.add(cause)
        walk.fault(problem, node, value, cause)
