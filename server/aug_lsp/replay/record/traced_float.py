"""A float that records the operations on it. The interpreter treats it as any other float."""

from collections.abc import Callable
from typing import Any, Protocol

from aug_lsp.replay.program import Arithmetic, Compare, Comparison, Operator, Step
from aug_lsp.replay.run import OPERATIONS


class Tape(Protocol):
    def number_of(self, value: float) -> int: ...

    def define(self, step: Step) -> int: ...

    def followed(self, value: Any, number: int) -> Any: ...

    def compared(self, step: Compare, *operands: float) -> None: ...

    def escaped(self, value: "TracedFloat", through: str) -> None: ...


TEXT = "text"


def plain(number: float) -> float:
    return float.__float__(number) if isinstance(number, float) else float(number)


def _arithmetic(operator: Operator, *, is_reflected: bool = False) -> Callable[["TracedFloat", Any], Any]:
    def method(self: "TracedFloat", other: Any) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        left, right = (other, self) if is_reflected else (self, other)
        if operator == "/" and plain(right) == 0 and isinstance(right, TracedFloat):
            # Record the test for zero, since the error that follows is a branch.
            _comparison("==")(right, 0.0)
        return self.computed(operator, left, right)

    return method


def _comparison(operator: Comparison) -> Callable[["TracedFloat", Any], Any]:
    def method(self: "TracedFloat", other: Any) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        outcome = OPERATIONS[operator](plain(self), plain(other))
        args = (self.tape.number_of(self), self.tape.number_of(other))
        self.tape.compared(Compare(operator, outcome, args=args), self, other)
        return outcome

    return method


class TracedFloat(float):
    __slots__ = ("item_of", "number", "tape")

    tape: Tape
    number: int
    """0 for an item of a list that has not yet been used on its own."""
    item_of: tuple[int, int] | None
    """The list's number, and the index."""

    def __new__(
        cls, value: float, tape: Tape, number: int = 0, item_of: tuple[int, int] | None = None
    ) -> "TracedFloat":
        self = super().__new__(cls, plain(value))
        self.tape, self.number, self.item_of = tape, number, item_of
        return self

    def computed(self, operator: Operator, *operands: float) -> "TracedFloat":
        result = OPERATIONS[operator](*map(plain, operands))
        step = Arithmetic(operator, args=tuple(map(self.tape.number_of, operands)))
        followed: TracedFloat = self.tape.followed(result, self.tape.define(step))
        return followed

    __add__, __radd__ = _arithmetic("+"), _arithmetic("+", is_reflected=True)
    __sub__, __rsub__ = _arithmetic("-"), _arithmetic("-", is_reflected=True)
    __mul__, __rmul__ = _arithmetic("*"), _arithmetic("*", is_reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("/"), _arithmetic("/", is_reflected=True)
    __eq__, __ne__ = _comparison("=="), _comparison("!=")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")

    def __neg__(self) -> "TracedFloat":
        return self.computed("negate", self)

    def __format__(self, form: str) -> str:
        return format(float(self), form)

    def __float__(self) -> float:
        """The interpreter converts a float only to print or hash it, so record that this float escaped."""
        self.tape.escaped(self, TEXT)
        return plain(self)

    def __abs__(self) -> float:
        """The interpreter calls `abs` on each Set or Map key, so record that this float escaped."""
        self.tape.escaped(self, "a key")
        return abs(plain(self))

    __hash__ = float.__hash__
