"""Joins the compilers of all kinds of node to a machine."""

from functools import cache, partial

from aug_lsp.interpreter.compile import assertions, concurrency, control, expressions, statements
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.calls import compile_call, compile_source_location
from aug_lsp.interpreter.compile.declarations import build_class, build_routine
from aug_lsp.interpreter.compile.interceptors import compile_next
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.values import Code
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes

SPECIAL_CALLS = {**assertions.SPECIAL_CALLS, "sourceLocation": compile_source_location, "next": compile_next}
"""The built-in functions that are compiled from their syntax."""


def _call(body: Body, node: nodes.Call) -> Code:
    name = node.callee.text if isinstance(node.callee, nodes.Name) else ""
    return SPECIAL_CALLS.get(name, compile_call)(body, node)


_COMPILERS = {
    **expressions.COMPILERS,
    **statements.COMPILERS,
    **control.COMPILERS,
    **concurrency.COMPILERS,
    nodes.Call: _call,
}


class Interpreter(Machine):
    def __init__(self, snapshot: Snapshot, environment: Environment) -> None:
        super().__init__(snapshot, environment)
        self.compilers = _COMPILERS
        self.routine = cache(partial(build_routine, self))
        self.class_of = cache(partial(build_class, self))
