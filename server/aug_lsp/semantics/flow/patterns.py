"""Declares the variables of loops, patterns and `match` arms."""

from aug_lsp.semantics.flow.results import Hold, Local
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.names.scopes import names_in
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


def plain_hold(type_: Type) -> Hold:
    """The hold of an item or a part. No collection can hold a resource, so one here follows from another fault."""
    return Hold.UNOWNED if type_.is_known and not type_.is_resource else Hold.UNKNOWN


def bind(walk: Walk, pattern: nodes.Pattern | None) -> None:
    for name in names_in(pattern) if pattern else ():
        walk.declare(Local(name.text, name, walk.type_of(name), plain_hold(walk.type_of(name))))


def bind_arm(walk: Walk, when: nodes.When) -> None:
    if when.type is not None:
        walk.written(when.type)
    bind(walk, when.name)
