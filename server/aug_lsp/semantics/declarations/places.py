"""Finds a file's declarations, and the one that surrounds a piece of code."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from aug_lsp.base.memo import query
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import declared_nodes
from aug_lsp.semantics.types.headers import Callable, Owner, callables
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import TypeScope
from aug_lsp.syntax import nodes

Part = TypeVar("Part", bound=nodes.Node)


def named_parts(snapshot: Snapshot, path: Path) -> Iterator[tuple[Key, nodes.Declaration]]:
    """Each declaration and each method of a file, with its key."""
    for symbol, node in declared_nodes(snapshot, path):
        yield Key(symbol), node
        if isinstance(node, Owner):
            yield from ((Key(symbol, method.name.text), method) for method in node.methods)


@query
def headers(snapshot: Snapshot, path: Path) -> list[Owner | Callable]:
    """Everything that can have parameters, type parameters or annotations."""
    parsed = module(snapshot, path)
    owners = [item for item in parsed.items if type(item) is nodes.Class or type(item) is nodes.Interface]
    return [*owners, *(item for _, item in callables(parsed))]


def part_around(parts: Sequence[Part], node: nodes.Node) -> Part | None:
    """The one of `parts`, which are in source order, that covers the node."""
    index = bisect_right(parts, node.start, key=lambda part: part.start)
    return parts[index - 1] if index and node.start < parts[index - 1].end else None


def surroundings(parsed: nodes.Module, node: nodes.Node) -> tuple[nodes.Item | None, nodes.Function | None]:
    """The top-level item around a node, and the method of that item, if the node is in one."""
    item = part_around(parsed.items, node)
    return item, part_around(item.methods, node) if isinstance(item, Owner) else None


def type_parameters_of(node: nodes.Node | None) -> tuple[nodes.TypeParameter, ...]:
    if type(node) is nodes.Function or type(node) is nodes.Extern:
        return node.signature.type_parameters
    return node.type_parameters if isinstance(node, Owner) else ()


def spelt(written: nodes.TypeName) -> str:
    """A written type in one fixed spelling."""
    arguments = f"<{', '.join(map(spelt, written.arguments))}>" if written.arguments else ""
    return f"{'optional ' * written.optional}{'immutable ' * written.immutable}{written.name.text}{arguments}"


class TypeScopes:
    """The type names that are visible at each place of one file."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self._module = module(snapshot, path)
        self._scopes: dict[nodes.Node | None, TypeScope] = {None: TypeScope(scope(snapshot, path))}

    def at(self, node: nodes.Node) -> TypeScope:
        found = self._scopes[None]
        for outer in filter(None, surroundings(self._module, node)):
            if outer not in self._scopes:
                self._scopes[outer] = found.inside(type_parameters_of(outer))
            found = self._scopes[outer]
        return found
