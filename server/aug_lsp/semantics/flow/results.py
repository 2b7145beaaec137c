"""The results of analysing one body: its locals, values, errors, tasks and faults."""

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
    UNOWNED = "a name or field that does not own it"
    NEW = "a literal, or a result that nobody owns"
    UNKNOWN = "unknown"


class Local(Struct, eq=False):
    """A variable, a parameter, `self`, or a field of `self` by its bare name."""

    name: str
    node: nodes.Name
    type: Type
    hold: Hold = Hold.UNOWNED
    declaration: nodes.Parameter | nodes.Declare | nodes.Assign | None = None
    field: Field | None = None
    read_only: bool = False
    reassigned: bool = False
    tasks: "tuple[Task, ...]" = ()

    @property
    def is_owned(self) -> bool:
        return self.hold is Hold.OWNED

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.declaration, nodes.Parameter)

    def reassign(self) -> None:
        """Forgets what was known about its first value."""
        self.reassigned, self.read_only, self.tasks = True, False, ()


class Value(Struct, frozen=True):
    type: Type
    hold: Hold = Hold.NEW
    local: Local | None = None
    """The variable, if the expression is a read of one."""
    field: Field | None = None
    read_only: bool = False
    tasks: "tuple[Task, ...]" = ()
    """The tasks that it refers to, as a single task or as a list."""
    holder: Local | None = None
    """For a resource in a field, the name through which it was reached."""


UNKNOWN_VALUE = Value(UNTYPED, Hold.UNKNOWN)

History: TypeAlias = "dict[Local | Task, nodes.Node]"
"""Where each local may have moved, and each task started, on the way to a point. Treated as immutable."""


class Raise(Struct, frozen=True, eq=False):
    """A place that may throw. `source` is the error's type, or the callee whose errors propagate here."""

    node: nodes.Node
    source: Type | Signature
    bindings: Bindings | None = None
    caught: tuple[Type, ...] = ()
    """The types of the enclosing `catch` clauses, in the order in which they are tried."""
    history: "History | None" = None
    arrival: nodes.Node | None = None
    """For a task, the `wait for` or the `scope` where its error is thrown."""


class Task(Struct, eq=False):
    node: nodes.Start
    failure: Raise
    loans: dict[Local, bool] = {}
    """The locals that it was given, and whether it may change them."""
    awaited: bool = False


class WorkerStart(Struct, frozen=True):
    """A `start worker`, or a function given to `mapWorkers`."""

    start: int
    end: int
    entry: Signature
    inputs: tuple[tuple[nodes.Node, Type], ...]
    result: Type
    bindings: Bindings | None = None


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
    "moved", "moved-last-turn", "used-in-catch", "not-owned", "read-only", "aliased", "moved-in-borrow", "lent-to-task",
    "borrowed-twice", "outlived-by-task", "field-consumed", "field-taken", "field-fixed", "copied", "reassigned",
    "field-needs-own", "result-needs-own", "return-needs-own", "in-type", "in-collection",
    "in-record", "in-match", "in-otherwise", "in-closure", "frozen", "frozen-holder", "task-result",
    "lent-last-turn",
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


Fault: TypeAlias = CallFault | UnlessFault | LockFault | HoldFault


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
