"""Infers each function's `uses` and `changes` from its body, file by file along the imports."""

from collections import defaultdict, deque
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.memo import query
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.effect_clauses import NO_EFFECTS, UNKNOWN_EFFECTS, Effects, Use, written_effects
from aug_lsp.semantics.flow.effect_sites import CallSite, Change, may_have_effects, sites_in
from aug_lsp.semantics.names.import_order import may_consult
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.syntax import nodes

# A generic function that wraps its capability's argument on each recursion would have uses without end.
_LARGEST_CAPABILITY = 8


def effects_of(snapshot: Snapshot, path: Path, callee: Signature) -> Effects:
    """A function's written or inferred effects with those of its interceptors, as code in `path` sees them."""
    key = callee.key
    if key is None or not (may_have_effects(callee) or callee.is_extern):
        return NO_EFFECTS
    if not (callee.has_body or callee.intercepted) or package_of(snapshot, key.symbol.path).kind == "standard":
        return _written(snapshot, key)
    if key.symbol.path == path or may_consult(snapshot, path, key.symbol.path, _solved):
        return _inferred(snapshot, key)
    return UNKNOWN_EFFECTS


def infers(body: TypedBody, keyword: str) -> bool:
    """True if the body decides the function's `uses` or `changes`. Those of `drop` and constructors are fixed."""
    node = body.node
    if type(node) is not nodes.Function or node.body is None or node.name.text == "drop":
        return False
    return getattr(node.signature, keyword) is None


@query
def _written(snapshot: Snapshot, key: Key) -> Effects:
    return written_effects(snapshot, key.symbol.path).get(key, NO_EFFECTS)


@query
def _inferred(snapshot: Snapshot, key: Key) -> Effects:
    """Other files use this query, so that only a change of these effects invalidates them."""
    return _solved(snapshot, key.symbol.path).get(key, UNKNOWN_EFFECTS)


@query
def _solved(snapshot: Snapshot, path: Path) -> Mapping[Key, Effects]:
    return _Solver(snapshot, path).solve()


class _Edge(Struct, frozen=True):
    """A call, or an interceptor, through which effects pass to `caller`."""

    caller: Key
    site: CallSite
    passes_uses: bool = True
    passes_changes: bool = True


class _Solver:
    """Spreads effects from callees to callers with a worklist, so that each effect crosses each call once."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self._snapshot = snapshot
        self._path = path
        self._lookup = Lookup(snapshot, path)
        self._bodies = typed(snapshot, path).bodies
        self._uses: dict[Key, dict[Use, Key]] = defaultdict(dict)
        self._changes: dict[Key, set[str]] = defaultdict(set)
        self._incomplete: set[Key] = set()
        self._callers: dict[Key, list[_Edge]] = defaultdict(list)
        self._news: deque[tuple[Key, Effects]] = deque()

    def solve(self) -> dict[Key, Effects]:
        written, scopes = written_effects(self._snapshot, self._path), file_scopes(self._snapshot, self._path)
        for key, body in self._bodies.items():
            checkpoint()
            if key in written:
                self._add(key, written[key])
            self._intercept(key, body)
            infers_uses, infers_changes = infers(body, "uses"), infers(body, "changes")
            if not (infers_uses or infers_changes):
                continue
            if infers_uses and body.owner is not None:
                self._implement_capabilities(key, body)
            if body.damaged or _runs_unknown_code(body):
                self._add(key, UNKNOWN_EFFECTS)
            sites = sites_in(body, scopes)
            if infers_changes and sites.changes:
                self._add(key, Effects(changes=frozenset(change.input for change in sites.changes)))
            for site in sites.calls:
                self._connect(_Edge(key, site, infers_uses, infers_changes))
        while self._news:
            checkpoint()
            callee, news = self._news.popleft()
            for edge in self._callers.get(callee, ()):
                self._cross(edge, news)
        return {key: self._effects(key) for key in self._bodies}

    def _effects(self, key: Key) -> Effects:
        if key not in self._uses and key not in self._changes and key not in self._incomplete:
            return NO_EFFECTS
        return Effects(self._uses[key], frozenset(self._changes[key]), key not in self._incomplete)

    def _connect(self, edge: _Edge) -> None:
        callee = edge.site.callee
        if callee.key is not None and callee.key in self._bodies:
            self._callers[callee.key].append(edge)
        elif callee.key is not None and callee.key.symbol.path == self._path:
            self._cross(edge, _written(self._snapshot, callee.key))
        else:
            self._cross(edge, effects_of(self._snapshot, self._path, callee))

    def _cross(self, edge: _Edge, effects: Effects) -> None:
        site = edge.site
        uses = {use.specialised(site.bindings): source for use, source in effects.uses.items() if edge.passes_uses}
        changed = effects.changed_inputs & site.inputs.keys() if edge.passes_changes else ()
        self._add(edge.caller, Effects(uses, frozenset(site.inputs[name].input for name in changed), effects.complete))

    def _add(self, key: Key, effects: Effects) -> None:
        uses = {use: source for use, source in effects.uses.items() if use not in self._uses[key]}
        small = {use: source for use, source in uses.items() if _is_small(use)}
        changes = effects.changes - self._changes[key] if effects.changes else effects.changes
        is_newly_incomplete = (not effects.complete or len(small) < len(uses)) and key not in self._incomplete
        if small or changes or is_newly_incomplete:
            self._uses[key].update(small)
            self._changes[key].update(changes)
            if is_newly_incomplete:
                self._incomplete.add(key)
            self._news.append((key, Effects(small, changes, not is_newly_incomplete)))

    def _implement_capabilities(self, key: Key, body: TypedBody) -> None:
        """A capability's operation is a use even where its implementation does nothing."""
        for parent in self._lookup.lineage(body.owner)[1:] if body.owner and key.symbol.form is Form.CLASS else ():
            shape = self._lookup.shape_of(parent)
            if not shape.complete:
                self._add(key, UNKNOWN_EFFECTS)
            elif parent.symbol and parent.form is Form.CAPABILITY and key.member in shape.methods:
                promised = _written(self._snapshot, Key(parent.symbol, key.member))
                uses = {use.specialised(shape.bindings(parent)): key for use in promised.uses}
                self._add(key, Effects(uses, complete=promised.complete))

    def _intercept(self, key: Key, body: TypedBody) -> None:
        """An interceptor's effects count for its target. Those of a constructor are reported, and go no further."""
        for annotation in body.node.annotations if isinstance(body.node, nodes.Function | nodes.Extern) else ():
            symbol = scope(self._snapshot, self._path).get(annotation.name.text)
            around = self._lookup.signature(Key(symbol, "around")) if isinstance(symbol, Symbol) else None
            if around is None:
                self._add(key, UNKNOWN_EFFECTS)
                continue
            mapped = {item.label.text: item.value for item in annotation.arguments if item.label}
            inputs = {
                item.label: Change(annotation, _text(mapped.get(item.label)) or item.label)
                for item in around.parameters
            }
            self._connect(_Edge(key, CallSite(annotation.name, around, {}, inputs)))


def _runs_unknown_code(body: TypedBody) -> bool:
    return any(
        type(node) is nodes.Markup
        or (type(node) is nodes.Call and node not in body.calls and _text(node.callee) != "next")
        for node in body.types
    )


def _is_small(use: Use) -> bool:
    return use.capability is None or use.capability.size <= _LARGEST_CAPABILITY


def _text(node: nodes.Node | None) -> str | None:
    return node.text if isinstance(node, nodes.Name) else None
