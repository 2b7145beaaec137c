"""Runs statements outside any function (main, a case, an example or a snippet), and collects their failures."""

from collections.abc import Callable, Iterable

from aug_lsp.base.text import Location
from aug_lsp.interpreter.compile.body import Body, Step
from aug_lsp.interpreter.runtime.exceptions import (
    Cancellation,
    Exit,
    FailedAssertion,
    Invalid,
    Rejected,
    Stop,
    Thrown,
    TooDeep,
    Unwinding,
)
from aug_lsp.interpreter.runtime.live_values import LiveValues
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import Failure
from aug_lsp.interpreter.runtime.positions import OUTERMOST
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.interpreter.runtime.values import OWNED, Frame
from aug_lsp.syntax import nodes


class Script:
    def __init__(
        self,
        machine: Machine,
        origin: Origin,
        place: Location,
        live_values: LiveValues | None = None,
        suite: nodes.TestSuite | None = None,
    ) -> None:
        """`place` is blamed for what happens before the first statement."""
        self.machine = machine
        self.origin = origin
        self.body = Body(machine, origin, suite)
        self.body.is_outermost = True
        self.body.live_values = live_values
        self.failures: list[Failure] = []
        self.exit_status: int | None = None
        self._place = place
        machine.places.cells[OUTERMOST] = machine.places.encode(place)

    def compile_items(self, items: Iterable[nodes.Item]) -> list[tuple[nodes.Statement, Step]]:
        """Registers the `implement` and `include` items, and compiles the statements."""
        self.origin.require_parsed(0, len(self.origin.source.data))
        bindings, statements = [], []
        for item in items:
            if isinstance(item, nodes.Implement | nodes.Include):
                bindings.append(item)
            elif isinstance(item, nodes.Statement):
                statements.append(item)
            elif not isinstance(item, nodes.Import):
                raise Invalid("only statements, imports and bindings can stand here", self.origin.locate(item))
        self.machine.require_legal(self.origin, nodes.Node(0, len(self.origin.source.data)))
        self.machine.injector.bind(self.origin, bindings)
        return [(node, self.body.statement(node)) for node in statements]

    def in_frame(self, run: Callable[[Frame], object], end: int) -> None:
        """Run what has been compiled, then release what it still owns."""
        frame, release = self.body.new_frame(), self.body.releaser(end)
        try:
            run(frame)
        except Unwinding:
            self._finish(frame, release)
            raise
        self._finish(frame, release)

    def attempt(self, run: Callable[[], None]) -> None:
        """Runs the whole program and shuts it down. Records how it ended in `failures` or `exit_status`."""
        escaped = self._stop_of(run)
        if escaped is None or isinstance(escaped, Unwinding | Exit):
            late = self._stop_of(self.machine.heap.shut_down)
            escaped = escaped or late
        if self.machine.first_failed_assertion is not None:
            self.failures.append(self.failure_of(self.machine.first_failed_assertion))
        if isinstance(escaped, Exit):
            self.exit_status = escaped.status
        elif escaped is not None and not isinstance(escaped, FailedAssertion):
            self.failures.append(self.failure_of(escaped))

    def failure_of(self, stop: Stop) -> Failure:
        trace = tuple(stop.trace)
        if not trace or trace[-1].path != self.origin.source.path:
            trace += (self.current_place(),)
        if isinstance(stop, FailedAssertion):
            return Failure("assertion", stop.message, trace, tuple(stop.notes))
        if isinstance(stop, Thrown):
            shown = self.machine.show(stop.error)
            text = f"`{stop.error.cls.name}`: {stop.message}" if stop.message else f"`{shorten(shown, 700)}`"
            return Failure("error", f"uncaught {text}", trace)
        if isinstance(stop, TooDeep):
            recursing = f" in `{stop.message}`" if stop.message else ""
            return Failure("too-deep", f"calls nest too deeply{recursing}", trace)
        if isinstance(stop, Cancellation):
            return Failure("fatal", "this waits for a task that was cancelled", trace)
        return Failure(stop.kind, stop.message, trace, findings=stop.findings if isinstance(stop, Rejected) else ())

    def current_place(self) -> Location:
        return self.machine.places.read(OUTERMOST) or self._place

    def _finish(self, frame: Frame, release: Callable[[Frame, int], None]) -> None:
        if self.body.live_values is not None:
            self.body.live_values.flush()
        release(frame[OWNED], 0)

    def _stop_of(self, run: Callable[[], None]) -> Stop | None:
        try:
            run()
        except Stop as stop:
            return stop
        except RecursionError:
            return TooDeep()
        return None
