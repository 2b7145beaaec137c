"""The walk of statements. Each is visited once, loops too, and says whether the next one can be reached."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec import structs

from aug_lsp.semantics.flow import assignments, holding, patterns, tasks
from aug_lsp.semantics.flow.expressions import evaluate, narrowed
from aug_lsp.semantics.flow.records import History, Hold, Local
from aug_lsp.semantics.flow.types import BUILTIN, ERROR, UNTYPED
from aug_lsp.semantics.flow.walk import Handler, Loop, Walk, joined
from aug_lsp.syntax import nodes


def run(walk: Walk, statements: Iterable[nodes.Statement]) -> bool:
    """Walk statements in the current scope. False if their end cannot be reached."""
    goes_on = True
    for statement in statements:
        if _HANDLERS[type(statement)](walk, statement) is False:
            goes_on = False
    return goes_on


def block(walk: Walk, node: nodes.Block, bind: Callable[[], object] | None = None) -> bool:
    """`bind` declares the names that the block's header brings in."""
    mark, unsafe = walk.enter(), walk.unsafe
    if bind is not None:
        bind()
    goes_on = run(walk, node.statements)
    ended = walk.leave(mark)
    if walk.tasks and goes_on:
        holding.check_block_end(walk, ended)
    walk.unsafe = unsafe
    return goes_on


def _branch(walk: Walk, node: nodes.Block, ends: list[History], bind: Callable[[], object] | None = None) -> bool:
    """A block that may not run. If its end can be reached, what happened on the way is added to `ends`."""
    before = walk.history
    walk.conditions += 1
    goes_on = block(walk, node, bind)
    if goes_on:
        ends.append(walk.history)
    walk.conditions -= 1
    walk.history = before
    return goes_on


def _if(walk: Walk, node: nodes.If) -> bool:
    ends: list[History] = []
    fork = tasks.Fork(walk)
    for branch in node.branches:
        evaluate(walk, branch.condition)
        fork.end_branch(list(walk.tasks), _branch(walk, branch.body, ends))
        walk.conditions += 1
    walk.conditions -= len(node.branches)
    if node.otherwise is None:
        ends.append(walk.history)
    fork.end_branch(list(walk.tasks), node.otherwise is None or _branch(walk, node.otherwise, ends))
    fork.close(bool(ends))
    if ends:
        walk.history = joined(*ends)
    return bool(ends)


def _match(walk: Walk, node: nodes.Match) -> bool:
    subject = narrowed(evaluate(walk, node.subject))
    ends: list[History] = []
    fork = tasks.Fork(walk)
    for arm in node.arms:
        bind = partial(patterns.bind_arm, walk, arm.when, subject)
        fork.end_branch(list(walk.tasks), _branch(walk, arm.body, ends, bind))
    fork.close(bool(ends))
    walk.history = joined(walk.history, *ends)
    return bool(ends)


def _while(walk: Walk, node: nodes.While) -> None:
    before, first_use = walk.history, len(walk.uses)
    evaluate(walk, node.condition)
    _loop(walk, node, before, first_use)


def _for(walk: Walk, node: nodes.For) -> None:
    item = patterns.item_type(evaluate(walk, node.source).type)
    _loop(walk, node, walk.history, len(walk.uses), lambda: patterns.bind(walk, node.pattern, item))


def _loop(
    walk: Walk, node: nodes.While | nodes.For, before: History, first_use: int, bind: Callable[[], object] | None = None
) -> None:
    outer, loop = walk.loop, Loop()
    walk.loop = loop
    _branch(walk, node.body, loop.turns, bind)
    walk.loop = outer
    turn = joined(before, *loop.turns)
    holding.check_next_turn(walk, node, before, turn, first_use)
    walk.history = joined(walk.history, turn, *loop.exits)


def _jump(walk: Walk, node: nodes.Break | nodes.Continue) -> bool:
    if walk.loop is not None:
        (walk.loop.exits if isinstance(node, nodes.Break) else walk.loop.turns).append(walk.history)
    return False


def _try(walk: Walk, node: nodes.Try) -> bool:
    """As in the compiler, a `catch` starts from before the `try`, and later code sees the moves of every part."""
    before, outer, first_raise = walk.history, walk.caught, len(walk.body.raises)
    clauses = tuple(walk.resolve(catch.type) for catch in node.catches)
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
        error = Local(catch.name.text, catch.name, clauses[index], Hold.UNKNOWN)
        goes_on |= block(walk, catch.body, partial(walk.declare, error))
        ends.append(walk.history)
    walk.conditions -= bool(clauses)
    walk.history, walk.handlers = joined(*ends), handlers
    return (node.always is None or block(walk, node.always)) and goes_on


def _scope(walk: Walk, node: nodes.Scope) -> bool:
    """Its tasks are joined before its own locals end."""
    mark = walk.enter()
    goes_on = run(walk, node.body.statements)
    tasks.join(walk, [task for task in walk.tasks if task.node.start > node.start], node)
    walk.leave(mark)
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
        holding.lend(walk, value, node.name)
    if value.local is not None:
        walk.borrows = {**outer, value.local: node}
    goes_on = block(walk, node.body)
    walk.borrows = outer
    return goes_on


def _lock(walk: Walk, node: nodes.Lock) -> bool:
    shared = evaluate(walk, node.shared).type
    held = Local(node.name.text, node.name, shared.argument(0) if shared.builtin == "Shared" else UNTYPED)
    walk.needs_no_lock(node.shared, "lock")
    outer, walk.lock = walk.lock, node
    goes_on = block(walk, node.body, lambda: walk.declare(held))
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
        holding.move(walk, value.local, node.value)
    walk.may_raise(node, UNTYPED if walk.lookup.fits(value.type, ERROR) is False else value.type.with_optional(False))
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
    """It may declare or change any name in it, leave the block, wait for a task or be the `unsafe` of what follows."""
    walk.body.damaged = walk.body.opaque = walk.unsafe = True
    walk.conditions += 1
    walk.history, walk.tasks, walk.consumed_fields = {}, [], []
    walk.unparsed |= node.words
    for word in node.words:
        local = walk.locals.get(word)
        if local is not None:
            local.hold, local.read_only, local.nullable = Hold.UNKNOWN, False, False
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
    nodes.Break: _jump,
    nodes.Continue: _jump,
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
STATEMENTS = frozenset(_HANDLERS)
