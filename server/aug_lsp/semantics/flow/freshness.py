"""Proves that a function returns only new objects, which its caller may then own or change.

The proof is as coarse as the compiler's: it follows which locals hold a new object, and forgets them all as soon as
any new object is passed on or stored.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.import_order import may_consult
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.branches import literal_truth
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import COLLECTIONS, SCALARS, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import children

_NOT_REFERENCES = SCALARS | {"void", "null"}
_CONSTRUCTED = (Form.CLASS, Form.RECORD)
_Verdicts = Mapping[Key, bool | None]


def is_reference(type_: Type) -> bool:
    return type_.is_known and type_.builtin not in _NOT_REFERENCES


def is_constructor(callee: Signature) -> bool:
    return callee.key is not None and not callee.key.member and callee.key.symbol.form in _CONSTRUCTED


def gives_fresh(snapshot: Snapshot, path: Path, callee: Signature) -> bool | None:
    """Whether a call that does not return `own` gives a new object; None if that cannot be known."""
    if callee.key is None:
        return callee.name in COLLECTIONS or callee.name == "Shared"
    if is_constructor(callee):
        return None if callee.intercepted else True
    if not callee.has_body:
        return False
    return _fresh(snapshot, callee.key) if _is_readable(snapshot, path, callee.key, _fresh_in) else None


def gives_unattached_resource(snapshot: Snapshot, path: Path, callee: Signature) -> bool | None:
    """Whether the result comes straight from an extern, through plain wrappers, and so holds none of the arguments."""
    if callee.key is None or callee.key.member or callee.intercepted:
        return False
    if callee.result is None or not callee.result.is_resource or not callee.has_body:
        return callee.is_extern and callee.result is not None and callee.result.is_resource
    return _unattached(snapshot, callee.key) if _is_readable(snapshot, path, callee.key, _unattached_in) else None


def _is_readable(snapshot: Snapshot, path: Path, key: Key, solve: Callable[[Snapshot, Path], _Verdicts]) -> bool:
    # The bundled standard library has other bodies than the real one.
    if package_of(snapshot, key.symbol.path).kind == "standard":
        return False
    return key.symbol.path == path or may_consult(snapshot, path, key.symbol.path, solve)


@query
def _fresh(snapshot: Snapshot, key: Key) -> bool | None:
    return _fresh_in(snapshot, key.symbol.path).get(key)


@query
def _unattached(snapshot: Snapshot, key: Key) -> bool | None:
    return _unattached_in(snapshot, key.symbol.path).get(key)


@query
def _fresh_in(snapshot: Snapshot, path: Path) -> _Verdicts:
    def outside(callee: Signature) -> bool | None:
        if callee.key is None:
            return callee.name in COLLECTIONS or callee.name == "arguments"
        return True if callee.owned else None if callee.owned is None else gives_fresh(snapshot, path, callee)

    bodies = typed(snapshot, path).bodies
    chosen = {key: body for key, body in bodies.items() if body.signature and not body.signature.owned}
    return _solve(chosen, outside, literals_count=True)


@query
def _unattached_in(snapshot: Snapshot, path: Path) -> _Verdicts:
    chosen = {key: body for key, body in typed(snapshot, path).bodies.items() if body.result.is_resource}
    return _solve(chosen, lambda callee: gives_unattached_resource(snapshot, path, callee), literals_count=False)


def _solve(
    chosen: Mapping[Key, TypedBody], outside: Callable[[Signature], bool | None], literals_count: bool
) -> _Verdicts:
    """Proves each function after its callees. A recursive call gives nothing new."""
    bodies = {key: body for key, body in chosen.items() if isinstance(body.node, nodes.Function) and body.node.body}
    verdicts: dict[Key, bool | None] = {}

    def callees(key: Key) -> list[Key]:
        return [call.callee.key for call in bodies[key].calls.values() if call.callee.key and call.callee.key in bodies]

    def is_new(callee: Signature) -> bool | None:
        return verdicts.get(callee.key, False) if callee.key and callee.key in bodies else outside(callee)

    for circle in components(bodies, callees):
        checkpoint()
        verdicts |= {key: _Proof(bodies[key], is_new, literals_count).verdict() for key in circle}
    return verdicts


class _Proof:
    def __init__(self, body: TypedBody, is_new: Callable[[Signature], bool | None], literals_count: bool) -> None:
        self._body = body
        self._is_new = is_new
        self._literals_count = literals_count
        self._fresh: frozenset[str] = frozenset()
        """The locals that hold a new object."""
        self._jumps: list[frozenset[str]] = []
        self._holds = True
        self._is_doubtful = body.damaged

    def verdict(self) -> bool | None:
        node, result = self._body.node, self._body.result
        if not is_reference(result) or not isinstance(node, nodes.Function) or node.body is None:
            return False if result.is_known else None
        self._block(node.body)
        if self._is_doubtful:
            return None
        # An interceptor may return something else.
        return None if self._holds and node.annotations else self._holds

    def _block(self, block: nodes.Block) -> None:
        for statement in block.statements:
            self._statement(statement)
            if not self._body.falls_through(statement):
                return

    def _statement(self, node: nodes.Statement) -> None:
        match node:
            case nodes.Return():
                self._holds &= node.value is not None and self._evaluate(node.value)
            case nodes.Declare(name=target) | nodes.Assign(target=target):
                is_fresh = self._evaluate(node.value)
                if isinstance(target, nodes.Name) and target not in self._body.fields:
                    self._name(target, is_fresh)
                elif is_fresh:
                    self._fresh = frozenset()
            case nodes.Freeze():
                is_fresh, is_frozen_result = self._evaluate(node.value), self._body.result.immutable
                self._fresh = self._fresh if is_frozen_result else frozenset()
                self._name(node.name, is_fresh and is_frozen_result)
            case nodes.Break() | nodes.Continue():
                self._jumps.append(self._fresh)
            case nodes.If():
                self._if(node)
            case nodes.Match():
                self._evaluate(node.subject)
                self._join([self._branch(arm.body) for arm in node.arms])
            case nodes.Try():
                if node.always is not None:
                    self._join([self._fresh, self._branch(node.always)])
                self._join([self._branch(block) for block in (node.body, *(catch.body for catch in node.catches))])
            case nodes.For(source=value) | nodes.While(condition=value):
                self._evaluate(value)
                outer, self._jumps = self._jumps, [self._fresh]
                self._block(node.body)
                self._join([self._fresh, *self._jumps])
                self._jumps = outer
            case nodes.Scope() | nodes.Unsafe() | nodes.Borrow() | nodes.Lock():
                self._block(node.body)
            case nodes.Evaluate() | nodes.Throw() | nodes.Destructure() | nodes.WaitInto():
                self._evaluate(node.value)

    def _if(self, node: nodes.If) -> None:
        ends = []
        for branch in node.branches:
            self._evaluate(branch.condition)
            literal = literal_truth(branch.condition)
            if literal is not False:
                ends.append(self._branch(branch.body))
            if literal is True:
                break
        else:
            ends.append(self._branch(node.otherwise) if node.otherwise else self._fresh)
        self._join(ends)

    def _branch(self, block: nodes.Block) -> frozenset[str] | None:
        """The fresh locals at the end of a block that may not run; None if it does not fall through."""
        before = self._fresh
        self._block(block)
        end, self._fresh = self._fresh, before
        return end if self._body.falls_through(block) else None

    def _join(self, ends: Iterable[frozenset[str] | None]) -> None:
        self._fresh = self._fresh.intersection(*(end for end in ends if end is not None))

    def _name(self, name: nodes.Name, is_fresh: bool) -> None:
        if is_fresh != (name.text in self._fresh):
            self._fresh ^= {name.text}

    def _evaluate(self, node: nodes.Node) -> bool:
        """True if the expression gives a new object. One that is passed on or stored inside it spoils every local."""
        if isinstance(node, nodes.Name):
            return node.text in self._fresh or (self._literals_count and node in self._body.functions)
        if isinstance(node, nodes.Call):
            callee = node.callee.text if isinstance(node.callee, nodes.Name) else None
            if self._any_fresh(argument.value for argument in node.arguments) and callee not in ("print", "next"):
                self._fresh = frozenset()
            call = self._body.calls.get(node)
            verdict = False if callee is None else self._is_new(call.callee) if call else None
            self._is_doubtful |= verdict is None
            return bool(verdict)
        parts = children(node)
        if isinstance(node, nodes.MapLiteral):
            parts = [part for entry in node.entries for part in (entry.key, entry.value)]
        is_literal = isinstance(node, nodes.Collection | nodes.MapLiteral | nodes.Comprehension | nodes.Closure)
        if isinstance(node, nodes.Closure) or (self._any_fresh(parts) and is_literal):
            self._fresh = frozenset()
        return is_literal and self._literals_count

    def _any_fresh(self, parts: Iterable[nodes.Node]) -> bool:
        return True in [self._evaluate(part) for part in parts]
