"""Decides whether a `catch` can recognise its type at run time, where type arguments are erased."""

from typing import Literal, TypeAlias

from aug_lsp.semantics.names.symbols import Form, declaration
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

Obstacle: TypeAlias = Literal["variable", "optional", "long-form", "argument", "not-stored"]


def obstacle(lookup: Lookup, caught: Type) -> tuple[Obstacle, Type] | None:
    """Why the type cannot be caught, with the part of it that is at fault. None if it can, or if that is unknown."""
    if caught.bounds is not None:
        return "variable", caught
    if caught.optional:
        return "optional", caught
    if not caught.arguments or caught.symbol is None:
        return None
    node = declaration(lookup.snapshot, caught.symbol)
    if not isinstance(node, nodes.Class) or node.form != "error":
        return "long-form", caught
    if node.broken or node.header is None or len(node.type_parameters) != len(caught.arguments):
        return None
    for parameter, argument in zip(node.type_parameters, caught.arguments, strict=True):
        if found := obstacle(lookup, argument):
            return found
        if argument.form not in (None, Form.CLASS, Form.RECORD) or lookup.is_error(argument) is False:
            return "argument", argument
        if not _is_stored_directly(parameter.name.text, node.header):
            return "not-stored", caught
    return None


def _is_stored_directly(variable: str, header: nodes.Parameters) -> bool:
    """True if some field mentions the type variable, and each one that does is a plain field of just that type."""
    holders = [field for field in header.items if _mentions(field.type, variable)]
    return bool(holders) and not any(
        field.type.arguments or field.type.optional or field.mutable or field.resolve or field.ownership
        for field in holders
    )


def _mentions(written: nodes.TypeName, variable: str) -> bool:
    return written.name.text == variable or any(_mentions(item, variable) for item in written.arguments)
