"""Finds the written types that do not match their declarations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.places import TypeScopes, headers, spelt, type_parameters_of
from aug_lsp.semantics.names.imports import lookup
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.infer.generics import can_be_bound
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.types import COLLECTIONS, NOT_TYPES, SCALARS, Type, TypeScope, substitute
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk


class TypeFault(Struct, frozen=True):
    kind: Literal["not-a-type", "count", "void", "bound", "immutable"]
    node: nodes.TypeName
    symbol: Symbol | None = None
    variables: tuple[str, ...] = ()
    """The type parameters that the type declares."""
    index: int = 0
    """The position of the argument that is at fault."""
    bound: Type | None = None


@query
def type_faults(snapshot: Snapshot, path: Path) -> tuple[TypeFault, ...]:
    parsed, scopes, members = module(snapshot, path), TypeScopes(snapshot, path), Lookup(snapshot, path)
    found: list[TypeFault] = []
    generic = [header for header in headers(snapshot, path) if type_parameters_of(header)]
    variables = {item.name.text for header in generic for item in type_parameters_of(header)}
    # A spelling without a type variable means the same everywhere in the file, so it is looked at once.
    sound = {*SCALARS, "Bytes"}
    for node in parsed.type_names:
        spelling = spelt(node) if node.arguments or node.immutable else node.name.text
        if spelling in sound:
            continue
        if fault := next(_faults(members, scopes.at(node), node), None):
            found.append(fault)
        elif not (variables and any(type(part) is nodes.Name and part.text in variables for part in walk(node))):
            sound.add(spelling)
    if not found:
        return ()
    excused = set(_not_types(parsed, scopes))
    # The compiler does not hold the types in a bound to their own bounds.
    in_bounds = {part for header in generic for item in type_parameters_of(header) for part in walk(item)}
    return tuple(f for f in found if f.node not in excused and not (f.kind == "bound" and f.node in in_bounds))


def _faults(members: Lookup, types: TypeScope, node: nodes.TypeName) -> Iterator[TypeFault]:
    meaning = None if node.name.text in types.variables else lookup(types.names, node.name.text)
    if isinstance(meaning, Symbol) and meaning.form in (*NOT_TYPES, Form.INTERCEPTOR):
        yield TypeFault("not-a-type", node, meaning)
    type_ = types.resolve(node)
    shape = members.shape_of(type_)
    is_declared = type_.symbol is not None and (type_.is_resource or members.entry(type_.symbol).shape is not None)
    if (is_declared or type_.builtin not in (None, "Tuple")) and len(node.arguments) != len(shape.variables):
        yield TypeFault("count", node, type_.symbol, shape.variables)
    for index, argument in enumerate(type_.arguments):
        if argument.builtin == "void" and type_.builtin not in (None, "Task"):
            yield TypeFault("void", node, index=index)
        for bound in shape.constraints[index] if index < len(shape.constraints) else ():
            wanted = substitute(bound, shape.bindings(type_))
            if can_be_bound(bound) and members.fits(argument, wanted) is False:
                yield TypeFault("bound", node, type_.symbol, shape.variables, index, wanted)
    is_freezable = type_.builtin in COLLECTIONS and members.is_data(type_) is not False
    # A resource in a collection is an ownership fault.
    if node.immutable and type_.is_known and not is_freezable and not (type_.builtin and type_.resource_inside()):
        yield TypeFault("immutable", node)


def _not_types(parsed: nodes.Module, scopes: TypeScopes) -> Iterator[nodes.TypeName]:
    """The names that are parsed as types, but need not be any: a function's suite, and the key of a binding."""
    for node in walk(parsed):
        if isinstance(node, nodes.TestSuite):
            subject = scopes.at(node).names.get(node.subject.name.text)
            is_class = isinstance(subject, Symbol) and subject.form in (Form.CLASS, Form.RECORD)
            if node.variable is None or not is_class:
                yield node.subject
        elif isinstance(node, nodes.Implement | nodes.Resolve):
            key = scopes.at(node).names.get(node.key.name.text)
            if not (isinstance(key, Symbol) and is_abstract(key)):
                yield node.key
