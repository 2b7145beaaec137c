"""Walks `start` and `wait for`. What a task holds, and where its errors arrive, is left to `loans`."""

from aug_lsp.semantics.flow.calls import Invocation
from aug_lsp.semantics.flow.patterns import plain_hold
from aug_lsp.semantics.flow.results import Hold, Raise, Value, WorkerStart
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.types import BUILTIN
from aug_lsp.syntax import nodes


def start(walk: Walk, node: nodes.Start, call: Invocation | None) -> Value:
    keyword = nodes.Node(node.start, node.start + len("start"))
    walk.body.may_lend, walk.body.schedules = True, walk.body.schedules or keyword
    walk.needs_no_lock(keyword, "start")
    if node.worker is not None:
        walk.may_raise(nodes.Node(node.start, node.worker.end), BUILTIN["ConcurrencyError"])
    if call is None:
        return Value(walk.type_of(node), Hold.UNKNOWN)
    walk.started.append(Raise(call.name, call.callee, call.bindings))
    if node.worker is not None:
        inputs = tuple((argument.value, walk.type_of(argument.value)) for argument, _, _ in call.passed)
        started = WorkerStart(node.start, call.name.end, call.callee, inputs, call.result.type, call.bindings)
        walk.body.workers.append(started)
    elif call.result.hold is Hold.RESULT:
        walk.fault("task-result", call.name, call.result, callee=call.callee)
        return Value(walk.type_of(node), Hold.UNKNOWN)
    return Value(walk.type_of(node))


def wait(walk: Walk, node: nodes.Wait) -> Value:
    walk.body.may_lend = True
    walk.needs_no_lock(node, "wait")
    walk.join_tasks()
    return Value(walk.type_of(node), plain_hold(walk.type_of(node)))
