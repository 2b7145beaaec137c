"""Finds a path through an interceptor's `around` on which `next` is called twice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import children

_DECIDED = (("and", False), ("or", True))

Arrivals: TypeAlias = list[nodes.Call | None]
"""For each way to reach a point, the `next` on that way, if any. Empty if the point cannot be reached."""


class Repeat(Struct, frozen=True):
    first: nodes.Call
    second: nodes.Call
    """The same call as `first` if a loop repeats it."""


def next_calls(node: nodes.Node, skip_decided: bool = False) -> Iterator[nodes.Call]:
    """The calls of `next` outside closures. `skip_decided` leaves out those after `false and` or `true or`."""
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, nodes.Call) and isinstance(current.callee, nodes.Name) and current.callee.text == "next":
            yield current
        is_decided = isinstance(current, nodes.Binary) and (current.operator, _literal(current.left)) in _DECIDED
        if not (is_decided and skip_decided) and not isinstance(current, nodes.Closure):
            pending += reversed(children(current))


def repeated_next(body: nodes.Block) -> Repeat | None:
    paths = _Paths()
    paths.block(body.statements, [None])
    return paths.repeat


class _Paths:
    def __init__(self) -> None:
        self.repeat: Repeat | None = None
        self.reached: list[nodes.Call] = []
        self.breaks: Arrivals = []
        self.continues: Arrivals = []

    def block(self, statements: Sequence[nodes.Statement], arrivals: Arrivals) -> Arrivals:
        for statement in statements:
            if not arrivals:
                break
            arrivals = [_any_call(arrivals)]
            arrivals = self._statement(statement, arrivals)
        return arrivals

    def _statement(self, node: nodes.Statement, arrivals: Arrivals) -> Arrivals:
        match node:
            case nodes.Break() | nodes.Continue():
                (self.breaks if isinstance(node, nodes.Break) else self.continues).extend(arrivals)
                return []
            case nodes.Return() | nodes.Throw():
                self._evaluate(node, arrivals)
                return []
            case nodes.If():
                return self._if(node, arrivals)
            case nodes.Match():
                arrivals = self._evaluate(node.subject, arrivals)
                return [way for arm in node.arms for way in self.block(arm.body.statements, arrivals)]
            case nodes.For():
                return self._loop(node, self._evaluate(node.source, arrivals))
            case nodes.While():
                arrivals = self._evaluate(node.condition, arrivals)
                return arrivals if _literal(node.condition) is False else self._loop(node, arrivals)
            case nodes.Try():
                return self._try(node, arrivals)
            case nodes.Scope() | nodes.Unsafe() | nodes.Borrow() | nodes.Lock():
                return self.block(node.body.statements, arrivals)
        return self._evaluate(node, arrivals)

    def _if(self, node: nodes.If, arrivals: Arrivals) -> Arrivals:
        ends: Arrivals = []
        for branch in node.branches:
            arrivals = self._evaluate(branch.condition, arrivals)
            if _literal(branch.condition) is not False:
                ends += self.block(branch.body.statements, arrivals)
            if _literal(branch.condition) is True:
                return ends
        return ends + (self.block(node.otherwise.statements, arrivals) if node.otherwise else arrivals)

    def _loop(self, node: nodes.For | nodes.While, arrivals: Arrivals) -> Arrivals:
        outer = self.breaks, self.continues
        self.breaks, self.continues = [], []
        turns = self.block(node.body.statements, arrivals) + self.continues
        repeated_from = node.start if isinstance(node, nodes.While) else node.body.start
        if again := _any_call(call for call in turns if call and call.start >= repeated_from):
            self.repeat = self.repeat or Repeat(again, again)
        is_endless = isinstance(node, nodes.While) and _literal(node.condition) is True
        ends = self.breaks if is_endless else self.breaks + arrivals
        self.breaks, self.continues = outer
        return ends

    def _try(self, node: nodes.Try, arrivals: Arrivals) -> Arrivals:
        """Any statement may throw, so a `catch` or an `always` follows every call that the `try` can reach."""
        calls, breaks, continues = len(self.reached), len(self.breaks), len(self.continues)
        ends = self.block(node.body.statements, arrivals)
        thrown = arrivals + list(self.reached[calls : calls + 1])
        ends = ends + [way for clause in node.catches for way in self.block(clause.body.statements, thrown)]
        if node.always is None:
            return ends
        after = self.block(node.always.statements, arrivals + list(self.reached[calls : calls + 1]))
        cleanup = [call for call in after if call and call.start >= node.always.start]
        for exits, before in ((self.breaks, breaks), (self.continues, continues)):
            if len(exits) > before:
                exits += cleanup
        return [*ends, *cleanup] if ends and after else []

    def _evaluate(self, node: nodes.Node, arrivals: Arrivals) -> Arrivals:
        """Follows an expression or a simple statement. As in the compiler, the arms of a `match` here add up."""
        for call in next_calls(node, skip_decided=True):
            if earlier := _any_call(arrivals):
                self.repeat = self.repeat or Repeat(earlier, call)
            self.reached.append(call)
            arrivals = [call]
        return arrivals


def _any_call(arrivals: Iterable[nodes.Call | None]) -> nodes.Call | None:
    return next(filter(None, arrivals), None)


def _literal(condition: nodes.Expression) -> bool | None:
    return condition.value if isinstance(condition, nodes.Constant) and isinstance(condition.value, bool) else None
