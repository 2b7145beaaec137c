"""Infers all the bodies of a file, each after those whose results it needs."""

from collections import Counter, defaultdict, deque
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.import_order import may_consult
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.symbols import declared_nodes
from aug_lsp.semantics.types.infer.bodies import Unit, infer_body, infer_loose_items, units
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.model import TypedBody, TypingFault
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import PENDING, UNTYPED, Type

# A recursive function can wrap its own result on every round, so the rounds need a limit.
_MOST_ROUNDS = 4


class TypedFile(Struct, frozen=True, eq=False):
    bodies: dict[Key, TypedBody]
    loose: list[TypedBody]
    """The test suites and, last, the top-level statements."""

    @property
    def all_bodies(self) -> list[TypedBody]:
        return [*self.bodies.values(), *self.loose]


@query
def typed(snapshot: Snapshot, path: Path) -> TypedFile:
    inference = _FileInference(snapshot, path)
    file = FileContext(snapshot, path, file_scopes(snapshot, path), inference.result_so_far)
    inference.infer_all(file)
    return TypedFile(inference.bodies, infer_loose_items(file, module(snapshot, path).items))


def result_of(snapshot: Snapshot, path: Path, callee: Signature) -> Type:
    """A function's written or inferred result, as code in `path` sees it."""
    if callee.result is not None or callee.key is None:
        return callee.result or UNTYPED
    return inferred_result(snapshot, path, callee.key)


def inferred_result(snapshot: Snapshot, path: Path, key: Key) -> Type:
    is_visible = key.symbol.path == path or may_consult(snapshot, path, key.symbol.path, typed)
    return _result(snapshot, key) if is_visible else UNTYPED


@query
def _result(snapshot: Snapshot, key: Key) -> Type:
    """Other files use this query, so that only a change of the result invalidates them."""
    body = typed(snapshot, key.symbol.path).bodies.get(key)
    return body.result if body else UNTYPED


class _FileInference:
    """The `FileContext` refers to this, so this does not keep it: the cycle would hold each old version of the file."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self._snapshot = snapshot
        self._path = path
        self._problems = module(snapshot, path).problems
        self._units: dict[Key, Unit] = {}
        self.bodies: dict[Key, TypedBody] = {}
        self._consulted: dict[Key, None] = {}
        """The functions of this file whose inferred results the current body has used."""

    def infer_all(self, file: FileContext) -> None:
        """A body that needs the result of a later one is inferred again after it. A recursive call is `PENDING`."""
        self._units = {
            unit.signature.key: unit
            for symbol, node in declared_nodes(self._snapshot, self._path)
            for unit in units(file, symbol, node)
            if unit.signature.key is not None
        }
        pending, begun = list(reversed(self._units)), set()
        callers: dict[Key, list[Key]] = defaultdict(list)
        recursive: dict[Key, None] = {}
        while pending:
            key = pending.pop()
            if key in self.bodies:
                continue
            begun.add(key)
            body = self._infer(file, key)
            if self._consulted and (first := [other for other in self._consulted if other not in begun]):
                pending += (key, *first)
                continue
            for other in self._consulted:
                callers[other].append(key)
                if other not in self.bodies:
                    recursive[other] = None
            self.bodies[key] = body
        self._settle(file, list(recursive), callers)

    def _settle(self, file: FileContext, recursive: list[Key], callers: dict[Key, list[Key]]) -> None:
        """Infers the callers of recursive functions again with their results, until no result changes."""
        queue = deque(dict.fromkeys(caller for key in recursive for caller in callers[key]))
        queued, rounds = set(queue), Counter[Key]()
        while queue:
            key = queue.popleft()
            queued.remove(key)
            rounds[key] += 1
            earlier, body = self.bodies[key].result, self._infer(file, key)
            if rounds[key] > _MOST_ROUNDS and body.result != earlier:
                body.result = PENDING if earlier.contains(PENDING) else UNTYPED
            self.bodies[key] = body
            if body.result != earlier and rounds[key] <= _MOST_ROUNDS + 1:
                news = [caller for caller in callers[key] if caller not in queued]
                queued.update(news)
                queue += news
        for key in recursive:
            body = self.bodies[key]
            if body.result.contains(PENDING) and not body.faults:
                body.faults.append(TypingFault("recursive-result", self._units[key].node.name))

    def _infer(self, file: FileContext, key: Key) -> TypedBody:
        self._consulted = {}
        unit = self._units[key]
        body = infer_body(file, unit)
        if self._problems and any(unit.node.start <= problem.start <= unit.node.end for problem in self._problems):
            body.damaged = True
            body.result = unit.signature.result or UNTYPED
        return body

    def result_so_far(self, key: Key) -> Type:
        if key.symbol.path != self._path:
            return inferred_result(self._snapshot, self._path, key)
        if key not in self._units:
            return UNTYPED
        self._consulted[key] = None
        return self.bodies[key].result if key in self.bodies else PENDING
