"""The events of a running program, and their summary. Events are sent at once, since any call may crash."""

import re
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.wording import code_listing
from aug_lsp.replay.program import Call, CallError, Program, Release, Step

# The interpreter names the extern or the resource, where a trace names the C function.
_AUGUST_PLACE = re.compile(r" in the native function `[^`]*`")
_RELEASE = re.compile(r" in the release function `([^`]*)`(?:, on (?:a|the result of) `[^`]*`)?")


class Failure(Struct, frozen=True, tag=True):
    kind: Literal["fatal", "error", "wrong", "diverged"]
    message: str
    """Has no value numbers in it, so that the same failure reads the same in a shrunk program."""
    position: int | None
    """The position of the step that failed, if one did."""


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
    """The values that were computed, by number, except for constants and handles."""
    errors: dict[int, CallError] = {}
    """The errors of the calls that failed, by position."""
    failure: Failure | None = None
    unreached: int = 0
    """How many releases at the end are there only to complete a recording that stopped short."""


def run_of(program: Program, events: Iterable[Event], death: str | None = None) -> Run:
    """Summarise the events. `death` says how the process ended, if it ended before the program did."""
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
            # A buffer's release is no step of its own: it runs as part of the call that returned the buffer.
            if release := _RELEASE.search(death):
                symbols = f"`{release[1]}`"
            cause = _RELEASE.sub("", _AUGUST_PLACE.sub("", death))
            failure = Failure("fatal", f"{cause} in {symbols}", running[-1])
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
    """The outputs that the run reached, by name. Handles are left out."""
    return {step.name: run.values[step.args[0]] for step in program.outputs if step.args[0] in run.values}
