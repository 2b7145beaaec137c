"""The call graph, and the declarations in it that a worker must not reach."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Symbol, Unknown, declaration, declared
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.native.unpaired import wanting_entries
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.outline import outline
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

_REASONS = {
    "not-worker-safe": "is not `workerSafe`",
    "undescribed": "is plain C, with no entry to declare it `workerSafe`",
    "value-abi": "uses the value ABI, which is never safe on a worker",
    "resolve": "has a `resolve` field, and a worker has no bindings",
}


class Hazard(Struct, frozen=True):
    """Something that a worker must not reach."""

    symbol: Symbol
    kind: Literal["not-worker-safe", "undescribed", "value-abi", "resolve"]

    @property
    def fault(self) -> str:
        return _REASONS[self.kind]

    @property
    def reason(self) -> str:
        return f"`{self.symbol.name}` {self.fault}"


class Edges(Struct, frozen=True):
    callees: tuple[Key, ...] = ()
    receivers: tuple[Key, ...] = ()
    opaque: bool = False
    schedules: bool = False
    """True if it starts a task or calls `mapWorkers`."""


class CallGraph:
    """Answers reachability questions for a package. It must not outlive the query that made it."""

    def __init__(self, snapshot: Snapshot, package: Package) -> None:
        self.snapshot = snapshot
        self.package = package
        self.lookup = Lookup(snapshot)

    def called(self, key: Key) -> list[Key]:
        """The direct callees. An interface's method counts as calling each of its implementations."""
        found = list(edges(self.snapshot, key).callees)
        if key.member is not None and is_abstract(key.symbol):
            heirs = implementers(self.snapshot, self.package).get(key.symbol, ())
            for heir in heirs:
                method = self.lookup.method(Type(heir.name, heir), key.member)
                found += [method[0].key] if method and method[0].key else []
        return found

    def reached_by_worker(self, key: Key) -> list[Key]:
        """The successors in the compiler's worker check: a class reaches all its methods, an interface its classes."""
        own, symbol = edges(self.snapshot, key), key.symbol
        found = [*own.callees, *own.receivers]
        if key.member is not None or not (is_abstract(symbol) or symbol.form in (Form.CLASS, Form.RECORD)):
            return found
        itself = Type(symbol.name, symbol)
        ancestors = [parent.symbol for parent in self.lookup.lineage(itself) if parent.symbol]
        for name in sorted(self.lookup.method_names(itself)):
            method = self.lookup.method(itself, name)
            found += [method[0].key] if method and method[0].key else []
        if is_abstract(symbol):
            heirs = implementers(self.snapshot, self.package).get(symbol, ())
            found += map(Key, (*(heir for heir in heirs if not is_abstract(heir)), *ancestors[1:]))
        return found

    def hazard(self, key: Key) -> Hazard | Literal[Unknown.UNKNOWN] | None:
        if key.symbol.form is Form.EXTERN:
            return _extern_hazard(self.snapshot, key.symbol)
        if key.member is None and any(field.injected for field in self.lookup.shape(key.symbol).fields):
            return Hazard(key.symbol, "resolve") if key.symbol.form is Form.CLASS else None
        return UNKNOWN if edges(self.snapshot, key).opaque else None


@query
def edges(snapshot: Snapshot, key: Key) -> Edges:
    """A body's outgoing edges. The standard library has none: we hold only stubs, and it calls no package's externs."""
    if package_of(snapshot, key.symbol.path).kind == "standard":
        return Edges()
    body = walked(snapshot, key.symbol.path).bodies.get(key)
    if body is None:
        return Edges(opaque=key.symbol.form is not Form.EXTERN and not is_abstract(key.symbol))
    return Edges(tuple(body.callees), tuple(body.receivers), body.opaque or body.damaged, body.schedules is not None)


@query
def implementers(snapshot: Snapshot, package: Package) -> Mapping[Symbol, tuple[Symbol, ...]]:
    """For each interface, what implements or extends it, directly or not, in a package and its dependencies."""
    found: dict[Symbol, list[Symbol]] = defaultdict(list)
    for member in (package, *all_dependencies(snapshot, package)):
        for path in source_tree(snapshot, member).modules:
            for heir, ancestor in _inheritance(snapshot, path):
                found[ancestor].append(heir)
    return {ancestor: tuple(heirs) for ancestor, heirs in found.items()}


@query
def _inheritance(snapshot: Snapshot, path: Path) -> tuple[tuple[Symbol, Symbol], ...]:
    lookup, entries = Lookup(snapshot, path), outline(snapshot, path)
    return tuple(
        (heir, ancestor.symbol)
        for heir in sorted(declared(snapshot, path).symbols(), key=lambda symbol: symbol.name)
        if heir.name in entries and entries[heir.name].shape
        for ancestor in lookup.lineage(Type(heir.name, heir))[1:]
        if ancestor.symbol
    )


@query
def _extern_hazard(snapshot: Snapshot, symbol: Symbol) -> Hazard | Literal[Unknown.UNKNOWN] | None:
    # This query can be rerun for an extern that an edit has just removed.
    if declared(snapshot, symbol.path).get(symbol.name) != symbol:
        return UNKNOWN
    node, described = declaration(snapshot, symbol), module_entries(snapshot, symbol.path)
    if isinstance(node, nodes.Extern) and node.value_abi:
        return UNKNOWN if symbol.name in described.functions else Hazard(symbol, "value-abi")
    entry = described.functions.get(symbol.name)
    if entry is None:
        is_plain = described.complete and symbol not in wanting_entries(snapshot, package_of(snapshot, symbol.path))
        return Hazard(symbol, "undescribed") if is_plain else UNKNOWN
    return UNKNOWN if "workerSafe" in entry.faulty else None if entry.worker_safe else Hazard(symbol, "not-worker-safe")
