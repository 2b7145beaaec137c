"""The declared types that a declaration shows to its users, and whether they can import them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.declarations.requirements import declared_methods, required_methods
from aug_lsp.semantics.flow.inference import Inference
from aug_lsp.semantics.names.imports import exported_folders, exports
from aug_lsp.semantics.names.symbols import UNKNOWN, Symbol, declarations, is_private
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


class Shown(Struct, frozen=True):
    symbol: Symbol
    by: Key
    role: str


class Barrier(Struct, frozen=True):
    """The folder whose export.aug leaves out a type, or the child folder that leads to it."""

    folder: Path
    child: str | None = None


@query
def shown_by(snapshot: Snapshot, symbol: Symbol) -> tuple[Shown, ...]:
    found: dict[Symbol, Shown] = {}
    for key, role, types in _parts(Contracts(Inference(snapshot, symbol.path)), symbol):
        pending = list(types)
        while pending:
            type_ = pending.pop()
            pending += type_.arguments
            if type_.symbol is not None:
                found.setdefault(type_.symbol, Shown(type_.symbol, key, role))
    return tuple(found.values())


def barrier(snapshot: Snapshot, symbol: Symbol) -> Barrier | None:
    """What keeps a declaration from being imported from outside; None if nothing does, or it cannot be known."""
    package, folder = package_of(snapshot, symbol.path), symbol.path.parent
    if package.kind in ("standard", "loose") or not folder.is_relative_to(package.source_root):
        return None
    if exports(snapshot, folder).get(symbol.name) not in (symbol, UNKNOWN):
        return Barrier(folder)
    while folder != package.source_root:
        is_open = folder.parent == package.source_root and package.kind == "application"
        if not is_open and folder.name not in exported_folders(snapshot, folder.parent):
            return None if module(snapshot, folder.parent / EXPORT).problems else Barrier(folder.parent, folder.name)
        folder = folder.parent
    return None


Part = tuple[Key, str, Iterable[Type]]


def _parts(contracts: Contracts, symbol: Symbol) -> Iterator[Part]:
    lookup, key = contracts.lookup, Key(symbol)
    shape, signature = lookup.entry(symbol).shape, lookup.function(symbol)
    if shape is None:
        yield from _function_parts(contracts, key, signature) if signature else ()
        return
    yield key, "a bound", (bound for bounds in shape.constraints for bound in bounds)
    yield key, "what it extends" if is_abstract(symbol) else "what it implements", shape.parents
    yield key, "its alternatives", shape.options
    if signature is not None:
        yield from ((key, f"its parameter `{item.label}`", [item.type]) for item in signature.parameters)
        node = declarations(contracts.snapshot, symbol.path)[symbol.name]
        # The compiler looks at a constructor's errors only if it has code to run.
        if isinstance(node, nodes.Class) and (node.initialize or node.fields or node.annotations):
            yield key, "its errors", contracts.errors(signature)
    for field in shape.fields:
        if not is_private(field.name):
            yield Key(symbol, field.name), f"its field `{field.name}`", [field.type]
    inherited = required_methods(lookup, shape.parents)
    methods = [*declared_methods(lookup, Type(symbol.name, symbol))]
    methods += (method for name, each in inherited.items() if name not in shape.methods for method in each)
    for method in methods:
        if not is_private(method.signature.name):
            yield from _function_parts(contracts, method.key, method.signature)


def _function_parts(contracts: Contracts, key: Key, signature: Signature) -> Iterator[Part]:
    def its(part: str) -> str:
        return f"the {part} of `{key.member}`" if key.member else f"its {part}"

    yield from ((key, its(f"parameter `{item.label}`"), [item.type]) for item in signature.parameters)
    yield key, its("result"), [contracts.result(signature)]
    yield key, its("errors"), contracts.errors(signature)
    yield key, its("`uses`"), (use.capability for use in contracts.effects(signature).uses if use.capability)
    yield key, its("bounds"), (bound for bounds in signature.constraints for bound in bounds)
