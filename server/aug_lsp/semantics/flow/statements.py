"""Walks statements. Each is visited once, even in a loop; its handler returns False if it does not fall through."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.semantics.flow import assignments, ownership, patterns, tasks
from aug_lsp.semantics.flow.expressions import evaluate
from aug_lsp.semantics.flow.results import History, Hold, Local, Task
from aug_lsp.semantics.flow.walk import Handler, Loop, Walk, joined
from aug_lsp.semantics.types.types import BUILTIN, UNTYPED
from aug_lsp.syntax import nodes


def run(walk: Walk, statements: Iterable[nodes.Statement]) -> bool:
    """Walk statements in the current scope. False if their end cannot be reached."""
    was_reachable, history_at_exit = walk.is_reachable, None
    for statement in statements:
        checkpoint()
        if _HANDLERS[type(statement)](walk, statement) is False and history_at_exit is None:
            walk.is_reachable, history_at_exit = False, walk.history
    walk.is_reachable = was_reachable
    if history_at_exit is not None:
        # Unreachable statements are checked, but their moves do not count for the code after the block.
        walk.history = history_at_exit
    return history_at_exit is None


def block(walk: Walk, node: nodes.Block) -> bool:
    """Walk a block, and check that no task still holds a local that ends with it."""
    unsafe = walk.unsafe
    goes_on = run(walk, node.statements)
    if walk.tasks and goes_on:
        ownership.check_block_end(walk, walk.locals_of(reversed(walk.scopes.declared_in.get(node, []))))
    walk.unsafe = unsafe
    return goes_on


class _Side(Struct):
    """The state at the end of a conditional block."""

    history: History
    tasks: list[Task]
    goes_on: bool


def _side(walk: Walk, node: nodes.Block, can_run: bool = True) -> _Side:
    """Walk a block that may not run, and put the history back as it was."""
    before, was_reachable = walk.history, walk.is_reachable
    walk.conditions += 1
    walk.is_reachable &= can_run
    goes_on = block(walk, node)
    side = _Side(walk.history, list(walk.tasks), goes_on)
    walk.conditions -= 1
    walk.history, walk.is_reachable = before, was_reachable
    return side


def _alternative(walk: Walk, node: nodes.Block, can_run: bool = True) -> _Side:
    """Walk one branch of an `if` or a `match`, then restore the running tasks for the next branch."""
    before = list(walk.tasks)
    side = _side(walk, node, can_run)
    tasks.resume(walk, before)
    return side


def _merge(walk: Walk, sides: list[_Side]) -> None:
    """Join the branches' states. A task still runs unless every branch that falls through has waited for it."""
    ends = [side.history for side in sides if side.goes_on]
    before = set(walk.tasks)
    running = (task for side in sides for task in side.tasks if side.goes_on or not ends or task not in before)
    tasks.resume(walk, list(dict.fromkeys(running)))
    if ends:
        walk.history = joined(*ends)


def _literal(condition: nodes.Expression) -> bool | None:
    return condition.value if isinstance(condition, nodes.Constant) and isinstance(condition.value, bool) else None


def _if(walk: Walk, node: nodes.If) -> bool:
    sides, is_decided = [], False
    for branch in node.branches:
        evaluate(walk, branch.condition)
        literal = _literal(branch.condition)
        sides.append(_alternative(walk, branch.body, can_run=not is_decided and literal is not False))
        is_decided |= literal is True
        walk.conditions += 1
    walk.conditions -= len(node.branches)
    if node.otherwise is None:
        sides.append(_Side(walk.history, list(walk.tasks), goes_on=True))
    else:
        sides.append(_alternative(walk, node.otherwise, can_run=not is_decided))

    # To the compiler, `else if` is an `if` inside an `else`. If that one does not fall through, no side of it counts.
    goes_on, counted = sides[-1].goes_on, len(sides)
    for index in reversed(range(len(node.branches))):
        if not goes_on:
            counted = index + 1
        literal, then = _literal(node.branches[index].condition), sides[index].goes_on
        goes_on = (then and literal is not False) or (goes_on and literal is not True)
    for side in sides[counted:]:
        side.goes_on = False
    _merge(walk, sides)
    return goes_on


def _match(walk: Walk, node: nodes.Match) -> bool:
    evaluate(walk, node.subject)
    for arm in node.arms:
        patterns.bind_arm(walk, arm.when)
    sides = [_alternative(walk, arm.body) for arm in node.arms]
    _merge(walk, sides)
    return any(side.goes_on for side in sides)


def _while(walk: Walk, node: nodes.While) -> bool:
    before, first_use = walk.history, len(walk.uses)
    evaluate(walk, node.condition)
    loop = _loop(walk, node, before, first_use)
    return loop.can_break or _literal(node.condition) is not True


def _for(walk: Walk, node: nodes.For) -> None:
    evaluate(walk, node.source)
    patterns.bind(walk, node.pattern)
    _loop(walk, node, walk.history, len(walk.uses))


def _loop(walk: Walk, node: nodes.While | nodes.For, before: History, first_use: int) -> Loop:
    outer, was_reachable, loop = walk.loop, walk.is_reachable, Loop()
    walk.loop, walk.is_reachable = loop, True
    body = _side(walk, node.body)
    walk.loop, walk.is_reachable = outer, was_reachable
    if body.goes_on:
        loop.turns.append(body.history)
    turn = joined(before, *loop.turns)
    ownership.check_next_turn(walk, node, before, turn, first_use)
    # As in the compiler, the end of the body counts afterwards even if it is a `return`.
    walk.history = joined(walk.history, turn, body.history, *loop.exits)
    return loop


