"""The results of analysing one body: its locals, values, errors and faults."""

from enum import Enum
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Field, Key, Signature
from aug_lsp.semantics.types.types import UNTYPED, Bindings, Type
from aug_lsp.syntax import nodes


class Hold(Enum):
    """Who owns a value."""

    OWNED = "an owned local or parameter"
    RESULT = "the owned result of a call"
    FIELD = "an owned field"
    UNOWNED = "a name, field or result that does not own it"
    NEW = "a fresh object, which nobody owns yet"
    UNKNOWN = "unknown"


_WITH_OWNER = (Hold.OWNED, Hold.RESULT, Hold.FIELD)


class Local(Struct, eq=False):
    """A variable, a parameter, `self`, or a field of `self` by its bare name."""

    name: str
    node: nodes.Name
    type: Type
    hold: Hold = Hold.UNOWNED
    declaration: nodes.Parameter | nodes.Declare | nodes.Assign | None = None
    field: Field | None = None
    reassigned: bool = False
    is_borrowed: bool = False
    """True for a `borrow` parameter."""

    @property
    def is_owned(self) -> bool:
        return self.hold is Hold.OWNED

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.declaration, nodes.Parameter)


class Value(Struct, frozen=True):
    type: Type
    hold: Hold = Hold.UNOWNED
    local: Local | None = None
    """The variable, if the expression is a read of one."""
    field: Field | None = None
    holder: Local | None = None
    """For a resource in a field, the name through which it was reached."""

    @property
    def has_owner(self) -> bool:
        return self.hold in _WITH_OWNER


UNKNOWN_VALUE = Value(UNTYPED, Hold.UNKNOWN)

History: TypeAlias = dict[Local, nodes.Node]
"""Where each local may have moved on the way to a point. Treated as immutable."""


class Raise(Struct, frozen=True, eq=False):
    """A place that may throw. `source` is the error's type, or the callee whose errors propagate here."""

    node: nodes.Node
    source: Type | Signature
    bindings: Bindings | None = None
    caught: tuple[Type, ...] = ()
    """The types of the enclosing `catch` clauses, in the order in which they are tried."""
    history: History | None = None
    arrival: nodes.Node | None = None
    """For a task, the `wait for`, `return` or `scope` where its error is thrown."""
    only_if: "tuple[Raise, ...]" = ()
    """If given, it throws only when one of these throws into the last of its `caught`, and so skips a wait."""


class WorkerStart(Struct, frozen=True):
    """A `start worker`, or a function given to `mapWorkers`."""

    start: int
    end: int
    entry: Signature
    inputs: tuple[tuple[nodes.Node, Type], ...]
    result: Type
    bindings: Bindings | None = None
    is_mapping: bool = False


class LiteralArgument(Struct, frozen=True):
    node: nodes.Constant
    value: int
    callee: Signature
    label: str


class Forwarding(Struct, frozen=True):
    """A parameter that the function always passes on unchanged, so that it inherits the callee's bounds."""

    label: str
    callee: Signature
    callee_label: str


class CallFault(Struct, frozen=True):
    kind: Literal["needs-unsafe", "as-value", "forwarded"]
    name: nodes.Name
    related: nodes.Node | None = None
    """The closure that does not inherit `unsafe`."""


class UnlessFault(Struct, frozen=True):
    """An item of `unless` that is not an error type."""

    node: nodes.TypeName
    type: Type


class LockFault(Struct, frozen=True):
    """An action under a `lock`. A call is a fault only if its callee turns out to have an effect."""

    node: nodes.Node
    action: Signature | Literal["start", "wait", "lock"]
    lock: nodes.Lock


