"""Recorded native calls, and making them again. A handle is known by a number."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.calls import NativeFunction
from aug_lsp.ffi.errors import NativeContractError, NativeError
from aug_lsp.ffi.handles import Handle


class Step(Struct, frozen=True, tag=True):
    site: int
    """The recorder's number for the function and the place of its call."""
    arguments: tuple[Any, ...]
    handle_positions: tuple[int, ...] = ()
    made: int | None = None
    failed: bool = False
    key: Any = None
    """What it gave, if that could name something that the library keeps."""

    @property
    def given(self) -> list[int]:
        return [self.arguments[position] for position in self.handle_positions]


class Drop(Struct, frozen=True, tag=True):
    handle: int


Steps: TypeAlias = Sequence[Step | Drop]
Handles: TypeAlias = dict[int, Handle]
Bind: TypeAlias = Callable[[int], NativeFunction]
"""From a site to its function."""


class Failed(Struct, frozen=True):
    """The answer of a call that gave no result."""

    text: str


_SKIPPED = Failed("no call, for lack of a handle")
_A_HANDLE = "a handle"


def handle_positions(entry: FunctionEntry) -> tuple[int, ...]:
    return tuple(position for position, param in enumerate(entry.params) if param.kind is Kind.RESOURCE)


def calls_in(steps: Steps) -> list[Step]:
    return [step for step in steps if isinstance(step, Step)]


def keeping(steps: Steps, wanted: Callable[[Step], bool]) -> list[Step | Drop]:
    """The wanted calls, less those that need a handle from an unwanted one."""
    kept: list[Step | Drop] = []
    made: set[int | None] = set()
    for step in steps:
        if isinstance(step, Drop):
            kept += [step] if step.handle in made else []
        elif made.issuperset(step.given) and wanted(step):
            kept.append(step)
            made.add(step.made)
    return kept


def sharing_handles(steps: Steps, target: Step) -> list[Step | Drop]:
    """The target, with every step that it is linked to through handles."""
    linked = _handles_of(target)
    while more := {handle for step in steps if linked & _handles_of(step) for handle in _handles_of(step)} - linked:
        linked |= more
    return [step for step in steps if step is target or linked & _handles_of(step)]


def replay(steps: Steps, bind: Bind) -> list[object]:
    """The answer of each step. No handle is left."""
    handles: Handles = {}
    answers = perform(steps, bind, handles)
    release_all(handles)
    return answers


def perform(steps: Iterable[Step | Drop], bind: Bind, handles: Handles) -> list[object]:
    answers: list[object] = []
    for step in steps:
        if isinstance(step, Step):
            answers.append(_call(step, bind(step.site), handles))
            continue
        if step.handle in handles:
            handles.pop(step.handle).release()
        answers.append(None)
    return answers


def release_all(handles: Handles) -> None:
    while handles:
        handles.popitem()[1].release()


def _call(step: Step, function: NativeFunction, handles: Handles) -> object:
    arguments = list(step.arguments)
    for position in step.handle_positions:
        if arguments[position] not in handles:
            return _SKIPPED
        arguments[position] = handles[arguments[position]]
    try:
        result = function(*arguments)
    except (NativeError, NativeContractError) as error:
        return Failed(str(error))
    if not isinstance(result, Handle):
        return result
    if step.made is None:
        result.release()
    else:
        handles[step.made] = result
    return _A_HANDLE


def _handles_of(step: Step | Drop) -> set[int]:
    if isinstance(step, Drop):
        return {step.handle}
    return {*step.given, *([] if step.made is None else [step.made])}
