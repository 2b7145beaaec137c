"""Declares the variables of loops, patterns and `match` arms."""

from aug_lsp.semantics.flow.results import Hold, Local
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.names.scopes import names_in
from aug_lsp.syntax import nodes


def bind(walk: Walk, pattern: nodes.Pattern | None) -> None:
    for name in names_in(pattern) if pattern else ():
        walk.declare(Local(name.text, name, walk.type_of(name), Hold.UNKNOWN))


def bind_arm(walk: Walk, when: nodes.When) -> None:
    if when.type is not None:
        walk.written(when.type)
    bind(walk, when.name)
