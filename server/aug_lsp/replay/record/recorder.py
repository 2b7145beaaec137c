"""Records a run of the interpreter: its native calls, and also the float arithmetic between them."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.handles import Handle
from aug_lsp.replay.observations import Holds
from aug_lsp.replay.program import FLOAT_KINDS, Compare, Escape, Item, Pack, Unrecorded, identical
from aug_lsp.replay.record.calls import CallRecorder, Describe
from aug_lsp.replay.record.journal import JournalLine, Named
from aug_lsp.replay.record.traced_float import TEXT, TracedFloat, plain

_TEXT_KINDS = (Kind.UTF8, Kind.BYTES, Kind.UTF8_LIST)


class Seen(Struct, frozen=True):
    """A value that the step at this position gave or compared."""

    position: int
    number: int
    kind: Kind
    value: Any

    def holds(self, value: Any) -> bool:
        value = bytes(value) if isinstance(value, bytes) else value
        return type(value) is type(self.value) and identical(value, self.value)


class Recorder(CallRecorder):
    def __init__(self, send: Callable[[list[JournalLine]], object], describe: Describe) -> None:
        super().__init__(send, describe)
        self._lengths: dict[int, int] = {}
        self._unnamed: set[Handle] = set()
        self.in_text: dict[int, None] = {}
        """The floats that were converted to text. Any later text may depend on them."""
        self.results: list[Seen] = []
        """The results of calls, except for handles."""
        self.last_compared: list[Seen] = []

    def number_of(self, value: Any) -> int:
        """The value number of a float, a list of floats or a handle. An int is widened."""
        if isinstance(value, Handle):
            return self._handles[value]
        if isinstance(value, list | tuple):
            return self._number_of_list(value)
        if not isinstance(value, TracedFloat):
            return super().number_of(value)
        if not value.number and value.item_of is not None:
            value.number = self.define(Item(value.item_of[1], args=value.item_of[:1]))
        return value.number

    def followed(self, value: Any, number: int) -> Any:
        """Wrap a float or a list of floats, so that its uses are recorded under this value number."""
        self.note(Holds(number, list(map(plain, value)) if isinstance(value, list) else plain(value)))
        if not isinstance(value, list):
            return TracedFloat(value, self, number)
        self._lengths[number] = len(value)
        return [TracedFloat(item, self, 0, (number, index)) for index, item in enumerate(value)]

    def compared(self, step: Compare, *operands: float) -> None:
        self._check_size()
        position, pairs = self.take(step), zip(step.args, operands, strict=True)
        self.last_compared = [
            Seen(position, number, Kind.F64, plain(value)) for number, value in pairs if isinstance(value, TracedFloat)
        ]

    def escaped(self, value: TracedFloat, through: str) -> None:
        self._check_size()
        self.take(Escape(through, args=(self.number_of(value),)))
        if through == TEXT:
            self.in_text[value.number] = None

    def unrecorded(self, what: str, sources: list[int], result: Any) -> Any:
        """Record that an operation which no step can express made `result` from these values."""
        if not isinstance(result, float):
            self.take(Unrecorded(what, args=tuple(sources)))
            return result
        return self.followed(result, self.define(Unrecorded(what, args=(*sources, self.number_of(plain(result))))))

    def name(self, handle: Handle, name: str) -> None:
        if handle in self._unnamed and name.isidentifier():
            self._unnamed.remove(handle)
            self.note(Named(self._handles[handle], name))
            self.flush()

    def _result(self, position: int, out: int, kind: Kind, value: Any) -> Any:
        if kind is Kind.RESOURCE:
            self._unnamed.add(value)
        else:
            self.results.append(Seen(position, out, kind, value))
        return self.followed(value, out) if kind in FLOAT_KINDS else super()._result(position, out, kind, value)

    def _argument(self, kind: Kind, value: Any) -> int:
        number = super()._argument(kind, value)
        if number and kind in _TEXT_KINDS and self.in_text:
            number = self.define(Unrecorded(TEXT, args=(*self.in_text, number)))
            # This text depends on all of those floats, so it can stand for them from now on.
            self.in_text = {number: None}
        return number

    def _number_of_list(self, items: list[Any] | tuple[Any, ...]) -> int:
        if not any(isinstance(item, TracedFloat) for item in items):
            return super().number_of(items)
        origins = [item.item_of if isinstance(item, TracedFloat) else None for item in items]
        whole = origins[0][0] if origins[0] else 0
        if origins == [(whole, index) for index in range(self._lengths.get(whole, 0))]:
            return whole
        return self.define(Pack(args=tuple(map(self.number_of, items))))
