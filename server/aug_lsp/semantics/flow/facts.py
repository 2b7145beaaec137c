"""Collects the inferred facts about each function, for hover and inlay hints."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.call_graph import CallGraph, Hazard, edges
from aug_lsp.semantics.flow.inference import Inference, error_order
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Symbol
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.outline import outline
from aug_lsp.semantics.types.signatures import Bounds, Key
from aug_lsp.semantics.types.types import UNTYPED, Type

Found = TypeVar("Found")


class Facts(Struct, frozen=True):
    result: Type
    errors: tuple[Type, ...]
    errors_complete: bool
    externs: tuple[Symbol, ...]
    externs_complete: bool
    worker_safe: bool | None
    """Whether code on a worker may call it."""
    hazards: tuple[Hazard, ...]


@query
def file_facts(snapshot: Snapshot, path: Path) -> Mapping[Key, Facts]:
    """The facts of every function, method, constructor and extern in a file."""
    signatures = {
        signature.key: signature
        for entry in outline(snapshot, path).values()
        for signature in (entry.signature, *(entry.shape.methods.values() if entry.shape else ()))
        if signature is not None and signature.key is not None
    }
    graph, inference = CallGraph(snapshot, package_of(snapshot, path)), Inference(snapshot, path)

    def extern(key: Key) -> object:
        return UNKNOWN if edges(snapshot, key).opaque else key.symbol if key.symbol.form is Form.EXTERN else None

    owners = {key: Key(key.symbol) for key in signatures}
    externs = _gather(signatures, graph.called, extern)
    hazards = _gather(owners.values(), graph.reached_by_worker, graph.hazard)
    bodies, facts = typed(snapshot, path).bodies, {}
    for key, signature in signatures.items():
        errors = list(inference.errors_of(signature))
        reached = [symbol for symbol in externs[key] if isinstance(symbol, Symbol)]
        obstacles = [hazard for hazard in hazards[owners[key]] if isinstance(hazard, Hazard)]
        facts[key] = Facts(
            signature.result or (bodies[key].result if key in bodies else UNTYPED),
            tuple(sorted({error for error in errors if error.is_known}, key=error_order)),
            UNTYPED not in errors,
            tuple(sorted(reached, key=_symbol_order)),
            UNKNOWN not in externs[key],
            False if obstacles else None if hazards[owners[key]] else True,
            tuple(sorted(obstacles, key=lambda hazard: _symbol_order(hazard.symbol))),
        )
    return facts


def parameter_bounds(snapshot: Snapshot, key: Key) -> Mapping[str, Bounds]:
    """Parameter bounds by label: an extern's own, or those a wrapper inherits by always passing a parameter on."""
    inference = Inference(snapshot, key.symbol.path)
    signature = inference.lookup.signature(key)
    if signature is None:
        return {}
    return {
        item.label: bounds for item in signature.parameters if (bounds := inference.bounds_of(signature, item.label))
    }


def _gather(
    starts: Iterable[Key], successors: Callable[[Key], list[Key]], mark: Callable[[Key], Found | None]
) -> dict[Key, frozenset[Found]]:
    """For each function, the set of `mark` results over all that it reaches. A cycle of calls shares one set."""
    links: dict[Key, list[Key]] = {}
    gathered: dict[Key, frozenset[Found]] = {}
    for circle in components(starts, lambda key: links.setdefault(key, successors(key))):
        own = frozenset(found for key in circle if (found := mark(key)) is not None)
        below = {gathered[other] for key in circle for other in links[key] if other in gathered}
        gathered |= dict.fromkeys(circle, below.pop() if len(below) == 1 and not own else own.union(*below))
    return gathered


def _symbol_order(symbol: Symbol) -> tuple[str, Path]:
    return symbol.name, symbol.path
