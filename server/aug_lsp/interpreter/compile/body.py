"""The compiler's state for one function or script: its slots, and helpers that compile blocks."""

from collections.abc import Callable, Sequence
from enum import Enum
from operator import itemgetter
from typing import Any, NoReturn, TypeAlias

from aug_lsp.base.text import Location, Span
from aug_lsp.interpreter.runtime.exceptions import Stop
from aug_lsp.interpreter.runtime.live_values import LiveValues
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.positions import OUTERMOST
from aug_lsp.interpreter.runtime.values import OWNED, VOID, Code, Frame, Input, Routine
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.syntax import nodes


class Jump(Enum):
    BREAK = "break"
    CONTINUE = "continue"
    RETURN = "return"


Step: TypeAlias = Callable[[Frame], Jump | None]
"""A compiled statement."""


class Body:
    def __init__(self, machine: Machine, origin: Origin, node: nodes.Node | None) -> None:
        """`node` is the function, class, suite or default value whose frame this is. None is the top level."""
        self.machine = machine
        self.origin = origin
        self.scopes = origin.scopes
        self.is_outermost = False
        """True for main, a case or a snippet. Only these record their position and resolve bindings directly."""
        self.live_values: LiveValues | None = None
        self.providers: list[tuple[Input, Code]] = []
        """This body's `resolve` inputs and fields, which supply the `resolve` inputs of its calls."""
        self.returns_own = False
        self.continuation: int | None = None
        """In `around`, the slot of what `next` calls."""
        self.probes: dict[nodes.Expression, int] = {}
        """The operands of an assertion, with the slots that keep their values."""
        self.acquisitions = 0
        """Counts the code compiled so far that can acquire an owned value. A block with none needs no cleanup."""
        self._size = self.scopes.frame_sizes[node]

    def expression(self, node: nodes.Expression) -> Code:
        code: Code = self._compile(node)
        slot = self.probes.get(node)
        if slot is None:
            return code

        def keep(frame: Frame) -> Any:
            frame[slot] = value = code(frame)
            return value

        return keep

    def statement(self, node: nodes.Statement) -> Step:
        step: Step = self._compile(node)
        if not self.is_outermost:
            return step
        place, live_values = self.locate(node), self.live_values
        cells, number = self.machine.places.cells, self.machine.places.encode(place)

        def tracked(frame: Frame) -> Jump | None:
            cells[OUTERMOST] = number
            if live_values is None:
                return step(frame)
            live_values.begin_statement()
            try:
                return step(frame)
            finally:
                live_values.settle(place)

        return tracked

    def sequence(self, statements: Sequence[nodes.Statement]) -> Step:
        return in_order([self.statement(node) for node in statements])

    def block(self, node: nodes.Block) -> Step:
        """Compiles a block that releases its values at its end. After a jump or an error, the target does that."""
        before = self.acquisitions
        run = self.sequence(node.statements)
        if self.acquisitions == before:
            return run
        release = self.releaser(node.end)

        def run_and_release(frame: Frame) -> Jump | None:
            owned = frame[OWNED]
            mark = len(owned)
            jump = run(frame)
            if jump is None and len(owned) > mark:
                release(owned, mark)
            return jump

        return run_and_release

    def releaser(self, end: int) -> Callable[[list[Any], int], None]:
        """A function that releases a frame's owned values from an index on, for a block that ends at `end`."""
        release = self.machine.heap.release_from
        if not self.is_outermost:
            return release
        place, live_values = Location(self.origin.source.path, end, end), self.live_values
        cells, number = self.machine.places.cells, self.machine.places.encode(place)

        def release_and_tell(owned: list[Any], mark: int) -> None:
            cells[OUTERMOST] = number
            release(owned, mark)
            if live_values is not None:
                live_values.settle(place)

        return release_and_tell

    def slot_of(self, name: nodes.Name) -> int:
        """A variable's slot is the number of its binding."""
        return self.scopes.bindings[name].number

    def is_field(self, name: nodes.Name) -> bool:
        return self.scopes.bindings[name].kind is BindingKind.FIELD

    def new_slot(self) -> int:
        """A slot for a value that has no name, after those of the variables."""
        self._size += 1
        return self._size - 1

    def provide_inputs(self, routine: Routine) -> None:
        """Let calls in this body be handed the routine's `resolve` inputs."""
        slots = enumerate(routine.inputs, routine.offset)
        self.providers += [(item, itemgetter(slot)) for slot, item in slots if item.is_injected]

    def padding(self, given: int = 0) -> Frame:
        """The slots to append to `given` inputs to make a frame. Call it after compiling the whole body."""
        return [*[None] * (self._size - given), (), VOID]

    def new_frame(self) -> Frame:
        frame = self.padding()
        frame[OWNED] = []
        return frame

    def locate(self, span: Span) -> Location:
        return self.origin.locate(span)

    def _compile(self, node: nodes.Node) -> Callable[[Frame], Any]:
        try:
            return self.machine.compilers[type(node)](self, node)
        except Stop as stop:
            if not stop.trace:
                stop.trace.append(self.locate(node))
            return failing(stop)


def in_order(steps: Sequence[Step]) -> Step:
    """One step that runs them all, or up to the first that jumps."""

    def run(frame: Frame) -> Jump | None:
        for step in steps:
            jump = step(frame)
            if jump is not None:
                return jump
        return None

    return steps[0] if len(steps) == 1 else run


def failing(stop: Stop) -> Callable[[Frame], NoReturn]:
    """Code that raises `stop`. A compile error is reported only if the program reaches it."""

    def fail(_: Frame) -> NoReturn:
        raise stop.again()

    return fail
