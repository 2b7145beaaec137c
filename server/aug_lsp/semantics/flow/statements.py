"""Walks statements. Each is visited once, even in a loop; its handler returns False if it does not fall through."""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.semantics.flow import assignments, ownership, patterns
from aug_lsp.semantics.flow.expressions import evaluate
from aug_lsp.semantics.flow.results import History, Hold, Local
from aug_lsp.semantics.flow.walk import Handler, Loop, Walk, joined
from aug_lsp.semantics.types.branches import literal_truth, sides_that_count
from aug_lsp.semantics.types.types import BUILTIN, UNTYPED
from aug_lsp.syntax import nodes


def run(walk: Walk, statements: Iterable[nodes.Statement]) -> bool:
    """Walk statements in the current scope. False if their end cannot be reached."""
    was_reachable, history_at_exit, frozen_outside = walk.is_reachable, None, len(walk.frozen)
    for statement in statements:
        checkpoint()
        if _HANDLERS[type(statement)](walk, statement) is False and history_at_exit is None:
            walk.is_reachable, history_at_exit = False, walk.history
    walk.is_reachable = was_reachable
    # The compiler treats a frozen local as unowned only to the end of the block, so it may be moved afterwards.
    while len(walk.frozen) > frozen_outside:
        walk.frozen.pop().hold = Hold.UNKNOWN
    if history_at_exit is not None:
        # Unreachable statements are checked, but their moves do not count for the code after the block.
        walk.history = history_at_exit
    return history_at_exit is None


def block(walk: Walk, node: nodes.Block) -> bool:
    unsafe = walk.unsafe
    goes_on = run(walk, node.statements)
    walk.unsafe = unsafe
    return goes_on


class _Side(Struct):
    """The state at the end of a conditional block."""

    history: History
    goes_on: bool


def _side(walk: Walk, node: nodes.Block, can_run: bool = True) -> _Side:
    """Walk a block that may not run, and put the history back as it was."""
    before, was_reachable = walk.history, walk.is_reachable
    walk.conditions += 1
    walk.is_reachable &= can_run
    goes_on = block(walk, node)
    side = _Side(walk.history, goes_on)
    walk.conditions -= 1
    walk.history, walk.is_reachable = before, was_reachable
    return side


def _merge(walk: Walk, sides: Iterable[_Side]) -> None:
    ends = [side.history for side in sides if side.goes_on]
    if ends:
        walk.history = joined(*ends)


def _if(walk: Walk, node: nodes.If) -> bool:
    sides, is_decided = [], False
    for branch in node.branches:
        evaluate(walk, branch.condition)
        literal = literal_truth(branch.condition)
        sides.append(_side(walk, branch.body, can_run=not is_decided and literal is not False))
        is_decided |= literal is True
        walk.conditions += 1
    walk.conditions -= len(node.branches)
    if node.otherwise is None:
        sides.append(_Side(walk.history, goes_on=True))
    else:
        sides.append(_side(walk, node.otherwise, can_run=not is_decided))

    counts, goes_on = sides_that_count(node, [side.goes_on for side in sides])
    _merge(walk, compress(sides, counts))
    return goes_on


def _match(walk: Walk, node: nodes.Match) -> bool:
    evaluate(walk, node.subject)
    for arm in node.arms:
        patterns.bind_arm(walk, arm.when)
    sides = [_side(walk, arm.body) for arm in node.arms]
    _merge(walk, sides)
    return any(side.goes_on for side in sides)


def _while(walk: Walk, node: nodes.While) -> bool:
    before, first_use = walk.history, len(walk.uses)
    evaluate(walk, node.condition)
    loop = _loop(walk, node, before, first_use)
    return loop.can_break or literal_truth(node.condition) is not True


def _for(walk: Walk, node: nodes.For) -> None:
    evaluate(walk, node.source)
    patterns.bind(walk, node.pattern)
    _loop(walk, node, walk.history, len(walk.uses))


def _loop(walk: Walk, node: nodes.While | nodes.For, before: History, first_use: int) -> Loop:
    outer, was_reachable, loop = walk.loop, walk.is_reachable, Loop()
    walk.loop, walk.is_reachable = loop, True
    body = _side(walk, node.body)
    walk.loop, walk.is_reachable = outer, was_reachable
    # As in the compiler, one `continue` makes the end of the body count for the next iteration, however it ends.
    if body.goes_on or loop.turns:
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
    if walk.loop is not None and walk.is_reachable:
        walk.loop.turns.append(walk.history)
    return False


def _try(walk: Walk, node: nodes.Try) -> bool:
    """As in the compiler, a `catch` starts from before the `try`, and later code sees the moves of every part."""
    before, outer, first_raise = walk.history, walk.caught, len(walk.body.raises)
    first_arrived = len(walk.arrived)
    clauses = tuple(walk.written(catch.type) for catch in node.catches)
    walk.caught = clauses + outer
    walk.conditions += bool(clauses)
    goes_on = block(walk, node.body)
    walk.caught = outer
    ends, handlers = [walk.history], walk.handlers
    sites = walk.body.raised_in[node] = walk.body.raises[first_raise:]
    after_moves = [site for site in (*sites, *walk.arrived[first_arrived:]) if site.history is not before]
    for index, catch in enumerate(node.catches):
        later = len(outer) + len(clauses) - index - 1
        sites = [structs.replace(site, caught=site.caught[: len(site.caught) - later]) for site in after_moves]
        walk.history, walk.handlers = before, (*handlers, Handler(sites))
        patterns.bind(walk, catch.name)
        goes_on |= block(walk, catch.body)
        ends.append(walk.history)
    walk.conditions -= bool(clauses)
    walk.history, walk.handlers = joined(*ends), handlers
    walk.body.may_lend |= node.always is not None
    return (node.always is None or block(walk, node.always)) and goes_on


def _scope(walk: Walk, node: nodes.Scope) -> bool:
    goes_on = run(walk, node.body.statements)
    walk.join_tasks()
    return goes_on


def _unsafe(walk: Walk, node: nodes.Unsafe) -> bool:
    outer, walk.unsafe = walk.unsafe, True
    goes_on = block(walk, node.body)
    walk.unsafe = outer
    return goes_on


def _borrow(walk: Walk, node: nodes.Borrow) -> bool:
    evaluate(walk, node.name)
    walk.body.may_lend = True
    return block(walk, node.body)


def _lock(walk: Walk, node: nodes.Lock) -> bool:
    evaluate(walk, node.shared)
    walk.declare(Local(node.name.text, node.name, walk.type_of(node.name)))
    walk.body.may_lend = True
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
    walk.history, walk.consumed_fields = {}, []
    for local in walk.locals_of(walk.scopes.mentioned_in[node]):
        local.hold = Hold.UNKNOWN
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
