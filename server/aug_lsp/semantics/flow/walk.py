"""The state of the walk of one body: its variables, the enclosing blocks, and the moves so far."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from aug_lsp.semantics.flow.results import (
    Body,
    History,
    Hold,
    HoldFault,
    HoldProblem,
    Local,
    LockFault,
    Raise,
    Value,
)
from aug_lsp.semantics.names.variables import Binding, BindingKind
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import UNTYPED, Bindings, Type
from aug_lsp.syntax import nodes


class Handler(Struct, frozen=True):
    """A `catch` that is being walked."""

    raises: list[Raise]
    """The raise sites in its `try`, each listing only the clauses up to this one."""
    warned: set[Local] = set()


class Loop(Struct):
    turns: list[History] = []
    exits: list[History] = []
    can_break: bool = False


class Walk:
    def __init__(self, file: FileContext, body: Body) -> None:
        self.file = file
        self.lookup = file.lookup
        self.scopes = file.scopes
        self.body = body
        self.typed = body.typed
        self.type_of = body.typed.type_of

        self.locals: dict[Binding, Local] = {}
        """What is known of each variable whose declaration has been walked."""
        self.owner: Local | None = None
        """`self`."""
        self._fields: dict[str, Local] = {}

        self.unsafe = False
        self.closure: nodes.Closure | None = None
        self.lock: nodes.Lock | None = None
        self.caught: tuple[Type, ...] = ()
        self.handlers: tuple[Handler, ...] = ()
        self.loop: Loop | None = None
        self.is_reachable = True
        """Whether this point is reachable from the start of the innermost loop. If not, a `break` cannot end it."""
        self.conditions = 0
        """Above zero in code that a call of the function does not always reach."""

        self.history: History = {}
        self.uses: list[tuple[Local, nodes.Node]] = []
        """The uses of owned locals, in order."""
        self.on_loan: set[nodes.Node] = set()
        """The expressions that are, or may hold, a `borrow` parameter, but for those that are plainly handed on."""
        self.frozen: list[Local] = []
        """The owned locals that the blocks being walked have frozen."""
        self.blamed: set[nodes.Node] = set()
        """The causes, such as moves and loans, that have already been reported."""
        self.started: list[Raise] = []
        """The errors of the tasks since the last `wait for` or end of a `scope`."""
        self.arrived: list[Raise] = []
        """Those errors, where they may first arrive. `loans` decides where they count."""
        self.consumed_fields: list[tuple[HoldFault, Local | None]] = []

    def find(self, name: nodes.Name) -> Local | None:
        """The variable that a name reads or assigns."""
        binding = self.scopes.bindings.get(name)
        if binding is None:
            return None
        if binding in self.locals:
            return self.locals[binding]
        if binding.kind is BindingKind.FIELD:
            return self.field_of_self(name)
        return self.owner if binding.kind is BindingKind.SELF else None

    def locals_of(self, bindings: Iterable[Binding]) -> list[Local]:
        return [self.locals[binding] for binding in bindings if binding in self.locals]

    def field_of_self(self, name: nodes.Name) -> Local | None:
        if self.owner is None or name.text in self._fields:
            return self._fields.get(name.text)
        field = self.lookup.field(self.owner.type, name.text)
        if field is None:
            return None
        # A resource in a field without `own` is reported at the field, and not again at its uses.
        hold = Hold.FIELD if field.owned else Hold.UNKNOWN if field.type.is_resource else Hold.UNOWNED
        self._fields[name.text] = Local(name.text, self.owner.node, field.type, hold, None, field)
        return self._fields[name.text]

    def declare(self, local: Local) -> Local:
        self.locals[self.scopes.bindings[local.node]] = local
        if local.hold is Hold.OWNED:
            self.body.owned.add(local.node)
        elif local.hold is Hold.UNKNOWN:
            self.body.doubtful.add(local.node)
        return local

    def written(self, written: nodes.TypeName) -> Type:
        """A written type. It reports a resource inside a built-in generic."""
        found = self.type_of(written)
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

    def join_tasks(self) -> None:
        self.arrived += (structs.replace(site, caught=self.caught, history=self.history) for site in self.started)
        self.started = []

    def lose_track(self, node: nodes.Node) -> None:
        """Record that unknown code runs here, which may call or throw anything."""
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
    """The union of the histories of several paths to one point."""
    for other in others:
        if other is not first:
            first = other | first
    return first
