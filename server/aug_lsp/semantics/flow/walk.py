"""Where the walk of a body stands: the names in scope, and what has happened on the way there."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.results import (
    Body,
    History,
    Hold,
    HoldFault,
    HoldProblem,
    Local,
    LockFault,
    Raise,
    Task,
    Value,
)
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import UNTYPED, Bindings, Type, TypeScope
from aug_lsp.syntax import nodes


class FileIndex(Struct, frozen=True):
    """What a walk finds out about names and expressions. Only an editor asks for it."""

    references: dict[nodes.Name, Local] = {}
    """Each definition and use of a variable or a parameter."""
    types: dict[nodes.Node, Type] = {}


class FileContext:
    """What the walks of one file share."""

    def __init__(self, snapshot: Snapshot, path: Path, inferred_result: Callable[[Key], Type]) -> None:
        self.names = scope(snapshot, path)
        self.lookup = Lookup(snapshot, path)
        self.types = TypeScope(self.names)
        self.inferred_result = inferred_result
        self.index: FileIndex | None = None


class Handler(Struct, frozen=True):
    """A `catch` that is being walked."""

    raises: list[Raise]
    """Those of its `try`, each with only the clauses up to this one."""
    warned: set[Local] = set()


class Loop(Struct):
    turns: list[History] = []
    exits: list[History] = []
    can_break: bool = False


class Walk:
    def __init__(self, file: FileContext, body: Body, types: TypeScope) -> None:
        self.file = file
        self.lookup = file.lookup
        self.index = file.index
        self.body = body
        self.types = types

        self.locals: dict[str, Local] = {}
        self.owner: Local | None = None
        """`self`."""
        self.unparsed: set[str] = set()
        """The words of broken statements, any of which may be a local."""
        self.ended: dict[str, Local] = {}
        """The locals whose blocks are over."""
        self._declared: list[tuple[Local, Local | None]] = []
        self._fields: dict[str, Local] = {}

        self.unsafe = False
        self.closure: nodes.Closure | None = None
        self.lock: nodes.Lock | None = None
        self.caught: tuple[Type, ...] = ()
        self.handlers: tuple[Handler, ...] = ()
        self.loop: Loop | None = None
        self.is_reachable = True
        """From the start of the innermost loop's body. A `break` that is not cannot end a `while true`."""
        self.borrows: dict[Local, nodes.Borrow] = {}
        self.conditions = 0
        """Above zero wherever a call of the function may not get to."""

        self.history: History = {}
        self.uses: list[tuple[Local, nodes.Node]] = []
        """Of owned locals, in order."""
        self.blamed: set[nodes.Node] = set()
        """The moves and loans that already have their finding."""
        self.tasks: list[Task] = []
        """Those that nothing has waited for."""
        self.consumed_fields: list[tuple[HoldFault, Local | None]] = []
        self.results: list[Type] = []

    def find(self, name: nodes.Name) -> Local | None:
        found = self.locals.get(name.text)
        if found is None and self.owner is not None:
            found = self._fields.get(name.text) or self._field_of_self(self.owner, name)
        if found is not None and found.field is None and self.index is not None:
            self.index.references[name] = found
        return found

    def may_hide(self, name: nodes.Name) -> bool:
        """Whether a name that `find` does not know may be a local or a field that did not parse."""
        owner = self.owner.type.symbol if self.owner else None
        return name.text in self.unparsed or (owner is not None and not self.lookup.shape(owner).complete)

    def _field_of_self(self, owner: Local, name: nodes.Name) -> Local | None:
        field = self.lookup.field(owner.type, name.text)
        if field is None:
            return None
        # A resource in a field without `own` is one fault, at the field.
        hold = Hold.FIELD if field.owned else Hold.UNKNOWN if field.type.is_resource else Hold.UNOWNED
        read_only = not (field.mutable or self.is_constructor or hold is Hold.UNKNOWN)
        self._fields[name.text] = Local(name.text, owner.node, field.type, hold, None, field, read_only)
        return self._fields[name.text]

    @property
    def is_constructor(self) -> bool:
        return isinstance(self.body.node, nodes.Class)

    def declare(self, local: Local) -> Local:
        self._declared.append((local, self.locals.get(local.name)))
        self.locals[local.name] = local
        if self.index is not None and local.node.text == local.name:
            self.index.references[local.node] = local
            self.index.types[local.node] = local.type
        return local

    def enter(self) -> int:
        """Open a scope. The result is for `leave`."""
        return len(self._declared)

    def leave(self, mark: int) -> list[Local]:
        """Close a scope, and return the locals that end with it."""
        ended = []
        while len(self._declared) > mark:
            local, hidden = self._declared.pop()
            ended.append(local)
            if hidden is None:
                self.ended[local.name] = self.locals.pop(local.name)
            else:
                self.locals[local.name] = hidden
        return ended

    def resolve(self, written: nodes.TypeName) -> Type:
        """A written type, checked for a resource inside a built-in generic."""
        found = self.types.resolve(written)
        if written.arguments:
            self.check_type(written, found)
        return found

    def check_type(self, written: nodes.TypeName, type_: Type) -> None:
        resource = type_.resource_inside() if type_.builtin else None
        if resource is not None:
            self.fault("in-type", written, Value(resource))
        else:
            for argument, argument_type in zip(written.arguments, type_.arguments, strict=False):
                self.check_type(argument, argument_type)

    def may_raise(self, node: nodes.Node, source: Type | Signature, bindings: Bindings | None = None) -> None:
        self.body.raises.append(Raise(node, source, bindings, self.caught, self.history))

    def lose_track(self, node: nodes.Node) -> None:
        """Something runs here that could call or throw anything."""
        self.body.opaque = True
        self.may_raise(node, UNTYPED)

    def needs_no_lock(self, node: nodes.Node, action: Signature | Literal["start", "wait", "lock"]) -> None:
        if self.lock is not None:
            self.body.faults.append(LockFault(node, action, self.lock))

    def fault(
        self,
        problem: HoldProblem,
        node: nodes.Node,
        value: Value,
        related: nodes.Node | None = None,
        callee: Signature | None = None,
    ) -> None:
        self.body.faults.append(HoldFault(problem, node, value, related, callee))


def joined(first: History, *others: History) -> History:
    """What may have happened on any of several ways to one point."""
    for other in others:
        if other is not first:
            first = other | first
    return first
