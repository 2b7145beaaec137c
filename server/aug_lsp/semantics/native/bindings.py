"""Each extern paired with its descriptor entry. Rules, hover, generation and evaluation all read this pairing."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.contract.entries import FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package, may_be_module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Form, Symbol, Unknown, declarations, declared, package_symbols
from aug_lsp.semantics.native.differences import Difference, compare
from aug_lsp.syntax import nodes


class ModuleEntries(Struct, frozen=True):
    """The entries that name one file as their module, by name."""

    functions: dict[str, FunctionEntry] = {}
    resources: dict[str, ResourceEntry] = {}
    complete: bool = True
    """Whether a declaration that is absent here certainly has no entry."""


class Binding(Struct, frozen=True):
    path: Path
    declaration: nodes.Extern
    entry: FunctionEntry
    differences: tuple[Difference, ...]

    @property
    def agrees(self) -> bool:
        """Whether a call through the entry does what the declaration says."""
        return self.entry.is_sound and not self.differences


class Deviations(Struct, frozen=True):
    """Where a file's externs cannot be taken just as they are declared, by name.

    An extern that agrees with its entry is absent, and so is one whose entry is unknown. So for most files this stays
    equal while entries move or the descriptor's JSON is broken, and the checks that read it need not run again.
    """

    differences: Mapping[str, tuple[Difference, ...]] = {}
    bounded: Mapping[str, tuple[View, ...]] = {}
    """The parameters to which an entry gives a minimum or a maximum."""
    unlisted: frozenset[str] = frozenset()
    """The externs that certainly have no entry, but for those of the value ABI, which want none."""


@query
def bindings(snapshot: Snapshot, path: Path) -> Mapping[str, Binding]:
    """A file's externs that have an entry, by name.

    It changes with every edit of the file and every move of an entry: a check asks `deviations` until it has a finding.
    """
    described, differences = module_entries(snapshot, path).functions, deviations(snapshot, path).differences
    return {
        name: Binding(path, node, described[name], differences.get(name, ()))
        for name, node in declarations(snapshot, path).items()
        if type(node) is nodes.Extern and not node.value_abi and name in described
    }


@query
def deviations(snapshot: Snapshot, path: Path) -> Deviations:
    described = module_entries(snapshot, path)
    if described.complete:
        return _compared(snapshot, path)
    # Broken JSON has no entries. Leaving `_compared` alone then keeps its result for when the JSON is mended.
    return structs.replace(_compared(snapshot, path), unlisted=frozenset()) if described.functions else Deviations()


@query
def _compared(snapshot: Snapshot, path: Path) -> Deviations:
    """The deviations, supposing that every entry is known."""
    described, names = _unplaced_entries(snapshot, path), scope(snapshot, path)
    meaning_of = cache(partial(resolve_identity, snapshot, package_of(snapshot, path)))
    differences, bounded, unlisted = {}, {}, set()
    for name, node in declarations(snapshot, path).items():
        if type(node) is not nodes.Extern or node.value_abi:
            continue
        if (entry := described.get(name)) is None:
            unlisted.add(name)
            continue
        if found := compare(node, entry, names, meaning_of):
            differences[name] = found
        if views := [view for view in entry.params if view.minimum is not None or view.maximum is not None]:
            bounded[name] = tuple(views)
    return Deviations(differences, bounded, frozenset(unlisted))


@query
def _unplaced_entries(snapshot: Snapshot, path: Path) -> Mapping[str, FunctionEntry]:
    """A file's function entries without their indices, so that adding an entry above them changes nothing."""
    return {name: structs.replace(entry, index=0) for name, entry in module_entries(snapshot, path).functions.items()}


@query
def module_entries(snapshot: Snapshot, path: Path) -> ModuleEntries:
    package = package_of(snapshot, path)
    if package.kind == "loose":
        return ModuleEntries(complete=False)
    return entries_by_module(snapshot, package).get(path) or ModuleEntries(
        complete=entries(snapshot, package.root).complete
    )


@query
def entries_by_module(snapshot: Snapshot, package: Package) -> Mapping[Path, ModuleEntries]:
    described = entries(snapshot, package.root)
    modules = {entry.module for entry in described.resources} | {entry.module for entry in described.functions}
    grouped = {name: ModuleEntries({}, {}, described.complete) for name in sorted(modules)}
    for resource in described.resources:
        grouped[resource.module].resources[resource.name] = resource
    for function in described.functions:
        grouped[function.module].functions[function.name] = function
    return {package.module_path(name): group for name, group in grouped.items()}


@query
def error_mentions(snapshot: Snapshot, package: Package) -> Mapping[str, list[Pointer]]:
    """Each identity that entries give as their `error`, with the places where they do."""
    found: dict[str, list[Pointer]] = {}
    for entry in entries(snapshot, package.root).functions if package.kind != "loose" else ():
        if entry.error and "error" not in entry.faulty:
            found.setdefault(entry.error, []).append((*entry.pointer, "error"))
    return found


def function_entry(snapshot: Snapshot, symbol: Symbol) -> FunctionEntry | None:
    return module_entries(snapshot, symbol.path).functions.get(symbol.name) if symbol.form is Form.EXTERN else None


def resource_entry(snapshot: Snapshot, symbol: Symbol) -> ResourceEntry | None:
    return module_entries(snapshot, symbol.path).resources.get(symbol.name) if symbol.form is Form.RESOURCE else None


@query
def resolve_identity(snapshot: Snapshot, package: Package, identity: str) -> Symbol | Literal[Unknown.UNKNOWN] | None:
    """The declaration that a descriptor's `module.Name` stands for. An imported name does not count."""
    module_name, _, name = identity.rpartition(".")
    path = package.module_path(module_name)
    if not module_name or not may_be_module(snapshot, path):
        return None
    return declared(snapshot, path).get(name)


def identity_of(package: Package, symbol: Symbol) -> str | None:
    """How a package's descriptor would name a declaration; None if it belongs to another package."""
    if not symbol.path.is_relative_to(package.source_root):
        return None
    module_name = package.module_name(symbol.path)
    return None if module_name.startswith(".") else f"{module_name}.{symbol.name}"


def by_identity(snapshot: Snapshot, package: Package, *forms: Form) -> dict[str, Symbol]:
    """The package's declarations of these forms, each under the name that a descriptor would give it."""
    symbols = (symbol for symbol in package_symbols(snapshot, package) if symbol.form in forms)
    module_name = cache(package.module_name)
    return {f"{module_name(symbol.path)}.{symbol.name}": symbol for symbol in symbols}