def _break(walk: Walk, node: nodes.Break) -> bool:
    if walk.loop is not None:
        walk.loop.exits.append(walk.history)
        walk.loop.can_break |= walk.is_reachable
    return False


def _continue(walk: Walk, node: nodes.Continue) -> bool:
    if walk.loop is not None:
        walk.loop.turns.append(walk.history)
    return False


def _try(walk: Walk, node: nodes.Try) -> bool:
    """As in the compiler, a `catch` starts from before the `try`, and later code sees the moves of every part."""
    before, outer, first_raise = walk.history, walk.caught, len(walk.body.raises)
    clauses = tuple(walk.written(catch.type) for catch in node.catches)
    walk.caught = clauses + outer
    walk.conditions += bool(clauses)
    goes_on = block(walk, node.body)
    walk.caught = outer
    ends, handlers = [walk.history], walk.handlers
    after_moves = [site for site in walk.body.raises[first_raise:] if site.history is not before]
    for index, catch in enumerate(node.catches):
        later = len(outer) + len(clauses) - index - 1
        sites = [structs.replace(site, caught=site.caught[: len(site.caught) - later]) for site in after_moves]
        walk.history, walk.handlers = before, (*handlers, Handler(sites))
        patterns.bind(walk, catch.name)
        goes_on |= block(walk, catch.body)
        ends.append(walk.history)
    walk.conditions -= bool(clauses)
    walk.history, walk.handlers = joined(*ends), handlers
    return (node.always is None or block(walk, node.always)) and goes_on


def _scope(walk: Walk, node: nodes.Scope) -> bool:
    """Walk a `scope`. Its tasks are joined before its locals end, so they may hold those locals."""
    goes_on = run(walk, node.body.statements)
    tasks.join(walk, [task for task in walk.tasks if task.node.start > node.start], node)
    return goes_on


def _unsafe(walk: Walk, node: nodes.Unsafe) -> bool:
    outer, walk.unsafe = walk.unsafe, True
    goes_on = block(walk, node.body)
    walk.unsafe = outer
    return goes_on


def _borrow(walk: Walk, node: nodes.Borrow) -> bool:
    value, outer = evaluate(walk, node.name), walk.borrows
    if value.type.is_resource and value.local in outer:
        walk.fault("borrowed-twice", node.name, value, outer[value.local].name)
    elif value.type.is_resource:
        ownership.lend(walk, value, node.name)
    if value.local is not None:
        walk.borrows = {**outer, value.local: node}
    goes_on = block(walk, node.body)
    walk.borrows = outer
    return goes_on


def _lock(walk: Walk, node: nodes.Lock) -> bool:
    evaluate(walk, node.shared)
    walk.declare(Local(node.name.text, node.name, walk.type_of(node.name)))
    walk.needs_no_lock(node.shared, "lock")
    outer, walk.lock = walk.lock, node
    goes_on = block(walk, node.body)
    walk.lock = outer
    return goes_on


def _return(walk: Walk, node: nodes.Return) -> bool:
    assignments.give_back(walk, node)
    # From here on, a call of the function may already be over.
    walk.conditions += 1
    return False


def _throw(walk: Walk, node: nodes.Throw) -> bool:
    value = evaluate(walk, node.value)
    if value.local is not None and value.local.is_owned:
        ownership.move(walk, value.local, node.value)
    is_error = value.type.is_known and node.value not in walk.typed.misfits
    walk.may_raise(node, value.type.with_optional(False) if is_error else UNTYPED)
    return False


def _evaluate(walk: Walk, node: nodes.Evaluate) -> bool:
    evaluate(walk, node.value)
    callee = node.value.callee if isinstance(node.value, nodes.Call) else None
    return not (isinstance(callee, nodes.Name) and callee.text == "exit")


def _yield(walk: Walk, node: nodes.Yield) -> None:
    evaluate(walk, node.value)
    walk.may_raise(node, BUILTIN["HttpError"])


def _serve(walk: Walk, node: nodes.Serve) -> None:
    evaluate(walk, node.port)


def _broken(walk: Walk, node: nodes.Broken) -> bool:
    """Forget what an unparsed statement could have changed: it may move, wait, jump or open an `unsafe` block."""
    walk.body.damaged = walk.body.opaque = walk.unsafe = True
    walk.conditions += 1
    walk.history, walk.tasks, walk.consumed_fields = {}, [], []
    for local in walk.locals_of(walk.scopes.mentioned_in[node]):
        local.hold, local.read_only = Hold.UNKNOWN, False
    return False


_HANDLERS: dict[type[nodes.Node], Callable[[Walk, Any], bool | None]] = {
    nodes.Evaluate: _evaluate,
    nodes.Declare: assignments.declare,
    nodes.Assign: assignments.assign,
    nodes.Destructure: assignments.destructure,
    nodes.WaitInto: assignments.wait_into,
    nodes.Resolve: assignments.resolve,
    nodes.Freeze: assignments.freeze,
    nodes.Return: _return,
    nodes.Throw: _throw,
    nodes.Yield: _yield,
    nodes.Break: _break,
    nodes.Continue: _continue,
    nodes.If: _if,
    nodes.Match: _match,
    nodes.While: _while,
    nodes.For: _for,
    nodes.Try: _try,
    nodes.Scope: _scope,
    nodes.Unsafe: _unsafe,
    nodes.Borrow: _borrow,
    nodes.Lock: _lock,
    nodes.Serve: _serve,
    nodes.Broken: _broken,
    nodes.Pass: lambda walk, node: None,
}
