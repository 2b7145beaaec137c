"""Finds the recorded values that a failed check was about, so that a replay can tell whether it still fails."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from aug_lsp.contract.kinds import Kind
from aug_lsp.interpreter.runtime.exceptions import FailedAssertion
from aug_lsp.interpreter.runtime.values import Code, Frame, is_number
from aug_lsp.replay.program import Constant, Wrong
from aug_lsp.replay.record.journal import Unbranched
from aug_lsp.replay.record.recorder import Recorder, Seen
from aug_lsp.replay.record.traced_float import TracedFloat, plain


class Blame:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._last_passed = 0
        self._has_failed = False

    def watching(self, assertion: Code, operand_slots: Sequence[int]) -> Code:
        def check(frame: Frame) -> Any:
            start = self._recorder.position
            try:
                result = assertion(frame)
            except FailedAssertion:
                if not self._has_failed:
                    self._has_failed = True
                    self._assertion_failed([frame[slot] for slot in operand_slots], start)
                raise
            self._last_passed = self._recorder.position
            return result

        return check

    def example_failed(self, value: Any, start: int, end: int) -> None:
        """Record that the statement between these positions gave an unexpected value."""
        earlier = [seen for seen in self._recorder.results if seen.position < end]
        self._fail_on([*self._sources([value], earlier), *_since(start, earlier)])

    def _assertion_failed(self, operands: Sequence[Any], start: int) -> None:
        results, compared = self._recorder.results, self._recorder.last_compared
        if results and compared and compared[0].position < results[-1].position:
            compared = []
        values = [*self._sources(operands, results), *_since(start, compared or results[-1:])]
        if not values:
            # What the code computed from an int or from text is not followed, so any recent value may be the cause.
            start = self._last_passed
            values = _since(start, [*results, *compared])
        # Drop the comparison that failed, or a replay against a fixed library would count as diverging.
        self._recorder.note(Unbranched(max(start, compared[0].position if compared else 0)))
        self._fail_on(values)

    def _sources(self, operands: Iterable[Any], results: Sequence[Seen]) -> Iterator[Seen]:
        """The recorded value of each operand. For all but floats, it is the latest call result that is equal."""
        recorder = self._recorder
        for operand in operands:
            if isinstance(operand, TracedFloat):
                yield Seen(recorder.position, recorder.number_of(operand), Kind.F64, plain(operand))
            elif type(operand) is list and operand:
                if all(map(is_number, operand)) and any(isinstance(item, TracedFloat) for item in operand):
                    yield Seen(recorder.position, recorder.number_of(operand), Kind.F64_LIST, [*map(plain, operand)])
            elif seen := next((seen for seen in reversed(results) if seen.holds(operand)), None):
                yield seen

    def _fail_on(self, values: Iterable[Seen]) -> None:
        define, distinct = self._recorder.define, {seen.number: seen for seen in values}
        pairs = [(number, define(Constant(seen.kind, seen.value))) for number, seen in distinct.items()]
        if pairs:
            self._recorder.take(Wrong(args=tuple(number for pair in pairs for number in pair)))
            self._recorder.flush()


def _since(position: int, values: Iterable[Seen]) -> list[Seen]:
    return [seen for seen in values if seen.position >= position]
