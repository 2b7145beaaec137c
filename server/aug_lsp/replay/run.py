"""Runs a verified program against a library. Only a disposable process may do so."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from aug_lsp.base.wording import counted, listing
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.errors import NativeContractError, NativeError
from aug_lsp.ffi.handles import Handle
from aug_lsp.replay.observations import Entered, Failure, Holds, Left, Sight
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
_VALUES_NAMED = 4


def replay(program: Program, functions: Mapping[str, NativeFunction], tell: Callable[[Sight], None]) -> None:
    """`functions` are bound by their identities. After a failure, only releases run."""
    _Replay(program, functions, tell).run()


def error_of(error: BaseException) -> CallError:
    return CallError(error.code, error.message) if isinstance(error, NativeError) else CallError(0, str(error))


def error_message(symbol: str, error: CallError) -> str:
    return f"`{symbol}` failed with code {error.code}: {error.message}" if error.code else error.message


def wrong_message(values: list[Any]) -> str:
    texts = list(map(brief, values[:_VALUES_NAMED]))
    texts += [f"{len(values) - _VALUES_NAMED:,} more"] * (len(values) > _VALUES_NAMED)
    return f"an assertion failed on {listing(texts)}"


class _Replay:
    def __init__(
        self, program: Program, functions: Mapping[str, NativeFunction], tell: Callable[[Sight], None]
    ) -> None:
        self._program = program
        self._entries = program.functions
        self._functions = functions
        self._tell = tell
        self._values: dict[int, Any] = {}

    def run(self) -> None:
        failure = None
        for position, step in enumerate(self._program.steps):
            if failure is not None and not (isinstance(step, Release) and step.args[0] in self._values):
                continue
            if found := self._perform(position, step, [self._values[value] for value in step.args]):
                self._tell(failure := found)
        for value in self._values.values():
            if isinstance(value, Handle):
                value.release()

    def _perform(self, position: int, step: Step, given: list[Any]) -> Failure | None:
        match step:
            case Constant():
                self._values[step.out] = step.value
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
            case Call():
                return self._call(position, step, given)
            case Release():
                self._tell(Entered(position))
                given[0].release()
                self._tell(Left(position))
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

    def _call(self, position: int, step: Call, given: list[Any]) -> Failure | None:
        symbol = self._entries[step.function].symbol
        self._tell(Entered(position))
        try:
            result = self._functions[step.function](*given)
        except (NativeError, NativeContractError) as raised:
            self._tell(Left(position, error_of(raised)))
            return None if step.caught else Failure("error", error_message(symbol, error_of(raised)), position)
        if step.error is not None and isinstance(result, Handle):
            result.release()
        self._tell(Left(position))
        if step.caught:
            return Failure("diverged", f"`{symbol}` succeeds, unlike when recorded", position)
        if step.out:
            self._define(step.out, result)
        if step.length is not None and len(result) != step.length:
            message = f"`{symbol}` gives {counted(len(result), 'item')}, and gave {step.length:,} when recorded"
            return Failure("diverged", message, position)
        return None

    def _define(self, number: int, value: Any) -> None:
        self._values[number] = value
        if not isinstance(value, Handle):
            self._tell(Holds(number, value))
