"""The state of the pass over one body: its variables, loans and tasks, and how branches are joined."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Literal, TypeAlias

from msgspec import Struct, structs

from aug_lsp.semantics.flow.effect_clauses import Effects
from aug_lsp.semantics.flow.effects import effects_of
from aug_lsp.semantics.flow.loans.objects import NOTHING, VAGUE, Heap, Refs
from aug_lsp.semantics.flow.results import AccessFault, AccessProblem, Body, HoldFault, Raise
from aug_lsp.semantics.names.variables import Binding, BindingKind
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

Variable: TypeAlias = Binding | str
"""A local or a parameter; or the name of a field of `self`, or `SELF`."""
SELF = "self"


class Val(Struct, frozen=True):
    """What the pass knows of an expression's value."""

    refs: Refs = NOTHING
    read_only: nodes.Node | None = None
    """If it is read-only, the expression or the declaring name that makes it so."""
    is_new: bool = False
    """True if it is owned or fresh, and so may be changed without having a name."""


SCALAR = Val()
UNKNOWN = Val(VAGUE, is_new=True)


class Place(Struct, frozen=True):
    """What a variable holds at one point."""

    refs: Refs
    access: Literal["own", "borrow", "unknown"] | None = None
    read_only: nodes.Node | None = None
    unlendable: nodes.Node | None = None
    """The read-only variable that it was set from. It then cannot be borrowed, even if its own value is new."""
    grant: Variable | None = None
    """The borrowed variable that it was set from, whose loan it may use."""
    input: Literal["self", "parameter"] | None = None
    """Which kind of the caller's values it was set from."""
    frozen_before: int = 0
    """The objects that were already frozen when it was set."""
    moved_in: nodes.Node | None = None
    """The statement that may have moved it."""
    is_named_in_freeze: bool = False
    """True from a `freeze` of the variable to the end of that block."""

    @property
    def obeys_freeze(self) -> bool:
        """False for an `own` variable outside the block that froze it, which the compiler lets change again."""
        return self.access != "own" or self.is_named_in_freeze

    def or_later(self, later: "Place") -> "Place":
        """The variable after a block that may have given it another value."""
        return structs.replace(
            self,
            refs=self.refs | later.refs,
            access="unknown" if later.access == "unknown" else self.access,
            unlendable=self.unlendable or later.unlendable or later.read_only,
            input=self.input if self.input == later.input else None,
            moved_in=self.moved_in or later.moved_in,
        )


class Loan(Struct, frozen=True):
    objects: int
    name: nodes.Node
    start: int
    """A variable that is declared before this offset outlives the loan."""
    is_written: bool
    """True for a `borrow` block; False for the loan of a parameter, of `self` or of a `lock`."""


class Task(Struct):
    node: nodes.Start
    failure: Raise
    scope: "Region"
    is_repeated: bool
    """True if a loop may start it again, so that one wait does not end its hold."""
    result: Val
    held: int = 0
    is_exclusive: bool = False


class Region(Struct, eq=False):
    """A `scope` or a `lock`, which some objects may not leave."""

    node: nodes.Scope | nodes.Lock
    refs: Refs
    tasks: int = 0


class Facts(Struct, frozen=True, gc=False):
    """The masks that differ from one path to another."""

    frozen: int = 0
    pending: int = 0
    """The tasks that have not been awaited."""
    holding: int = 0
    """The tasks that still hold their arguments."""

    def __or__(self, other: "Facts") -> "Facts":
        return Facts(self.frozen | other.frozen, self.pending | other.pending, self.holding | other.holding)

    def with_frozen(self, objects: int) -> "Facts":
        return Facts(self.frozen | objects, self.pending, self.holding)

    def without(self, tasks: int) -> "Facts":
        return Facts(self.frozen, self.pending & ~tasks, self.holding & ~tasks)


class Branch(Struct, frozen=True):
    """The state at the end of a block: the facts, and the variables that it assigned."""

    facts: Facts
    places: dict[Variable, Place] = {}


class Use(Struct, frozen=True):
    """An access in a loop, which is checked again against what the next iteration starts with."""

    node: nodes.Node
    objects: int
    is_change: bool


class Loop(Struct):
    exits: Facts | None = None
    turns: Facts | None = None
    reassigned: set[Variable] = set()
    """The locals to which it, or a loop inside it, gives another object."""
    continued: dict[Variable, Place] = {}
    """What the reassigned variables may hold at a `continue`."""


