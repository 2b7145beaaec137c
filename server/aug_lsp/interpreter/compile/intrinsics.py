"""Built-in calls that are compiled from their syntax: `List(...)`, `Tuple(...)`, `Set(...)`, `sourceLocation()`."""

from collections.abc import Callable
from typing import Any

from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.runtime.values import Code, set_of
from aug_lsp.syntax import nodes


def _positional(build: Callable[[list[Any]], Any]) -> Callable[[Body, nodes.Call], Code]:
    def compile_call(body: Body, node: nodes.Call) -> Code:
        items = [body.expression(argument.value) for argument in node.arguments]
        return lambda frame: build([item(frame) for item in items])

    return compile_call


def _source_location(body: Body, node: nodes.Call) -> Code:
    location = body.origin.source_location(node)
    return lambda _: location


SPECIAL_CALLS: dict[str, Callable[[Body, nodes.Call], Code]] = {
    "List": _positional(list),
    "Tuple": _positional(tuple),
    "Set": _positional(set_of),
    "sourceLocation": _source_location,
}
