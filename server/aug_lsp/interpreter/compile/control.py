"""Compiles control flow: `if`, loops, `match`, `try`, `throw` and jumps."""

from collections.abc import Callable
from typing import Any

from aug_lsp.interpreter.builtins.operators import truth
from aug_lsp.interpreter.compile.body import Body, Jump, Step
from aug_lsp.interpreter.compile.expressions import matching
from aug_lsp.interpreter.compile.patterns import binder, catch_test, items_of
from aug_lsp.interpreter.runtime.exceptions import Invalid, Thrown, Unwinding
from aug_lsp.interpreter.runtime.heap import disown
from aug_lsp.interpreter.runtime.positions import LOOP
from aug_lsp.interpreter.runtime.values import OWNED, RESULT, VOID, Frame, Instance, type_name
from aug_lsp.syntax import nodes

# Reading a member of an enum is slow enough to show in a loop.
_BREAK, _CONTINUE, _RETURN = Jump.BREAK, Jump.CONTINUE, Jump.RETURN


def _return(body: Body, node: nodes.Return) -> Step:
    value = (lambda _: VOID) if node.value is None else body.expression(node.value)
    heap, returns_own = body.machine.heap, body.returns_own

    def leave(frame: Frame) -> Jump:
        frame[RESULT] = result = value(frame)
        if frame[OWNED] and disown(frame, result) and not returns_own:
            heap.manage(result)
        return _RETURN

    return leave


def _throw(body: Body, node: nodes.Throw) -> Step:
    value, place = body.expression(node.value), body.locate(node)

    def throw(frame: Frame) -> None:
        error = value(frame)
        if type(error) is not Instance:
            raise Invalid(f"only an error can be thrown, not `{type_name(error)}`", place)
        disown(frame, error)
        raise Thrown(error, place)

    return throw


def _if(body: Body, node: nodes.If) -> Step:
    branches = [
        (body.expression(branch.condition), body.locate(branch.condition), body.block(branch.body))
        for branch in node.branches
    ]
    otherwise = None if node.otherwise is None else body.block(node.otherwise)

    def choose(frame: Frame) -> Jump | None:
        for condition, place, run in branches:
            value = condition(frame)
            if value is not False and (value is True or truth(value, place)):
                return run(frame)
        return None if otherwise is None else otherwise(frame)

    return choose


def _while(body: Body, node: nodes.While) -> Step:
    condition, place = body.expression(node.condition), body.locate(node.condition)
    run, release, scheduler = body.block(node.body), body.releaser(node.end), body.machine.scheduler

    def loop(frame: Frame) -> Jump | None:
        owned = frame[OWNED]
        while True:
            if scheduler.in_task:
                scheduler.loop_test()
            value = condition(frame)
            if value is not True and not truth(value, place):
                return None
            mark = len(owned)
            jump = run(frame)
            if jump is not None and _ends_loop(jump, owned, mark, release):
                return jump if jump is _RETURN else None

    return _tracked_loop(body, node.condition, loop)


def _for(body: Body, node: nodes.For) -> Step:
    source, place = body.expression(node.source), body.locate(node.source)
    bind = binder(body, node.pattern)
    run = body.block(node.body)
    release, scheduler = body.releaser(node.end), body.machine.scheduler

    def loop(frame: Frame) -> Jump | None:
        items = items_of(source(frame), place)
        owned = frame[OWNED]
        mark = len(owned)
        for item in items:
            if scheduler.in_task:
                scheduler.loop_test()
            bind(frame, item)
            jump = run(frame)
            if jump is not None and _ends_loop(jump, owned, mark, release):
                return jump if jump is _RETURN else None
        return None

    return _tracked_loop(body, node.source, loop)


def _ends_loop(jump: Jump, owned: list[Any], mark: int, release: Callable[[list[Any], int], None]) -> bool:
    if jump is not _RETURN and len(owned) > mark:
        release(owned, mark)
    return jump is not _CONTINUE


def _tracked_loop(body: Body, head: nodes.Node, loop: Step) -> Step:
    cells, number = body.machine.places.cells, body.machine.places.encode(body.locate(head))

    def run(frame: Frame) -> Jump | None:
        outer, cells[LOOP] = cells[LOOP], number
        try:
            return loop(frame)
        finally:
            cells[LOOP] = outer

    return run


def _try(body: Body, node: nodes.Try) -> Step:
    attempt, release = body.block(node.body), body.releaser(node.body.end)
    clauses = [(catch_test(body, item.type), body.slot_of(item.name), body.block(item.body)) for item in node.catches]

    def run(frame: Frame) -> Jump | None:
        owned = frame[OWNED]
        mark = len(owned)
        try:
            return attempt(frame)
        except Thrown as thrown:
            if len(owned) > mark:
                release(owned, mark)
            fitting = [(slot, handler) for fits, slot, handler in clauses if fits(thrown.error)]
            if not fitting:
                raise
            slot, handler = fitting[0]
            frame[slot] = thrown.error
        return handler(frame)

    return run if node.always is None else _with_always(body, run, node.always)


def _with_always(body: Body, attempt: Step, block: nodes.Block) -> Step:
    always, release, scheduler = body.block(block), body.releaser(block.start), body.machine.scheduler

    def clean_up(frame: Frame, mark: int) -> None:
        if len(frame[OWNED]) > mark:
            release(frame[OWNED], mark)
        with scheduler.shielded():
            always(frame)

    def run(frame: Frame) -> Jump | None:
        mark = len(frame[OWNED])
        try:
            jump = attempt(frame)
        except Unwinding:
            clean_up(frame, mark)
            raise
        clean_up(frame, mark)
        scheduler.notice_cancellation()
        return jump

    return run


COMPILERS: dict[type, Callable[[Body, Any], Step]] = {
    nodes.Pass: lambda body, node: lambda _: None,
    nodes.Break: lambda body, node: lambda _: _BREAK,
    nodes.Continue: lambda body, node: lambda _: _CONTINUE,
    nodes.Return: _return,
    nodes.Throw: _throw,
    nodes.If: _if,
    nodes.While: _while,
    nodes.For: _for,
    nodes.Match: lambda body, node: matching(body, node, lambda arm: body.block(arm.body), lambda _: None),
    nodes.Try: _try,
    nodes.Unsafe: lambda body, node: body.block(node.body),
    nodes.Borrow: lambda body, node: body.block(node.body),
}
