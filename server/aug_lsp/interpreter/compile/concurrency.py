"""Compiles `scope`, `start`, `wait for` and `lock`."""

from collections.abc import Callable
from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.interpreter.compile.body import Body, Jump, Step
from aug_lsp.interpreter.compile.calls import call_routine, prepare_call
from aug_lsp.interpreter.runtime.exceptions import Cancellation, Fatal, Invalid, Unwinding
from aug_lsp.interpreter.runtime.scheduler import Scope, Task
from aug_lsp.interpreter.runtime.values import OWNED, Code, Frame, Shared, type_name
from aug_lsp.syntax import nodes


def _scope(body: Body, node: nodes.Scope) -> Step:
    inner = body.sequence(node.body.statements)
    release, scheduler = body.releaser(node.end), body.machine.scheduler

    def run(frame: Frame) -> Jump | None:
        scope, scopes, owned = Scope(), scheduler.current.scopes, frame[OWNED]
        mark = len(owned)
        scopes.append(scope)
        try:
            jump = inner(frame)
        except Unwinding:
            scheduler.join(scope, cancel=True)
            scopes.pop()
            raise
        failure = scheduler.join(scope, cancel=False)
        scopes.pop()
        if jump is None and len(owned) > mark:
            release(owned, mark)
        scheduler.notice_cancellation()
        if failure is not None:
            raise failure
        return jump

    return run


def _start(body: Body, node: nodes.Start) -> Code:
    if not isinstance(node.call, nodes.Call):
        raise Invalid("`start` needs a call")
    prepare, place, machine = prepare_call(body, node.call), body.locate(node), body.machine
    scheduler, is_worker = machine.scheduler, node.worker is not None

    def start(frame: Frame) -> Task:
        if not scheduler.current.scopes:
            raise Invalid("`start` needs an enclosing `scope`", place)
        routine, arguments = prepare(frame)
        size = 0
        if is_worker:
            arguments, size = machine.workers.admit(arguments, place)

        def job() -> Any:
            try:
                if not scheduler.current.cancelled:
                    return call_routine(routine, arguments, place)
                machine.heap.release_from([arguments[index] for index in routine.owned], 0)
                raise Cancellation
            finally:
                if is_worker:
                    machine.workers.finish(size)

        return scheduler.start(job, scheduler.current.scopes[-1], is_worker=is_worker)

    return start


def _wait(body: Body, node: nodes.Wait) -> Code:
    operands = [body.expression(task) for task in node.tasks]
    place, scheduler = body.locate(node), body.machine.scheduler

    def wait(frame: Frame) -> Any:
        values = [operand(frame) for operand in operands]
        groups = [_tasks_in(value, place) for value in values]
        results = iter(scheduler.wait([task for group in groups for task in group]))
        shaped = [[next(results) for _ in value] if isinstance(value, list) else next(results) for value in values]
        return shaped[0] if len(shaped) == 1 else tuple(shaped)

    return wait


def _tasks_in(value: Any, place: Location) -> list[Task]:
    tasks = value if isinstance(value, list) else [value]
    for task in tasks:
        if not isinstance(task, Task):
            raise Invalid(f"`wait for` needs tasks, not `{type_name(task)}`", place)
    return tasks


def _lock(body: Body, node: nodes.Lock) -> Step:
    """Needs no mutex: only one task runs at a time, and a task that holds a lock is not preempted."""
    operand, place, scheduler = body.expression(node.shared), body.locate(node.shared), body.machine.scheduler
    slot = body.slot_of(node.name)
    inner = body.block(node.body)

    def run(frame: Frame) -> Jump | None:
        shared, task = operand(frame), scheduler.current
        if not isinstance(shared, Shared):
            raise Invalid(f"`lock` needs a `Shared`, not `{type_name(shared)}`", place)
        if shared.released:
            raise Fatal("this `Shared` is used after its release", place)
        frame[slot] = shared.value
        task.locks += 1
        try:
            return inner(frame)
        finally:
            task.locks -= 1

    return run


COMPILERS: dict[type, Callable[[Body, Any], Code]] = {
    nodes.Scope: _scope,
    nodes.Start: _start,
    nodes.Wait: _wait,
    nodes.Lock: _lock,
}