HoldProblem: TypeAlias = Literal[
    "moved", "moved-last-turn", "used-in-catch", "not-owned", "field-consumed", "field-taken", "field-fixed", "copied",
    "passed-plain", "reassigned", "field-needs-own", "result-needs-own", "return-needs-own", "in-type", "in-collection",
    "in-record", "in-match", "in-otherwise", "in-closure", "frozen", "frozen-holder", "task-result",
]  # fmt: skip
AccessProblem: TypeAlias = Literal[
    "read-only", "read-only-stored", "field-fixed", "needs-borrow", "unnamed", "aliased", "read-in-loan",
    "assigned-in-loan", "moved-in-borrow", "moved-from-self", "borrowed-twice", "loan-escapes", "owned-in-match",
    "lent-to-task", "lent-last-turn", "outlived-by-task", "task-escapes", "start-without-scope", "start-without-call",
    "start-in-always", "return-in-always", "lock-without-effect", "freeze-not-data", "freeze-input", "frozen-in-loan",
    "frozen-last-turn", "unfrozen", "captures-owned", "captures-mutable",
]  # fmt: skip


class HoldFault(Struct, frozen=True):
    problem: HoldProblem
    node: nodes.Node
    value: Value
    related: nodes.Node | None = None
    """The move, loan, other argument or declaration that makes it a fault."""
    callee: Signature | None = None
    only_if: tuple[Raise, ...] = ()
    """For a use in `catch`: the fault is real if one of these throws into the last of its `caught`."""

    @property
    def is_warning(self) -> bool:
        return self.problem in ("field-consumed", "used-in-catch")


class AccessFault(Struct, frozen=True):
    """A fault that the pass in `loans` found."""

    problem: AccessProblem
    node: nodes.Node
    type: Type
    related: nodes.Node | None = None
    """The loan, task or other argument that is in the way, or what makes the value read-only."""
    callee: Signature | None = None
    on_later_turn_of: nodes.For | nodes.While | None = None
    """The loop whose first turn is free of it."""


Fault: TypeAlias = CallFault | UnlessFault | LockFault | HoldFault | AccessFault


class Body(Struct):
    """A function, method or constructor; or, without a signature, main.aug's statements or a suite of tests."""

    typed: TypedBody
    raises: list[Raise] = []
    layers: list[Raise] = []
    """The errors of its interceptors, which its own `unless` does not limit."""
    callees: dict[Key, nodes.Node] = {}
    """The functions that it calls or names, each with its first mention."""
    receivers: dict[Key, nodes.Node] = {}
    """The classes and interfaces whose methods it calls."""
    opaque: bool = False
    """True if it has calls that could not be resolved, so that `callees` is incomplete."""
    damaged: bool = False
    """True if a part did not parse. That part might catch any error."""
    workers: list[WorkerStart] = []
    literals: list[LiteralArgument] = []
    forwardings: list[Forwarding] = []
    owned: set[nodes.Name] = set()
    """The names that declare its owned variables."""
    doubtful: set[nodes.Name] = set()
    """The names that declare variables which may be owned, because of unknown code or an earlier fault."""
    moves: set[nodes.Node] = set()
    """The expressions that move an owned variable."""
    raised_in: dict[nodes.Try, list[Raise]] = {}
    closure_raises: list[Raise] = []
    """The places in its closures that may throw."""
    closures: list[nodes.Closure] = []
    unnamed_transformations: list[nodes.Node] = []
    """The arguments of `mapWorkers` that are not the name of a function."""
    schedules: nodes.Node | None = None
    """Its first `start` or call of `mapWorkers`."""
    may_lend: bool = False
    """True if it may change, lend, freeze or capture something, or has tasks. Only then does `loans` walk it.

    A function that only hands its own parameters on to others, as most wrappers do, does not count.
    """
    faults: list[Fault] = []

    @property
    def node(self) -> nodes.Function | nodes.Extern | nodes.Class | nodes.TestSuite | None:
        return self.typed.node

    @property
    def signature(self) -> Signature | None:
        return self.typed.signature

    @property
    def ceiling(self) -> Signature | None:
        """The signature whose `unless` limits the errors: its own, or else the interface method's if that is fixed."""
        if self.signature is not None and self.signature.unless is not None:
            return self.signature
        promised = self.typed.promised
        return promised if promised and promised.fixed_errors is not None else None
