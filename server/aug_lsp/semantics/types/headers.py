"""Finds a file's functions, methods and externs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, declarations, declared
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.syntax import nodes

Owner: TypeAlias = nodes.Class | nodes.Interface
Callable: TypeAlias = nodes.Function | nodes.Extern


class Header(Struct, frozen=True):
    """A function, method or extern, with the declaration around it."""

    key: Key
    node: Callable
    owner: Owner | None = None


def callables(parsed: nodes.Module) -> Iterator[tuple[Owner | None, Callable]]:
    """Each function, extern and method, with the class or interface that holds it."""
    for item in parsed.items:
        if type(item) is nodes.Function or type(item) is nodes.Extern:
            yield None, item
        elif type(item) is nodes.Class or type(item) is nodes.Interface:
            yield from ((item, method) for method in item.methods)


def function_headers(snapshot: Snapshot, path: Path) -> Iterator[Header]:
    """The `callables` that have a key, which leaves out those of a redeclared name."""
    symbols, by_name = declared(snapshot, path).known, declarations(snapshot, path)
    for owner, node in callables(module(snapshot, path)):
        top = owner or node
        if by_name.get(top.name.text) is top and isinstance(symbol := symbols[top.name.text], Symbol):
            yield Header(Key(symbol, node.name.text) if owner else Key(symbol), node, owner)
