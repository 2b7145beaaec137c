"""Entries without a declaration and declarations without an entry, and which of them were meant for each other."""

import re
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.wording import closest
from aug_lsp.contract.entries import Entry, FunctionEntry
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package, may_be_module, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import (
    UNKNOWN,
    Form,
    Symbol,
    declaration,
    declarations,
    declared,
    form_of,
    is_private,
)
from aug_lsp.semantics.native.bindings import entries_by_module, error_mentions, module_entries, resolve_identity
from aug_lsp.semantics.native.differences import compare
from aug_lsp.semantics.native.plain_externs import beyond_plain_c
from aug_lsp.syntax import nodes

_MAX_GUESSED = 50
"""A file with more unpaired names than this is not searched for misspellings."""


class Unpaired(Struct, frozen=True):
    undeclared: list[Entry] = []
    undescribed: list[Symbol] = []
    moved: list[tuple[Entry, Symbol]] = []
    """The entry names another module than the one that declares its name."""
    renamed: list[tuple[Entry, Symbol]] = []


def unpaired(snapshot: Snapshot, package: Package) -> Unpaired:
    native = is_native(snapshot, package.root)
    paths = dict.fromkeys([*source_tree(snapshot, package).modules, *entries_by_module(snapshot, package)])
    strays = {path: _strays(snapshot, package, path) for path in paths}
    # Without a descriptor, an extern function is a plain C call and wants no entry.
    symbols = {symbol: None for _, own in strays.values() for symbol in own if native or symbol.form is Form.RESOURCE}
    by_name = {(symbol.name, symbol.form): symbol for symbol in symbols}
    result = Unpaired()
    left: dict[Path, list[Entry]] = {}
    for path, (own_entries, _) in strays.items():
        for entry in own_entries:
            if symbol := by_name.pop((entry.name, form_of_entry(entry)), None):
                result.moved.append((entry, symbol))
                del symbols[symbol]
            else:
                left.setdefault(path, []).append(entry)
    for path, unmoved in left.items():
        for entry in unmoved:
            candidates = [item for item in strays[path][1][: _MAX_GUESSED + 1] if item in symbols]
            is_alone = len(unmoved) == 1
            if len(unmoved) <= _MAX_GUESSED and (symbol := _meant(snapshot, package, entry, candidates, is_alone)):
                result.renamed.append((entry, symbol))
                del symbols[symbol]
            else:
                result.undeclared.append(entry)
    result.undescribed.extend(symbols)
    return result


@query
def wanting_entries(snapshot: Snapshot, package: Package) -> frozenset[Symbol]:
    """The externs whose missing entry is an error. The rules for plain C calls are not applied to them."""
    found = unpaired(snapshot, package)
    strays = ((symbol, declaration(snapshot, symbol)) for symbol in found.undescribed)
    not_plain = (symbol for symbol, node in strays if isinstance(node, nodes.Extern) and any(beyond_plain_c(node)))
    return frozenset((*not_plain, *(symbol for _, symbol in (*found.moved, *found.renamed))))


def may_be_a_plain_call(snapshot: Snapshot, package: Package, symbol: Symbol) -> bool:
    """Whether an extern without an entry looks meant for a C library: a name like `log1p`, among private externs."""
    node = declaration(snapshot, symbol)
    is_plain = isinstance(node, nodes.Extern) and not any(beyond_plain_c(node))
    return (
        is_plain and bool(re.fullmatch(r"[a-z][a-z0-9_]*", symbol.name)) and _keeps_externs_private(snapshot, package)
    )


@query
def _keeps_externs_private(snapshot: Snapshot, package: Package) -> bool:
    return all(is_private(entry.name) for entry in entries(snapshot, package.root).functions)


def is_described(snapshot: Snapshot, path: Path, name: str) -> bool:
    """Whether the descriptor says that the file declares this name. If it is missing, that is reported once."""
    described = module_entries(snapshot, path)
    if name in described.resources or name in described.functions:
        return True
    package = package_of(snapshot, path)
    return f"{package.module_name(path)}.{name}" in error_mentions(snapshot, package)


def form_of_entry(entry: Entry) -> Form:
    return Form.EXTERN if isinstance(entry, FunctionEntry) else Form.RESOURCE


@query
def _strays(snapshot: Snapshot, package: Package, path: Path) -> tuple[tuple[Entry, ...], tuple[Symbol, ...]]:
    """One file's entries that certainly have no declaration, and its declarations that certainly have no entry."""
    described = entries_by_module(snapshot, package).get(path) if not may_be_module(snapshot, path) else None
    if described is not None:
        return (*described.resources.values(), *described.functions.values()), ()
    described, names = module_entries(snapshot, path), declared(snapshot, path)
    native = {
        name: form_of(node)
        for name, node in declarations(snapshot, path).items()
        if type(node) is nodes.Resource or (type(node) is nodes.Extern and not node.value_abi)
    }
    listed: list[Entry] = [*described.resources.values(), *described.functions.values()]
    lacking = (entry for entry in listed if native.get(entry.name) is not form_of_entry(entry))
    undeclared = tuple(entry for entry in lacking if names.get(entry.name) is not UNKNOWN)
    named = {entry.name for entry in listed}
    undescribed = tuple(Symbol(path, name, form) for name, form in native.items() if name not in named)
    return undeclared, undescribed if described.complete else ()


def _meant(snapshot: Snapshot, package: Package, entry: Entry, strays: list[Symbol], is_alone: bool) -> Symbol | None:
    """The declaration with nearly the entry's name, or the only stray one if it fits the only stray entry."""
    candidates = {symbol.name: symbol for symbol in strays if symbol.form is form_of_entry(entry)}
    if not candidates or resolve_identity(snapshot, package, entry.identity) is not None:
        return None
    if name := closest(entry.name, candidates):
        return candidates[name]
    if not is_alone or len(candidates) > 1:
        return None
    (symbol,) = candidates.values()
    node = declaration(snapshot, symbol)
    if isinstance(entry, FunctionEntry) and isinstance(node, nodes.Extern):
        names = scope(snapshot, symbol.path)
        return None if compare(node, entry, names, lambda name: resolve_identity(snapshot, package, name)) else symbol
    return symbol
