"""Checks reads, loans, moves and stores of owned and borrowed values."""

from aug_lsp.semantics.flow.results import History, Hold, HoldFault, HoldProblem, Local, Task, Value
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes


def value_of(local: Local) -> Value:
    return Value(local.type, local.hold, local, local.field, local.read_only, local.tasks)


def read(walk: Walk, local: Local, node: nodes.Node) -> Value:
    value = value_of(local)
    if local.hold is Hold.OWNED:
        walk.uses.append((local, node))
        if local in walk.history:
            _blame(walk, "moved", node, value, walk.history[local])
        elif walk.handlers:
            _check_in_catch(walk, local, node)
    if walk.tasks and local.type.is_resource:
        _check_loans(walk, local, node, changing=False)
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
    elif value.hold is Hold.FIELD and value.type.is_resource:
        walk.consumed_fields.append((HoldFault("field-consumed", node, value, None, callee), value.holder))


def move(walk: Walk, local: Local, node: nodes.Node) -> None:
    if local in walk.history:
        _blame(walk, "moved", node, value_of(local), walk.history[local])
        return
    if local in walk.borrows:
        walk.fault("moved-in-borrow", node, value_of(local), walk.borrows[local].name)
    elif walk.tasks:
        _check_loans(walk, local, node, changing=True)
    walk.history = {**walk.history, local: node}


def lend(walk: Walk, value: Value, node: nodes.Node, callee: Signature | None = None) -> None:
    """Check a mutable loan: to a `borrow` parameter of `callee`, else to a `borrow` block."""
    if value.read_only and value.local not in walk.borrows:
        walk.fault("read-only", node, value, callee=callee)
    elif value.holder is not None and isinstance(node, nodes.Member):
        # A field can be changed only through a holder that can.
        lend(walk, value_of(value.holder), node.receiver, callee)
    elif walk.tasks and value.local is not None and value.type.is_resource:
        _check_loans(walk, value.local, node, changing=True)


def keep(walk: Walk, problem: HoldProblem, value: Value, node: nodes.Node) -> None:
    """Report an owned value that is stored where nothing can own it."""
    if value.hold is Hold.OWNED or (value.hold in (Hold.RESULT, Hold.FIELD) and value.type.is_resource):
        walk.fault(problem, node, value)


def check_next_turn(walk: Walk, loop: nodes.Node, before: History, turn: History, first_use: int) -> None:
    """Report uses in a loop of a local that the previous iteration moved, or left borrowed by a task.

    A move is never undone, so one walk of the body is enough to find them.
    """
    if len(turn) == len(before):
        return
    begun = (task for task in walk.tasks if task in turn and task not in before)
    borrowers = {local: task for task in begun for local, changing in task.loans.items() if changing}
    for local, node in walk.uses[first_use:]:
        if local in before or local.node.start > loop.start:
            continue
        if local in turn:
            _blame(walk, "moved-last-turn", node, value_of(local), turn[local])
        elif local in borrowers and local.type.is_resource:
            _blame(walk, "lent-last-turn", node, value_of(local), borrowers[local].node)


def check_block_end(walk: Walk, ended: list[Local]) -> None:
    for local in ended:
        task = _borrower(walk, local, changing=True) if local.is_owned and local not in walk.history else None
        if task is not None:
            _blame(walk, "outlived-by-task", local.node, value_of(local), task.node)


def replace_field(walk: Walk, value: Value) -> None:
    """Record that a consumed field has been assigned again."""
    walk.consumed_fields = [item for item in walk.consumed_fields if item[0].value.field != value.field]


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


def _check_loans(walk: Walk, local: Local, node: nodes.Node, changing: bool) -> None:
    task = _borrower(walk, local, changing)
    if task is not None:
        _blame(walk, "lent-to-task", node, value_of(local), task.node)


def _borrower(walk: Walk, local: Local, changing: bool) -> Task | None:
    """A running task whose loan of the local conflicts with this use."""
    holding = (task for task in walk.tasks if local in task.loans and task in walk.history)
    return next((task for task in holding if changing or task.loans[local]), None)


def _blame(walk: Walk, problem: HoldProblem, node: nodes.Node, value: Value, cause: nodes.Node) -> None:
    if cause not in walk.blamed:
        walk.blamed.add(cause)
        walk.fault(problem, node, value, cause)
