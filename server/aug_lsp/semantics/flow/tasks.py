"""Tracks what running tasks borrow, and where their errors are raised."""

from aug_lsp.semantics.flow.calls import Invocation
from aug_lsp.semantics.flow.results import Hold, Raise, Task, Value, WorkerStart
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.types.types import BUILTIN, UNTYPED
from aug_lsp.syntax import nodes


def start(walk: Walk, node: nodes.Start, call: Invocation | None) -> Value:
    task = Task(node, Raise(call.name, call.callee, call.bindings) if call else Raise(node, UNTYPED))
    walk.needs_no_lock(nodes.Node(node.start, node.start + len("start")), "start")
    if node.worker is not None:
        walk.may_raise(nodes.Node(node.start, node.worker.end), BUILTIN["ConcurrencyError"])
    if call is not None and node.worker is not None:
        inputs = tuple((argument.value, value.type) for argument, value, _ in call.passed)
        started = WorkerStart(node.start, call.name.end, call.callee, inputs, call.result.type, call.bindings)
        walk.body.workers.append(started)
    elif call is not None:
        if call.result.hold is Hold.RESULT:
            walk.fault("task-result", call.name, call.result, callee=call.callee)
        for _, value, parameter in call.passed:
            lender = value.local or value.holder
            if lender is not None and parameter.ownership in (None, "borrow"):
                task.loans[lender] = parameter.ownership == "borrow"
    walk.tasks.append(task)
    if task.loans:
        walk.history = {**walk.history, task: node}
    return Value(walk.type_of(node), tasks=(task,))


def wait(walk: Walk, node: nodes.Wait, values: list[Value]) -> Value:
    """Walk `wait for`. If the tasks that it names are not known, all count as awaited."""
    walk.needs_no_lock(node, "wait")
    is_clear = all(value.tasks for value in values)
    if not is_clear and not walk.tasks:
        walk.may_raise(node, UNTYPED)
    join(walk, [task for value in values for task in value.tasks] if is_clear else walk.tasks, node)
    return Value(walk.type_of(node), Hold.UNKNOWN)


def join(walk: Walk, tasks: list[Task], arrival: nodes.Node) -> None:
    for task in tasks:
        if not task.awaited:
            task.awaited = True
            site = task.failure
            walk.body.raises.append(Raise(site.node, site.source, site.bindings, walk.caught, walk.history, arrival))
    walk.tasks = [task for task in walk.tasks if not task.awaited]


def resume(walk: Walk, running: list[Task]) -> None:
    """Set the running tasks, undoing what a branch has started or awaited."""
    for task in walk.tasks:
        task.awaited = True
    for task in running:
        task.awaited = False
    walk.tasks = running
