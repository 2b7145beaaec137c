"""Records the values of a case's locals and results, and where each is released or moved, for the editor's hints."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec import structs

from aug_lsp.base.text import Location
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.outcomes import Fate, Value
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.interpreter.runtime.values import VOID, Code, Frame, Instance, Shared
from aug_lsp.syntax import nodes

# Showing a value costs far more than computing most, so the later rounds of a loop are shown once, at the end.
_ROUNDS_SHOWN_AT_ONCE = 16


class LiveValues:
    def __init__(
        self,
        machine: Machine,
        on_value: Callable[[Value], None],
        wants: Callable[[nodes.Node], bool],
        *,
        wants_results: bool,
    ) -> None:
        self._machine = machine
        self._on_value = on_value
        self.wants = wants
        """True for a statement whose value should be shown."""
        self.wants_results = wants_results
        """Whether to show the values of expression statements as well as those of locals."""
        self.values: dict[Location, Value] = {}
        self.latest: Location | None = None
        """The place of the last value seen. None if a later expression gave no value."""
        self._rounds: Counter[Location] = Counter()
        self._deferred: dict[Location, Callable[[], None]] = {}
        self._living: dict[Location, Handle | Instance | Shared] = {}

    def begin_statement(self) -> None:
        self._machine.natives.last_used = None

    def reporting(self, code: Code, place: Location) -> Code:
        def run(frame: Frame) -> Any:
            value = code(frame)
            self.see(value, None, place, place)
            return value

        return run

    def see(self, value: Any, name: str | None, place: Location, statement: Location) -> None:
        self.latest = None if value is VOID else place
        if value is VOID:
            return
        natives = self._machine.natives
        library = natives.resource_of(value).used if isinstance(value, Handle) else natives.last_used

        def show() -> None:
            text = self._machine.show(value)
            self._report(Value(place, statement, name, shorten(text), text, library=library))

        self._rounds[place] += 1
        if self._rounds[place] > _ROUNDS_SHOWN_AT_ONCE:
            self._living.pop(place, None)
            self._deferred[place] = show
            return
        show()
        if isinstance(value, Handle | Instance | Shared):
            self._living[place] = value

    def settle(self, place: Location) -> None:
        """Reports the values that were released or moved since the last call, as having ended at `place`."""
        for where, value in list(self._living.items()):
            if not value.alive if isinstance(value, Handle) else value.released:
                del self._living[where]
                fate: Fate = "moved" if isinstance(value, Handle) and value.moved else "released"
                self._report(structs.replace(self.values[where], fate=fate, fate_at=place))

    def last_value(self) -> Value | None:
        return None if self.latest is None else self.values.get(self.latest)

    def flush(self) -> None:
        while self._deferred:
            _, show = self._deferred.popitem()
            show()

    def _report(self, value: Value) -> None:
        self.values[value.location] = value
        self._on_value(value)
