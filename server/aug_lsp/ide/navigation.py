"""Go to definition, declaration and implementation, find references, and highlights, across August, JSON and C."""

from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.text import Location
from aug_lsp.contract.entries import Pointer
from aug_lsp.ide.hover.inferred_facts import symbols_behind
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.occurrences import found_at, found_everywhere, found_in, is_declaration
from aug_lsp.ide.names.targets import (
    CSymbol,
    Input,
    Local,
    Member,
    ModulePath,
    Role,
    Target,
    callable_of,
    home_of,
    key_of,
)
from aug_lsp.ide.results import Highlight
from aug_lsp.project.layout import DESCRIPTOR, EXPORT
from aug_lsp.project.native import descriptor, entries
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot, is_file
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.bindings import function_entry, resolve_identity, resource_entry
from aug_lsp.semantics.types.definitions import defining_name


def definition(snapshot: Snapshot, path: Path, offset: int) -> list[Location]:
    """Goes from a use to its declaration, from an extern to its entry, on to the prototype, and back to August."""
    for found in found_at(snapshot, path, offset):
        target = found.occurrence.target
        if isinstance(target, CSymbol):
            prototypes = in_c.prototypes_of(snapshot, target)
            if path.name == DESCRIPTOR:
                return prototypes or _declared_at(snapshot, target)
            if prototypes and found.location not in prototypes:
                return prototypes
            return _declared_at(snapshot, target) or _described_at(snapshot, target)
        if target is not None:
            return (is_declaration(found) and _described_at(snapshot, target)) or _declared_at(snapshot, target)
    return []


def declaration(snapshot: Snapshot, path: Path, offset: int) -> list[Location]:
    """The declaration in August source, even when starting from a descriptor or a header."""
    return [place for target in target_at(snapshot, path, offset) for place in _declared_at(snapshot, target)]


def implementation(snapshot: Snapshot, path: Path, offset: int) -> list[Location]:
    """The C definitions that a call ends in, or a resource's release; else their prototypes or descriptor symbols."""
    places = []
    for target in target_at(snapshot, path, offset):
        for symbol in [target] if isinstance(target, CSymbol) else symbols_behind(snapshot, target):
            places += native_places(snapshot, symbol)
    return places


def native_places(snapshot: Snapshot, symbol: CSymbol) -> list[Location]:
    """A C symbol's definitions; else its prototypes; else where the descriptor names it."""
    return (
        in_c.definitions_of(snapshot, symbol) or in_c.prototypes_of(snapshot, symbol) or _described_at(snapshot, symbol)
    )


def references(
    snapshot: Snapshot, path: Path, offset: int, include_declaration: bool = True, others: Iterable[Package] = ()
) -> list[Location]:
    """All uses of a name. A search for an extern also finds its C symbol, and the other way round."""
    packages = [package_of(snapshot, path), *others]
    places = set()
    for target in target_at(snapshot, path, offset):
        for each in (target, *_counterparts(snapshot, target)):
            found = found_everywhere(snapshot, each, packages)
            places |= {item.location for item in found if include_declaration or not is_declaration(item)}
    return sorted(places)


def highlights(snapshot: Snapshot, path: Path, offset: int) -> list[Highlight]:
    marks = {
        found.location: found.occurrence.role in (Role.DECLARATION, Role.ASSIGNED)
        for target in target_at(snapshot, path, offset)
        for found in found_in(snapshot, path, target)
    }
    return [Highlight(location, writes) for location, writes in sorted(marks.items())]


def target_at(snapshot: Snapshot, path: Path, offset: int) -> list[Target]:
    """What the name under the cursor refers to, as a list of at most one."""
    return [found.occurrence.target for found in found_at(snapshot, path, offset) if found.occurrence.target][:1]


def _counterparts(snapshot: Snapshot, target: Target) -> list[Symbol | CSymbol]:
    if isinstance(target, Symbol) and function_entry(snapshot, target):
        return list(symbols_behind(snapshot, target))
    return list(declarations_of(snapshot, target, releases=False)) if isinstance(target, CSymbol) else []


def declarations_of(snapshot: Snapshot, symbol: CSymbol, releases: bool) -> list[Symbol]:
    package, described = package_of(snapshot, symbol.root / DESCRIPTOR), entries(snapshot, symbol.root)
    identities = [entry.identity for entry in described.functions if entry.symbol == symbol.name]
    if releases:
        identities += (entry.identity for entry in described.resources if entry.release == symbol.name)
        identities += (entry.identity for entry in described.functions if entry.result.release == symbol.name)
    meanings = (resolve_identity(snapshot, package, identity) for identity in identities)
    return [meaning for meaning in meanings if isinstance(meaning, Symbol)]


def _declared_at(snapshot: Snapshot, target: Target) -> list[Location]:
    match target:
        case Local():
            return [Location(target.path, target.start, target.start + len(target.name))]
        case ModulePath():
            file = target.path if target.path.suffix == ".aug" else target.path / EXPORT
            return [Location(file, 0, 0)] if is_file(snapshot, file) else []
        case CSymbol():
            return [at for item in declarations_of(snapshot, target, True) for at in _declared_at(snapshot, item)]
        case Input() | Symbol() | Member():
            holder, label = (callable_of(target), target.name) if isinstance(target, Input) else (target, None)
            if name := defining_name(snapshot, key_of(holder), label):
                return [Location(home_of(target), name.start, name.end)]
    return []


def _described_at(snapshot: Snapshot, target: Target) -> list[Location]:
    """Where the descriptor names the target."""
    if isinstance(target, CSymbol):
        return [item.location for item in found_in(snapshot, target.root / DESCRIPTOR, target)]
    owner = target.owner if isinstance(target, Input) else target
    if not isinstance(owner, Symbol):
        return []
    function = function_entry(snapshot, owner)
    entry = function or resource_entry(snapshot, owner)
    described = descriptor(snapshot, package_of(snapshot, owner.path).root)
    if entry is None or described is None:
        return []
    pointers: list[Pointer] = [(*entry.pointer, "name")]
    if isinstance(target, Input) and function:
        indices = (index for index, view in enumerate(function.params) if view.name == target.name)
        pointers = [(*entry.pointer, "params", index, "name") for index in indices]
    strings = map(described.document.locate, pointers)
    return [Location(string.path, string.start + 1, string.end - 1) for string in strings]
