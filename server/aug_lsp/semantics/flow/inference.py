"""Infers each function's errors and parameter bounds from its body, file by file along the imports."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.memo import query
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.bodies import walk_body, walk_loose_items
from aug_lsp.semantics.flow.results import Body, Raise
from aug_lsp.semantics.names.import_order import may_consult
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.types.infer.bodies import top_level_statements
from aug_lsp.semantics.types.infer.files import inferred_result, typed
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.signatures import Bounds, Key, Signature
from aug_lsp.semantics.types.types import ERROR, UNTYPED, Type, substitute

# A generic function that wraps its own error on each recursion would have errors without end.
_LARGEST_ERROR = 4

Origin: TypeAlias = tuple[Raise, Type] | None
"""Where an error comes out, and what it is called there. None if a written `unless` lists it."""


class Walked(Struct, frozen=True, eq=False):
    bodies: dict[Key, Body]
    loose: list[Body]

    @property
    def all_bodies(self) -> list[Body]:
        return [*self.bodies.values(), *self.loose]


class Solution(Struct, frozen=True, eq=False):
    errors: dict[Key, dict[Type, Origin]] = {}
    bounds: dict[Key, dict[str, Bounds]] = {}


class Summary(Struct, frozen=True):
    """A body's inferred errors and bounds. It has no offsets, so most edits leave other files' results valid."""

    errors: frozenset[Type] = frozenset({UNTYPED})
    bounds: dict[str, Bounds] = {}


@query
def walked(snapshot: Snapshot, path: Path) -> Walked:
    model = typed(snapshot, path)
    file = FileContext(snapshot, path, file_scopes(snapshot, path), partial(inferred_result, snapshot, path))
    bodies = {key: walk_body(file, body) for key, body in model.bodies.items()}
    items = module(snapshot, path).items
    found = Walked(bodies, walk_loose_items(file, items, model.loose))
    for body in found.all_bodies:
        if body.may_lend:
            # Most files of plain wrappers never need this pass, so it is imported late.
            from aug_lsp.semantics.flow.loans.bodies import check_loans

            check_loans(file, body, () if body.node else top_level_statements(items))
    return found


@query
def solved(snapshot: Snapshot, path: Path) -> Solution:
    bodies = walked(snapshot, path).bodies
    inference = Inference(snapshot, path, Solution({key: {} for key in bodies}, {key: {} for key in bodies}))
    _spread_errors(inference, bodies)
    _spread_bounds(inference, bodies)
    return inference.solution


class Inference:
    """The inferred facts as one file sees them. It must not outlive the query that made it."""

    def __init__(self, snapshot: Snapshot, path: Path, solution: Solution | None = None) -> None:
        self.snapshot = snapshot
        self.path = path
        self.lookup = Lookup(snapshot, path)
        self._solution = solution

    @property
    def solution(self) -> Solution:
        if self._solution is None:
            self._solution = solved(self.snapshot, self.path)
        return self._solution

    def errors_of(self, source: Type | Signature) -> Iterable[Type]:
        if isinstance(source, Type):
            return (source,)
        if source.fixed_errors is not None or source.key is None:
            return source.fixed_errors or ()
        if self.lookup.is_home(source.key.symbol):
            return self.solution.errors.get(source.key, (UNTYPED,))
        return sorted(self._summary(source.key).errors, key=error_order)

    def bounds_of(self, callee: Signature, label: str) -> Bounds | None:
        if not callee.has_body or callee.key is None:
            return next((parameter.bounds for parameter in callee.parameters if parameter.label == label), None)
        if self.lookup.is_home(callee.key.symbol):
            return self.solution.bounds.get(callee.key, {}).get(label)
        return self._summary(callee.key).bounds.get(label)

    def escaping(self, site: Raise) -> Iterator[tuple[Type, Type]]:
        """Each error that escapes the `catch` clauses around a site, as (its type there, its type in the callee)."""
        if site.only_if and not any(map(self.is_handled, site.only_if)):
            return
        for original in self.errors_of(site.source):
            error = self.uncaught(site, original, site.caught)
            if error is not None:
                yield error, original

    def uncaught(self, site: Raise, original: Type, clauses: Iterable[Type]) -> Type | None:
        """The error if it escapes the clauses; None if one catches it, and `UNTYPED` if that is not known."""
        error = original if site.bindings is None else substitute(original, site.bindings)
        error = error if error.is_known else UNTYPED
        verdicts = {clause == ERROR or self.lookup.fits(error, clause) for clause in clauses}
        if True in verdicts:
            return None
        return UNTYPED if None in verdicts or error.size > _LARGEST_ERROR else error

    def is_handled(self, site: Raise) -> bool:
        """True if a known error of the site ends in the last of its `catch` clauses."""
        for original in self.errors_of(site.source):
            error = self.uncaught(site, original, site.caught[:-1])
            if error is not None and error.is_known and self.uncaught(site, original, site.caught[-1:]) is None:
                return True
        return False

    def _summary(self, key: Key) -> Summary:
        is_visible = may_consult(self.snapshot, self.path, key.symbol.path, solved)
        return _summary(self.snapshot, key) if is_visible else Summary()


def error_order(error: Type) -> tuple[str, str]:
    return str(error), str(error.symbol.path) if error.symbol else ""


def _spread_errors(inference: Inference, bodies: Mapping[Key, Body]) -> None:
    """Propagate errors from callees to callers with a worklist, so each error crosses each call once."""
    errors = inference.solution.errors
    callers: dict[Key | None, list[tuple[Key, Raise]]] = defaultdict(list)
    news: deque[tuple[Key, Type]] = deque()

    def add(key: Key, error: Type | None, origin: Origin) -> None:
        if error is not None and error not in errors[key]:
            errors[key][error] = origin
            news.append((key, error))

    for key, body in bodies.items():
        checkpoint()
        written = body.signature.unless if body.signature else None
        for error in (UNTYPED,) if written is None and body.damaged else written or ():
            add(key, error, None)
        for site in body.layers if written is not None or body.damaged else (*body.raises, *body.layers):
            callee = site.source
            # Whether a wait is skipped depends on the errors that are being inferred, so that is only checked.
            if site.only_if:
                continue
            if isinstance(callee, Signature) and callee.fixed_errors is None and callee.key in bodies:
                callers[callee.key].append((key, site))
            else:
                for error, original in inference.escaping(site):
                    add(key, error, (site, original))
    while news:
        checkpoint()
        thrower, original = news.popleft()
        for key, site in callers.get(thrower, ()):
            add(key, inference.uncaught(site, original, site.caught), (site, original))


def _spread_bounds(inference: Inference, bodies: Mapping[Key, Body]) -> None:
    bounds = inference.solution.bounds
    wrappers: dict[tuple[Key | None, str], list[tuple[Key, str]]] = defaultdict(list)
    news: list[tuple[Key, str, Bounds | None]] = []
    for key, body in bodies.items():
        # An interceptor may change an argument, and a class may replace an interface's body.
        if body.layers or body.damaged or is_abstract(key.symbol):
            continue
        for handed in body.forwardings:
            if handed.callee.key in bodies and handed.callee.has_body:
                wrappers[handed.callee.key, handed.callee_label].append((key, handed.label))
            else:
                news.append((key, handed.label, inference.bounds_of(handed.callee, handed.callee_label)))
    while news:
        key, label, found = news.pop()
        known = bounds[key].get(label, Bounds())
        if found is not None and (tighter := known.within(found)) != known:
            bounds[key][label] = tighter
            news += ((*wrapper, tighter) for wrapper in wrappers.get((key, label), ()))


@query
def _summary(snapshot: Snapshot, key: Key) -> Summary:
    solution = solved(snapshot, key.symbol.path)
    return Summary(frozenset(solution.errors[key]), solution.bounds[key]) if key in solution.errors else Summary()
