"""Runs a verified program against a library. Only a disposable process may do so."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from aug_lsp.base.wording import counted, first_few
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.errors import NativeContractError, NativeError
from aug_lsp.ffi.handles import Handle
from aug_lsp.replay.observations import Entered, Event, Failure, Holds, Left, symbol_of
from aug_lsp.replay.program import (
    Arithmetic,
    Call,
    CallError,
    Compare,
    Constant,
    Item,
    Local,
    Output,
    Pack,
    Program,
    Release,
    Step,
    Unrecorded,
    Wrong,
    identical,
)
from aug_lsp.replay.timeline import brief

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "negate": operator.neg,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
Functions: TypeAlias = Mapping[str, NativeFunction]
"""A program's entries, bound to a library, by identity."""
Observer: TypeAlias = Callable[[Event], object]

A_HANDLE = "a handle"
"""The answer of any call that gave a handle."""

_VALUES_NAMED = 4
_SKIPPED = CallError(0, "no call, for lack of a handle")


def replay(
    program: Program, functions: Functions, observer: Observer | None = None, *, keeps_going: bool = False
) -> "Replay":
    """Run all steps, and leave no handle open."""
    running = Replay(program, observer, keeps_going=keeps_going)
    running.run(functions, 0, len(program.steps))
    running.release_rest()
    return running


def error_of(error: BaseException) -> CallError:
    return CallError(error.code, error.message) if isinstance(error, NativeError) else CallError(0, str(error))


def error_message(symbol: str, error: CallError) -> str:
    return f"`{symbol}` failed with code {error.code}: {error.message}" if error.code else error.message


def wrong_message(values: list[Any]) -> str:
    return f"an assertion failed on {first_few(values, _VALUES_NAMED, brief)}"


class Replay:
    """One run of a program, which can be made in parts and on several threads in turn.

    After a failure only releases run, unless it `keeps_going`. Then it skips just the steps that lack a value.
    """

    def __init__(self, program: Program, observer: Observer | None = None, *, keeps_going: bool = False) -> None:
        self._program = program
        # The leak search replays ten thousand times with no observer, so events are made only if there is one.
        self._observer = observer
        self._keeps_going = keeps_going
        self._has_stopped = False
        self._values: dict[int, Any] = {}
        self._answers: dict[int, Any] = {}

    def run(self, functions: Functions, start: int, stop: int) -> None:
        """Perform the steps from position `start` up to `stop`."""
        steps, values = self._program.steps, self._values
        value_of = values.__getitem__
        for position in range(start, stop):
            step = steps[position]
            if type(step) is Constant:
                values[step.out] = step.value
                continue
            if self._has_stopped and not isinstance(step, Release):
                continue
            try:
                given = [*map(value_of, step.args)]
            except KeyError:
                continue
            if type(step) is Call:
                failure = self._call(position, step, functions[step.function], given)
            elif type(step) is Release:
                self._release(position, given[0])
                continue
            else:
                failure = self._compute(position, step, given)
            if failure is not None:
                self._has_stopped = not self._keeps_going
                if self._observer:
                    self._observer(failure)

    def release_rest(self) -> None:
        """Release the handles that are still open, newest first."""
        for value in reversed(self._values.values()):
            if type(value) is Handle:
                value.release()

    def answer(self, position: int) -> Any:
        """The result or `CallError` of the call at this position. All handles give the same answer."""
        answer = self._answers.get(position, _SKIPPED)
        return A_HANDLE if isinstance(answer, Handle) else answer

    def has_called(self, position: int) -> bool:
        return position in self._answers

    def _release(self, position: int, handle: Handle) -> None:
        if self._observer:
            self._observer(Entered(position))
        handle.release()
        if self._observer:
            self._observer(Left(position))

    def _compute(self, position: int, step: Step, given: list[Any]) -> Failure | None:
        match step:
            case Local() | Unrecorded() if step.out:
                self._define(step.out, given[-1])
            case Arithmetic(operator="/") if given[1] == 0:
                return Failure("diverged", "a division by zero, which the recorded code did not meet", position)
            case Arithmetic():
                self._define(step.out, OPERATIONS[step.operator](*given))
            case Pack():
                self._values[step.out] = given
            case Item():
                self._values[step.out] = given[0][step.index]
            case Compare() if OPERATIONS[step.operator](*given) != step.outcome:
                condition = f"{brief(given[0])} {step.operator} {brief(given[1])}"
                return Failure(
                    "diverged", f"`{condition}` is {brief(not step.outcome)}, unlike when recorded", position
                )
            case Output():
                self._define(step.args[0], given[0])
            case Wrong() if identical(given[::2], given[1::2]):
                return Failure("wrong", wrong_message(given[::2]), position)
        return None

    def _call(self, position: int, step: Call, function: NativeFunction, given: list[Any]) -> Failure | None:
        if self._observer:
            self._observer(Entered(position))
        try:
            result = self._answers[position] = function(*given)
        except (NativeError, NativeContractError) as raised:
            error = self._answers[position] = error_of(raised)
            if self._observer:
                self._observer(Left(position, error))
            if step.caught:
                return None
            return Failure("error", error_message(symbol_of(self._program, step), error), position)
        if step.error is not None and isinstance(result, Handle):
            result.release()
        if self._observer:
            self._observer(Left(position))
        if step.out:
            self._define(step.out, result)
        if step.caught:
            difference = "succeeds, unlike when recorded"
        elif step.length is not None and len(result) != step.length:
            # Later steps may take items that this list does not have.
            del self._values[step.out]
            difference = f"gives {counted(len(result), 'item')}, and gave {step.length:,} when recorded"
        else:
            return None
        return Failure("diverged", f"`{symbol_of(self._program, step)}` {difference}", position)

    def _define(self, number: int, value: Any) -> None:
        self._values[number] = value
        if self._observer and not isinstance(value, Handle):
            self._observer(Holds(number, value))