class State:
    def __init__(self, file: FileContext, body: Body) -> None:
        self.file = file
        self.body = body
        self.typed = body.typed
        self.type_of = body.typed.type_of
        self.heap = Heap()
        self.facts = Facts()
        self.places: dict[Variable, Place] = {}
        self._trail: list[tuple[Variable, Place | None]] = []

        self.fields = NOTHING
        """The one object that all reference fields of `self` count as."""
        self.inputs = 0
        """The objects that belong to the caller."""
        self.owned = 0
        """The objects of the `own` variables in scope."""
        self.loans: dict[Variable, Loan] = {}
        self.regions: tuple[Region, ...] = ()

        self.scope: Region | None = None
        self.tasks: dict[int, Task] = {}
        """By the number of their object."""
        self.live_tasks = 0
        """The tasks whose scope has not ended."""
        self.raised_under: dict[tuple[Type, ...], int] = {}
        """For each list of `catch` clauses, the tasks whose errors have already been raised under it."""
        self.ever_held = self.ever_held_exclusively = 0
        """The objects that any task has held. An access to others need not look at each task."""
        self.abandoned = 0
        """The tasks that a branch started and then left by `throw`."""
        self.skipped_waits: dict[int, tuple[Raise, ...]] = {}
        """For a task that was awaited in a `try`, the earlier places that may jump past the wait."""
        self.has_lost_tasks = False
        """True once a fault has put a task where the pass cannot follow it."""
        self.arrivals: list[Raise] = []

        self.caught: tuple[Type, ...] = ()
        self.closure: nodes.Closure | None = None
        self.always: nodes.Block | None = None
        self.loop: Loop | None = None
        self.is_repeating = False
        """True inside a loop that is inside the innermost `scope`."""
        self.uses: list[Use] = []
        self.is_later_turn = False

        self.statement: nodes.Node | None = None
        self.is_quiet = False
        """True once the current statement has a fault."""
        self._blamed: set[object] = {
            fault.node for fault in body.faults if isinstance(fault, HoldFault) and not fault.is_warning
        }

    def copy_for_later_turn(self) -> "State":
        """A state in which a walk changes nothing of this one but the heap and the faults."""
        other = copy(self)
        other.places, other.tasks, other.skipped_waits = dict(self.places), dict(self.tasks), dict(self.skipped_waits)
        other._trail, other.uses, other.arrivals, other.raised_under = [], [], [], {}
        other.scope = self.scope and copy(self.scope)
        other.is_later_turn = True
        return other

    def effects_of(self, callee: Signature) -> Effects:
        return effects_of(self.file.lookup.snapshot, self.file.path, callee)

    @property
    def is_constructor(self) -> bool:
        return isinstance(self.body.node, nodes.Class)

    def variable(self, name: nodes.Name | None) -> Variable | None:
        binding = self.file.scopes.bindings.get(name) if name else None
        if name is None or binding is None:
            return None
        if binding.kind is BindingKind.FIELD and name.text not in self.places and name in self.typed.fields:
            # A field gets its place when it is first named, and keeps it when a branch is undone.
            field = self.typed.fields[name]
            is_doubtful = not field.type.is_known or (field.type.is_resource and not field.owned)
            self.places[name.text] = Place(
                self.fields,
                "unknown" if is_doubtful else "own" if field.owned else None,
                None if field.mutable or is_doubtful else name,
                grant=SELF,
                input="self",
            )
        return name.text if binding.kind in (BindingKind.FIELD, BindingKind.SELF) else binding

    def place(self, variable: Variable | None) -> Place:
        return (self.places.get(variable) if variable else None) or _UNKNOWN_PLACE

    def put(self, variable: Variable, place: Place) -> None:
        self._trail.append((variable, self.places.get(variable)))
        self.places[variable] = place

    def grant_of(self, variable: Variable | None) -> Variable | None:
        """The variable whose loan lets this one be changed."""
        if variable in self.loans:
            return variable
        grant = self.place(variable).grant
        return grant if grant in self.loans else None

    def branch(self, run: Callable[[], object]) -> Branch:
        """Runs code that may not run, undoes its changes, and returns them."""
        facts, owned, mark = self.facts, self.owned, len(self._trail)
        run()
        assigned: dict[Variable, Place] = {}
        while len(self._trail) > mark:
            variable, earlier = self._trail.pop()
            latest = self.places.pop(variable)
            if earlier is None:
                assigned.pop(variable, None)
            else:
                assigned.setdefault(variable, latest)
                self.places[variable] = earlier
        end, self.facts, self.owned = Branch(self.facts, assigned), facts, owned
        return end

    def join(self, branches: Sequence[Branch]) -> None:
        """Continues after any of the branches. As in the compiler, a variable may also still have its old value."""
        facts = Facts(self.facts.frozen)
        for branch in branches:
            facts |= branch.facts
            for variable, place in branch.places.items():
                self.put(variable, self.places[variable].or_later(place))
        if branches:
            self.facts = facts

    def fault(
        self,
        problem: AccessProblem,
        node: nodes.Node,
        related: nodes.Node | None = None,
        callee: Signature | None = None,
        cause: object = None,
    ) -> None:
        """Records a fault, unless its statement, its expression or its `cause` has one already."""
        is_told = node in self._blamed or node in self.typed.misfits or cause in self._blamed
        if not (self.is_quiet or is_told):
            self.body.faults.append(AccessFault(problem, node, self.type_of(node), related, callee))
            self._blamed.add(cause or node)
        self.is_quiet = True


_UNKNOWN_PLACE = Place(VAGUE, "unknown")
