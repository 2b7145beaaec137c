"""A program: a straight line of steps in SSA form. Each step defines at most one numbered value."""

import struct
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind, Ownership

Operator: TypeAlias = Literal["+", "-", "*", "/", "negate"]
Comparison: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]

RESULT = "result"
"""The name of the output that is the code's last value."""
FLOAT_KINDS = frozenset({Kind.F64, Kind.F64_LIST})
"""Values of these kinds are followed from step to step. Other data reaches a call as a constant."""
UNFOLLOWED_KINDS = (Kind.I64, Kind.UTF8, Kind.BYTES)
"""A batch may also set a local of one of these kinds. Its step is then only a label, which no other step uses."""


class _Step(Struct, frozen=True, kw_only=True, tag_field="op", forbid_unknown_fields=True, omit_defaults=True):
    out: int = 0
    """The number of the value that it defines, or 0."""
    args: tuple[int, ...] = ()


class Constant(_Step, frozen=True, tag="constant"):
    kind: Kind
    value: Any


class Local(_Step, frozen=True, tag="local"):
    """Names its argument after a local of the code. `--batch`, `--jvp` and `--grad` refer to it by that name."""

    name: str


class Arithmetic(_Step, frozen=True, tag="arithmetic"):
    operator: Operator


class Pack(_Step, frozen=True, tag="list"):
    """Makes a list of its arguments."""


class Item(_Step, frozen=True, tag="item"):
    index: int


class CallError(Struct, frozen=True, forbid_unknown_fields=True):
    code: int
    """0 where the library broke the calling contract."""
    message: str


class Call(_Step, frozen=True, tag="call"):
    function: str
    """An entry's identity."""
    name: str = ""
    """The name of the local that received the handle."""
    length: int | None = None
    """The length of the list that it returns, if known."""
    error: CallError | None = None
    """Set if the call failed when it was recorded. It then defines no value."""
    caught: bool = False
    """The code went on after that error."""
    failing_allocation: int = 0
    """Under the audit, the call's allocation of this rank fails. The first is 1, and 0 means none."""
    null_inputs: bool = False
    """Under the audit, its empty texts and buffers are passed as null pointers."""
    site: int = 0
    """The audit's number for the place in the code that made this call. It is not saved."""


class Release(_Step, frozen=True, tag="release"):
    pass


class Compare(_Step, frozen=True, tag="compare"):
    """A comparison and its recorded outcome. The steps that follow are valid only for that outcome."""

    operator: Comparison
    outcome: bool


class Escape(_Step, frozen=True, tag="escape"):
    """The code may have branched on its argument, in a way that a replay cannot check."""

    through: str


class Unrecorded(_Step, frozen=True, tag="unrecorded"):
    """An operation that no other step can express. If it defines a value, the last argument is that value."""

    what: str


class Output(_Step, frozen=True, tag="output"):
    name: str


class Wrong(_Step, frozen=True, tag="wrong"):
    """A failed assertion. Its arguments are pairs: a value, and a constant with what that value was then."""


Step: TypeAlias = (
    Constant | Local | Arithmetic | Pack | Item | Call | Release | Compare | Escape | Unrecorded | Output | Wrong
)


class Program(Struct, frozen=True):
    entries: Entries
    steps: tuple[Step, ...]
    varied: tuple[str, ...] = ()
    """The locals that a batch has set, for which this program is one row."""

    @property
    def functions(self) -> dict[str, FunctionEntry]:
        return {entry.identity: entry for entry in self.entries.functions}

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @property
    def constants(self) -> dict[int, Any]:
        return {step.out: step.value for step in self.steps if isinstance(step, Constant)}

    @property
    def starved_call(self) -> Call | None:
        """The first call in which an allocation is made to fail."""
        return next((call for call in self.calls if call.failing_allocation), None)

    def call_at(self, position: int) -> Call:
        call = self.steps[position]
        assert isinstance(call, Call)
        return call

    def position_of(self, step: Step) -> int:
        """Compares by identity, since two calls without arguments or result are equal."""
        return next(position for position, other in enumerate(self.steps) if other is step)

    def before(self, position: int) -> "Program":
        """The steps up to this position. They may leave handles open, which a replay releases at its end."""
        return Program(self.entries, self.steps[:position])

    @property
    def local_names(self) -> list[str]:
        return [step.name for step in self.steps if isinstance(step, Local)]

    @property
    def outputs(self) -> list[Output]:
        return [step for step in self.steps if isinstance(step, Output)]


class Refusal(Exception):
    """A program cannot be read, or cannot be treated as asked. Its text is a lower-case sentence for the user."""


def passed_as(ownership: Ownership, call: Call, entry: FunctionEntry) -> Iterator[int]:
    return (value for value, param in zip(call.args, entry.params, strict=True) if param.ownership is ownership)


def failing_allocation(step: Step) -> int:
    return step.failing_allocation if isinstance(step, Call) else 0


def has_null_inputs(step: Step) -> bool:
    return isinstance(step, Call) and step.null_inputs


def bits_of(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number))


def identical(left: Any, right: Any) -> bool:
    """Equality in which 0.0 and -0.0 differ, and all NaNs are equal."""
    return repr(left) == repr(right)
