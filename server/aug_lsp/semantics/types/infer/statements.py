"""Types statements, and tracks narrowing and reachability through blocks, branches and loops."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.semantics.names.imports import lookup
from aug_lsp.semantics.types.branches import literal_truth
from aug_lsp.semantics.types.infer import assignments, catches, literals, patterns
from aug_lsp.semantics.types.infer.state import Loop, Narrowing, Typing
from aug_lsp.semantics.types.types import UNTYPED
from aug_lsp.syntax import nodes


class Exits(Struct, frozen=True):
    """The ways in which code can be left, besides `return` and `throw`."""

    falls_through: bool
    breaks: bool = False


_GOES_ON, _ENDS = Exits(True), Exits(False)


def run(typing: Typing, statements: Iterable[nodes.Statement]) -> Exits:
    """Types statements in the current scope. Those that cannot be reached are typed too, but affect nothing."""
    loop, at_exit, breaks = typing.loop, None, False
    for statement in statements:
        checkpoint()
        exits = _RULES[type(statement)](typing, statement)
        if exits is None:
            continue
        if not exits.falls_through:
            typing.body.dead_ends.add(statement)
        if at_exit is None:
            breaks |= exits.breaks
            if not exits.falls_through:
                at_exit, typing.loop = typing.narrowed, loop and Loop()
    if at_exit is not None:
        typing.narrowed, typing.loop = at_exit, loop
    return Exits(at_exit is None, breaks)


def block(typing: Typing, node: nodes.Block) -> Exits:
    exits = run(typing, node.statements)
    if not exits.falls_through:
        typing.body.dead_ends.add(node)
    return exits


def _nested(typing: Typing, node: nodes.Block) -> Exits:
    """Types a block that always runs."""
    before = typing.narrowed
    exits = block(typing, node)
    typing.narrowed = typing.kept(before, [typing.narrowed])
    return exits


def _either(ways: list[Exits]) -> Exits:
    falls_through = breaks = False
    for way in ways:
        falls_through |= way.falls_through
        breaks |= way.breaks
    return Exits(falls_through, breaks)


def _if(typing: Typing, node: nodes.If) -> Exits:
    """An `else if` is an `if` inside an `else`, so the branches are joined from the last to the first."""
    sides = []
    for branch in node.branches:
        literals.condition(typing, branch.condition)
        before = typing.narrowed
        typing.assume(branch.condition, True)
        sides.append((branch.condition, before, block(typing, branch.body), typing.narrowed))
        typing.narrowed = before
        typing.assume(branch.condition, False)
    other = _GOES_ON if node.otherwise is None else block(typing, node.otherwise)
    for condition, before, then, then_end in reversed(sides):
        ends = [end for way, end in ((then, then_end), (other, typing.narrowed)) if way.falls_through]
        typing.narrowed = typing.kept(before, ends)
        if not then.falls_through:
            typing.assume(condition, False)
        if not other.falls_through:
            typing.assume(condition, True)
        literal = literal_truth(condition)
        other = _either([then, other]) if literal is None else then if literal else other
    return other


def _match(typing: Typing, node: nodes.Match) -> Exits:
    ways, ends = [], []
    for arm in patterns.arms(typing, node):
        assert isinstance(arm, nodes.Arm)
        ways.append(block(typing, arm.body))
        if ways[-1].falls_through:
            ends.append(typing.narrowed)
    typing.narrowed = typing.kept(typing.narrowed, ends)
    return _either(ways)


def _while(typing: Typing, node: nodes.While) -> Exits:
    return Exits(_loop(typing, node).breaks or literal_truth(node.condition) is not True)


def _for(typing: Typing, node: nodes.For) -> None:
    patterns.bind(typing, node.pattern, patterns.item_type(typing, node.source, typing.infer(node.source)))
    _loop(typing, node)


def _loop(typing: Typing, node: nodes.While | nodes.For) -> Exits:
    """Types a loop's body, and types it again if the next turn starts with less narrowed.

    What a loop loses is remembered, so that the second turn of an outer loop types an inner one only once.
    """
    outer, before, is_new = typing.loop, typing.narrowed, node not in typing.lost_in
    lost = typing.lost_in.setdefault(node, set())
    exits, loop = _turn(
        typing, node, {key: type_ for key, type_ in before.items() if key not in lost} if lost else before
    )
    if exits.falls_through or loop.continues:
        ends = [*loop.continues, typing.narrowed] if exits.falls_through else loop.continues
        again = typing.kept(before, ends)
        if again is not before and is_new:
            lost.update(before.keys() - again.keys())
            exits, loop = _turn(typing, node, again)
    # As in the compiler, the end of the body counts afterwards even if it is a `return`.
    ends = [typing.narrowed, *loop.breaks, *(loop.continues if isinstance(node, nodes.While) else ())]
    typing.narrowed, typing.loop = typing.kept(before, ends), outer
    return exits


def _turn(typing: Typing, node: nodes.While | nodes.For, narrowed: Narrowing) -> tuple[Exits, Loop]:
    typing.narrowed = narrowed
    if isinstance(node, nodes.While):
        literals.condition(typing, node.condition)
        typing.assume(node.condition, True)
    loop = typing.loop = Loop()
    return block(typing, node.body), loop


def _jump(typing: Typing, node: nodes.Break | nodes.Continue) -> Exits:
    is_break = isinstance(node, nodes.Break)
    if typing.loop is None:
        typing.fault("outside-loop", node)
    else:
        (typing.loop.breaks if is_break else typing.loop.continues).append(typing.narrowed)
    return Exits(False, is_break)


def _try(typing: Typing, node: nodes.Try) -> Exits:
    """As in the compiler, a `catch` starts from before the `try`, and every part counts for the code after it."""
    before = typing.narrowed
    ways, ends = [block(typing, node.body)], [typing.narrowed]
    for catch in node.catches:
        typing.narrowed, caught = before, typing.resolve(catch.type)
        if typing.lookup.is_error(caught) is False:
            typing.fault("not-an-error", catch.type, caught, words=["caught"])
        elif obstacle := catches.obstacle(typing.lookup, caught):
            typing.fault("not-catchable", catch.type, caught, obstacle[1], words=[obstacle[0]])
        typing.declare(catch.name, caught)
        ways.append(block(typing, catch.body))
        ends.append(typing.narrowed)
    typing.narrowed = typing.kept(before, ends)
    if node.always is None:
        return _either(ways)
    loop, typing.loop = typing.loop, None
    cleanup = _nested(typing, node.always)
    typing.loop = loop
    return _either(ways) if cleanup.falls_through else _ENDS


def _borrow(typing: Typing, node: nodes.Borrow) -> Exits:
    name = node.name
    if name in typing.scopes.bindings or lookup(typing.file.names, name.text) is None:
        typing.infer(name)
    elif name not in typing.scopes.uncertain:
        typing.fault("not-a-variable", name)
    return _nested(typing, node.body)


def _lock(typing: Typing, node: nodes.Lock) -> Exits:
    shared = typing.infer(node.shared)
    if shared.is_known and shared.builtin != "Shared":
        shared = typing.fault("not-shared", node.shared, shared)
    typing.declare(node.name, shared.argument(0) if shared.is_known else shared)
    return _nested(typing, node.body)


def _return(typing: Typing, node: nodes.Return) -> Exits:
    assignments.give_back(typing, node)
    return _ENDS


def _throw(typing: Typing, node: nodes.Throw) -> Exits:
    thrown = typing.infer(node.value)
    if typing.lookup.is_error(thrown) is False:
        typing.body.misfits.add(node.value)
        typing.fault("not-an-error", node.value, thrown, words=["thrown"])
    return _ENDS


def _evaluate(typing: Typing, node: nodes.Evaluate) -> None:
    typing.infer(node.value)


def _web(typing: Typing, node: nodes.Yield | nodes.Serve) -> None:
    typing.infer(node.value if isinstance(node, nodes.Yield) else node.port, UNTYPED)


def _broken(typing: Typing, node: nodes.Broken) -> Exits:
    """An unparsed statement may leave the block, and may narrow any optional variable that it names."""
    typing.body.damaged = True
    for binding in typing.scopes.mentioned_in[node]:
        if binding in typing.declared:
            typing.declared[binding] = typing.declared[binding].with_optional(False)
    return _ENDS


_RULES: dict[type[nodes.Node], Callable[[Typing, Any], Exits | None]] = {
    nodes.Evaluate: _evaluate,
    nodes.Declare: assignments.declare,
    nodes.Assign: assignments.assign,
    nodes.Destructure: assignments.destructure,
    nodes.WaitInto: assignments.wait_into,
    nodes.Resolve: assignments.resolve,
    nodes.Freeze: assignments.freeze,
    nodes.Return: _return,
    nodes.Throw: _throw,
    nodes.Break: _jump,
    nodes.Continue: _jump,
    nodes.If: _if,
    nodes.Match: _match,
    nodes.While: _while,
    nodes.For: _for,
    nodes.Try: _try,
    nodes.Scope: lambda typing, node: _nested(typing, node.body),
    nodes.Unsafe: lambda typing, node: _nested(typing, node.body),
    nodes.Borrow: _borrow,
    nodes.Lock: _lock,
    nodes.Yield: _web,
    nodes.Serve: _web,
    nodes.Broken: _broken,
    nodes.Pass: lambda typing, node: None,
}
STATEMENTS = frozenset(_RULES)
