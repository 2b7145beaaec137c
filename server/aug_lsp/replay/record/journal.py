"""The messages that a recorder sends, and the assembly of a program from them, even after a crash."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from msgspec import Struct, structs

from aug_lsp.contract.entries import Entries
from aug_lsp.replay.observations import Entered, Event, Failure, Holds, Left, Run, run_of, symbol_of
from aug_lsp.replay.program import Call, Compare, Escape, Output, Program, Release, Step, Wrong
from aug_lsp.replay.rewriting import merged_entries, rebuilt
from aug_lsp.replay.run import error_message, wrong_message
from aug_lsp.replay.timeline import shown


class NextStep(Struct, frozen=True, tag=True):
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


class Unbranched(Struct, frozen=True, tag=True):
    """Drops the comparisons and escapes from this position on, which only served a failed assertion."""

    position: int


class Uncaught(Struct, frozen=True, tag=True):
    """An error ended the code."""

    shown: str


JournalLine: TypeAlias = NextStep | Described | Withdrawn | Named | Unbranched | Uncaught | Event

# A long error is shown cut short.
_QUOTED_CHARACTERS = 60


def assemble(journal: Iterable[JournalLine], death: str | None, trouble: str | None) -> tuple[Program, Run]:
    """Build the program and its run. `death` says how the process died, and `trouble` why else the code failed."""
    draft = _Draft()
    for line in journal:
        draft.take(line)
    steps = _with_output_in_time(list(draft.steps.values()))
    program = rebuilt(Program(merged_entries(draft.entries), ()), steps)
    positions = {id(step): position for position, step in enumerate(program.steps)}
    events = (
        structs.replace(event, position=positions[id(draft.steps[event.position])])
        if isinstance(event, Entered | Left)
        else event
        for event in draft.events
        if not isinstance(event, Entered) or id(draft.steps.get(event.position)) in positions
    )
    run = run_of(program, events, death)
    failure = run.failure or _failure_among_steps(program) or (Failure("error", trouble, None) if trouble else None)
    added = sum(isinstance(step, Release) for step in program.steps) - sum(isinstance(step, Release) for step in steps)
    return program, structs.replace(run, failure=failure, unreached=added)


def _failure_among_steps(program: Program) -> Failure | None:
    constants = program.constants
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
        self.events: list[Event] = []
        self._count = 0
        self._calls: dict[int, int] = {}
        """The position of each call, by the value that it defines."""

    def take(self, line: JournalLine) -> None:
        match line:
            case NextStep(step):
                self.steps[self._count] = step
                if isinstance(step, Call):
                    self._calls[step.out] = self._count
                self._count += 1
            case Described():
                self.entries.append(line.entries)
            case Withdrawn():
                del self.steps[line.position]
            case Named():
                self._amend(self._calls[line.number], name=line.name)
            case Unbranched():
                for position in range(line.position, self._count):
                    if isinstance(self.steps.get(position), Compare | Escape):
                        del self.steps[position]
            case Uncaught():
                causes = [at for at, step in self.steps.items() if _is_quoted_in(line.shown, step)]
                if causes:
                    self._amend(causes[-1], caught=False)
            case _:
                self.events.append(line)
                if isinstance(line, Left) and line.error is not None:
                    self._amend(line.position, out=0, error=line.error, caught=True)
                elif isinstance(line, Holds) and line.number in self._calls and isinstance(line.value, list):
                    self._amend(self._calls[line.number], length=len(line.value))

    def _amend(self, position: int, **changes: Any) -> None:
        self.steps[position] = structs.replace(self.steps[position], **changes)


def _is_quoted_in(text: str, step: Step) -> bool:
    """Whether an uncaught error's text quotes this call's error. The code may have thrown an unrelated one."""
    if not isinstance(step, Call) or step.error is None:
        return False
    start = step.error.message[:_QUOTED_CHARACTERS]
    return start in text or shown(start)[1:-1] in text


def _with_output_in_time(steps: list[Step]) -> list[Step]:
    """Move a final output of a handle before that handle's release. It is recorded last, when it is known."""
    if not steps or not isinstance(output := steps[-1], Output) or Release(args=output.args) not in steps:
        return steps
    end = steps.index(Release(args=output.args))
    return [*steps[:end], output, *steps[end:-1]]
