"""Finds the hazards that each worker reaches, and the types that cannot be copied to a worker."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from aug_lsp.base.memo import query
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.call_chain import CallChain
from aug_lsp.semantics.flow.call_graph import CallGraph, Hazard
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import ERROR, Type

Hop: TypeAlias = tuple[Key, Key]
"""A caller and its callee."""
Route: TypeAlias = tuple[Hazard, CallChain[Hop]]


@query
def worker_hazards(snapshot: Snapshot, package: Package) -> Mapping[Key, tuple[Route, ...]]:
    """For each function started as a worker, a shortest call chain to each hazard that it reaches."""
    graph = CallGraph(snapshot, package)
    entries = dict.fromkeys(key for path in source_tree(snapshot, package).modules for key in _entries(snapshot, path))
    forward: dict[Key, list[Key]] = {}
    backward: dict[Key, list[Key]] = defaultdict(list)
    pending = list(entries)
    while pending:
        key = pending.pop()
        if key not in forward:
            forward[key] = graph.reached_by_worker(key)
            pending += forward[key]
            for callee in forward[key]:
                backward[callee].append(key)
    hazards = {key: hazard for key in forward if isinstance(hazard := graph.hazard(key), Hazard)}
    routes: dict[Key, list[Route]] = defaultdict(list)
    # Search from the entries or from the hazards, whichever are fewer.
    if len(entries) <= len(hazards):
        for entry in entries:
            routes[entry] += ((hazards[end], way) for end, way in _ways(entry, forward).items() if end in hazards)
    else:
        for end, hazard in hazards.items():
            for entry, way in _ways(end, backward).items():
                if entry in entries:
                    hops = tuple((caller, callee) for callee, caller in reversed(way.steps))
                    routes[entry].append((hazard, CallChain(hops, way.skipped)))
    return {entry: tuple(found) for entry, found in routes.items() if found}


@query
def _entries(snapshot: Snapshot, path: Path) -> tuple[Key, ...]:
    starts = (start for body in walked(snapshot, path).all_bodies for start in body.workers)
    return tuple(start.entry.key for start in starts if start.entry.key is not None)


def _ways(origin: Key, links: Mapping[Key, Sequence[Key]]) -> dict[Key, CallChain[Hop]]:
    ways: dict[Key, CallChain[Hop]] = {origin: CallChain()}
    pending = deque([origin])
    while pending:
        key = pending.popleft()
        for neighbour in links.get(key, ()):
            if neighbour not in ways:
                ways[neighbour] = ways[key].extended((key, neighbour))
                pending.append(neighbour)
    return ways


def uncopyable(lookup: Lookup, type_: Type) -> tuple[Type, str] | None:
    """A part of the type that is certainly not plain data, and what it is instead."""
    seen: set[object] = set()
    pending = [type_]
    while pending:
        part = pending.pop()
        if part.builtin in ("Shared", "Task", "Error"):
            return part, {"Shared": "shared state", "Task": "a task", "Error": "an interface"}[part.name]
        if part.symbol is None:
            pending += part.arguments
            continue
        if part.is_resource or is_abstract(part.symbol):
            return part, "a resource" if part.is_resource else "an interface"
        # Visit each declaration once, since a generic record may hold an ever larger version of itself.
        if part.symbol in seen:
            continue
        seen.add(part.symbol)
        shape, fields = lookup.shape(part.symbol), list(lookup.fields(part))
        if part.symbol.form is Form.CLASS:
            if lookup.fits(part, ERROR) is False:
                return part, "a class with behaviour"
            if shape.annotated or "drop" in shape.methods or any(f.mutable or f.owned or f.injected for f in fields):
                return part, "a class with an interceptor, a `drop` or a field that is not plain data"
        pending += (*shape.options, *(field.type for field in fields))
    return None
