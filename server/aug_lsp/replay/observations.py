"""What was seen while a program ran. It is told as it happens, since the next call may end the process."""

import re
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.wording import code_listing
from aug_lsp.replay.program import Call, CallError, Program, Release, Step

# The interpreter names the extern or the resource, where a trace names the C function.
_AUGUST_PLACE = re.compile(r" (in the native function|while C released a) `[^`]*`")


class Failure(Struct, frozen=True, tag=True):
    kind: Literal["fatal", "error", "wrong", "diverged"]
    message: str
    """It names no value by its number, so the same failure reads the same in a shorter program."""
    position: int | None
    """Among the steps."""


class Entered(Struct, frozen=True, tag=True):
    """The step at this position is about to run C."""

    position: int


class Left(Struct, frozen=True, tag=True):
    position: int
    error: CallError | None = None


class Holds(Struct, frozen=True, tag=True):
    number: int
    value: Any


Event: TypeAlias = Entered | Left | Holds | Failure


class Run(Struct, frozen=True):
    values: dict[int, Any] = {}
    """Those that were reached, but for constants and handles."""
    errors: dict[int, CallError] = {}
    """By the positions of the calls that failed."""
    failure: Failure | None = None
    unreached: int = 0
    """How many releases at the end are there only to complete a recording that stopped short."""


def run_of(program: Program, events: Iterable[Event], death: str | None = None) -> Run:
    """`death` says how the process ended, if it did so before the program."""
    values, errors, failure = {}, {}, None
    running: list[int] = []
    for event in events:
        match event:
            case Entered():
                running.append(event.position)
            case Left():
                running.remove(event.position)
                if event.error is not None:
                    errors[event.position] = event.error
            case Holds():
                values[event.number] = event.value
            case Failure():
                failure = event
    if death is not None:
        failure = Failure("fatal", death, None)
        if running:
            # Tasks may have several calls under way.
            symbols = code_listing(dict.fromkeys(symbol_of(program, program.steps[at]) for at in running), "or")
            failure = Failure("fatal", f"{_AUGUST_PLACE.sub('', death)} in {symbols}", running[-1])
    return Run(values, errors, failure)


def symbol_of(program: Program, step: Step) -> str:
    """The C function that a call or a release runs."""
    if isinstance(step, Call):
        return program.functions[step.function].symbol
    assert isinstance(step, Release)
    maker = next(call for call in program.calls if call.out == step.args[0])
    identity = program.functions[maker.function].result.resource
    return next(entry.release for entry in program.entries.resources if entry.identity == identity)


def outputs_of(program: Program, run: Run) -> dict[str, Any]:
    """Those that the run reached. A handle has no value to give."""
    return {step.name: run.values[step.args[0]] for step in program.outputs if step.args[0] in run.values}
