"""What a recording says as it goes, and the program that is made of that, however early it ended."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from msgspec import Struct, structs

from aug_lsp.contract.entries import Entries
from aug_lsp.programs.editing import merged_entries, rebuilt
from aug_lsp.programs.replay import error_message, wrong_message
from aug_lsp.programs.runs import Entered, Failure, Holds, Left, Run, Sight, run_of, symbol_of
from aug_lsp.programs.steps import Call, Compare, Constant, Escape, Output, Program, Release, Step, Wrong


class Took(Struct, frozen=True, tag=True):
    """The next step. Positions in a journal count these."""

    step: Step


class Described(Struct, frozen=True, tag=True):
    entries: Entries


class Withdrawn(Struct, frozen=True, tag=True):
    """An argument was refused, so this call never reached C."""

    position: int


class Named(Struct, frozen=True, tag=True):
    number: int
    name: str


class Blamed(Struct, frozen=True, tag=True):
    """The step at this position was the last to give or compare a value before an assertion failed."""

    position: int
    step: Wrong


class Uncaught(Struct, frozen=True, tag=True):
    """An error ended the code."""


Entry: TypeAlias = Took | Described | Withdrawn | Named | Blamed | Uncaught | Sight


def assemble(journal: Iterable[Entry], death: str | None, trouble: str | None) -> tuple[Program, Run]:
    """`death` says how the process ended early, and `trouble` why the code failed in any other way."""
    draft = _Draft()
    for entry in journal:
        draft.take(entry)
    steps = draft.finished_steps()
    program = rebuilt(Program(merged_entries(draft.entries), ()), steps)
    positions = {id(step): position for position, step in enumerate(program.steps)}
    sights = (
        structs.replace(sight, position=positions[id(draft.steps[sight.position])])
        if isinstance(sight, Entered | Left)
        else sight
        for sight in draft.sights
        if not isinstance(sight, Entered) or sight.position in draft.steps
    )
    run = run_of(program, sights, death)
    failure = run.failure or _failure_among_steps(program) or (Failure("error", trouble, None) if trouble else None)
    added = sum(isinstance(step, Release) for step in program.steps) - sum(isinstance(step, Release) for step in steps)
    return program, structs.replace(run, failure=failure, unreached=added)


def _failure_among_steps(program: Program) -> Failure | None:
    constants = {step.out: step.value for step in program.steps if isinstance(step, Constant)}
    for position, step in enumerate(program.steps):
        if isinstance(step, Call) and step.error is not None and not step.caught:
            return Failure("error", error_message(symbol_of(program, step), step.error), position)
        if isinstance(step, Wrong):
            return Failure("wrong", wrong_message([constants[value] for value in step.args[1::2]]), position)
    return None


class _Draft:
    def __init__(self) -> None:
        self.steps: dict[int, Step] = {}
        self.entries: list[Entries] = []
        self.sights: list[Sight] = []
        self._count = 0
        self._calls: dict[int, int] = {}
        """Their positions, by the values that they define."""
        self._blamed: Blamed | None = None

    def take(self, entry: Entry) -> None:
        match entry:
            case Took(step):
                self.steps[self._count] = step
                if isinstance(step, Call):
                    self._calls[step.out] = self._count
                self._count += 1
            case Described():
                self.entries.append(entry.entries)
            case Withdrawn():
                del self.steps[entry.position]
            case Named():
                self._amend(self._calls[entry.number], name=entry.name)
            case Blamed():
                self._blamed = entry
            case Uncaught():
                last = max((at for at, step in self.steps.items() if isinstance(step, Call)), default=None)
                if last is not None:
                    self._amend(last, caught=False)
            case _:
                self.sights.append(entry)
                if isinstance(entry, Left) and entry.error is not None:
                    self._amend(entry.position, out=0, error=entry.error, caught=True)
                elif isinstance(entry, Holds) and entry.number in self._calls and isinstance(entry.value, list):
                    self._amend(self._calls[entry.number], length=len(entry.value))

    def finished_steps(self) -> list[Step]:
        steps = list(self.steps.values())
        if self._blamed is not None:
            # The comparison that failed is no branch to hold a mended library to.
            before = [step for at, step in self.steps.items() if at < self._blamed.position]
            after = [step for step in steps[len(before) :] if not isinstance(step, Compare | Escape)]
            needed = [step for step in after if step.out in self._blamed.step.args]
            steps = [*before, *needed, self._blamed.step, *(step for step in after if step not in needed)]
        return _with_output_in_time(steps)

    def _amend(self, position: int, **changes: Any) -> None:
        self.steps[position] = structs.replace(self.steps[position], **changes)


def _with_output_in_time(steps: list[Step]) -> list[Step]:
    """The result is known only at the end, when a handle has been released."""
    if not steps or not isinstance(output := steps[-1], Output) or Release(args=output.args) not in steps:
        return steps
    end = steps.index(Release(args=output.args))
    return [*steps[:end], output, *steps[end:-1]]
