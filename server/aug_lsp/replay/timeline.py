"""Prints a program as a timeline of calls and owned handles, and a batch as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import structs

from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.interpreter.runtime.repr import shorten, show
from aug_lsp.interpreter.runtime.values import Bytes
from aug_lsp.replay.observations import Failure, Run, outputs_of
from aug_lsp.replay.program import (
    Arithmetic,
    Call,
    Compare,
    Constant,
    Escape,
    Item,
    Local,
    Output,
    Pack,
    Program,
    Release,
    Step,
    Unrecorded,
    Wrong,
    passed_as,
)
from aug_lsp.replay.rewriting import fixed_values
from aug_lsp.replay.value_names import names_of
from aug_lsp.replay.verify import verify

_OWNERS_SHOWN = 4
_WIDEST_STATEMENT = 64
_PASSING = {Ownership.BORROW: "borrow ", Ownership.CONSUME: "move "}


def shown(value: Any) -> str:
    return show(Bytes(value) if isinstance(value, bytes) else value)


def brief(value: Any) -> str:
    return shorten(shown(value))


def timeline(program: Program, run: Run, assertion: str | None = None) -> str:
    """The steps that ran, with what each gave and what was owned after it, and then the outputs.

    `assertion` is the interpreter's message for a failed one. A program holds only the side that came from C.
    """
    if assertion and run.failure is not None and run.failure.kind == "wrong":
        run = structs.replace(run, failure=structs.replace(run.failure, message=assertion))
    writer = _Timeline(program, run)
    rows = list(writer.rows())
    width = max((len(row[0]) for row in rows if len(row[0]) <= _WIDEST_STATEMENT), default=0)
    lines = [f"{statement:{width}}  // {remark}" if remark else statement for statement, remark in rows]
    if not program.calls:
        lines.append("// There are no calls to a described function.")
    if run.failure is not None and run.failure.position is None:
        lines.append(f"// {_verdict(run.failure)}")
    outputs = list(writer.outputs())
    return "\n".join([*lines, *([""] if outputs else []), *outputs]) + "\n"


def table(rows: Sequence[tuple[Program, Run]]) -> str:
    """A line for each row of a batch: what was varied, and what came of it."""
    records = []
    for program, run in rows:
        record = {name: shown(value) for name, value in varied_values(program).items()}
        outputs = {name: shown(value) for name, value in outputs_of(program, run).items()}
        records.append((record, outputs, {} if run.failure is None else {"failure": on_one_line(run.failure.message)}))
    columns = [
        [name, *(record[part].get(name, "") for record in records)]
        for part in range(3)
        for name in dict.fromkeys(name for record in records for name in record[part])
    ]
    widths = [max(map(len, column)) for column in columns]
    return "".join("  ".join(map(str.ljust, cells, widths)).rstrip() + "\n" for cells in zip(*columns, strict=True))


def varied_values(program: Program) -> dict[str, Any]:
    constants = program.constants
    held = {step.name: constants.get(step.args[0]) for step in program.steps if isinstance(step, Local)}
    return {name: held[name] for name in program.varied}


def on_one_line(message: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)


def _verdict(failure: Failure) -> str:
    return f"{'FATAL' if failure.kind == 'fatal' else 'FAILED'}: {on_one_line(failure.message)}"


class _Timeline:
    def __init__(self, program: Program, run: Run) -> None:
        self._program = program
        self._functions = program.functions
        self._run = run
        self._types = verify(program)
        self._texts = names_of(program.steps, self._types)
        self._owned: dict[int, None] = {}
        self._made: set[int] = set()

    def rows(self) -> Iterator[tuple[str, str]]:
        failure = self._run.failure
        end = len(self._program.steps) if failure is None or failure.position is None else failure.position
        for position, step in enumerate(self._program.steps[: len(self._program.steps) - self._run.unreached]):
            is_cleanup = isinstance(step, Release) and step.args[0] in self._owned
            if position > end and not (is_cleanup and failure is not None and failure.kind != "fatal"):
                continue
            statement = self._statement(step, [self._texts[value] for value in step.args])
            if _is_inlined(step):
                self._texts[step.out] = statement
            elif failure is not None and position == end:
                yield statement, _verdict(failure)
                self._note_owners(step, has_failed=True)
            elif statement:
                yield statement, self._remark(position, step)

    def outputs(self) -> Iterator[str]:
        values, fixed = self._run.values, fixed_values(self._program)
        for step in self._program.outputs:
            if (number := step.args[0]) in values:
                yield f"{step.name} = {shown(values[number])}" + "  // a constant" * (number in fixed)
            elif number in self._made:
                yield f"{step.name} = {self._texts[number]}"

    def _statement(self, step: Step, given: list[str]) -> str:
        target = ""
        if step.out and not _is_inlined(step):
            found = self._types[step.out]
            target = f"{'own ' * (found.kind is Kind.RESOURCE)}{found} {self._texts[step.out]} = "
        match step:
            case Constant():
                return brief(step.value)
            case Pack():
                return shorten(f"[{', '.join(given)}]")
            case Item():
                return f"{given[0]}[{step.index}]"
            case Local():
                return target + given[0]
            case Arithmetic():
                return target + (f"-{given[0]}" if step.operator == "negate" else f" {step.operator} ".join(given))
            case Call():
                entry = self._functions[step.function]
                passed = (
                    f"{param.name}={_PASSING.get(param.ownership or Ownership.READ, '')}{text}"
                    for param, text in zip(entry.params, given, strict=True)
                )
                return f"{target}{entry.name}({', '.join(passed)})"
            case Release():
                return f"release {given[0]}"
            case Compare():
                return f"branch {given[0]} {step.operator} {given[1]}"
            case Escape():
                return f"branch {given[0]}"
            case Unrecorded():
                return f"{target}unrecorded({', '.join(given[:-1] if step.out else given)})"
            case Wrong():
                return shorten(f"assertion on {', '.join(given[::2])}")
            case Output():
                return ""

    def _remark(self, position: int, step: Step) -> str:
        parts = []
        if isinstance(step, Compare):
            parts.append(shown(step.outcome))
        elif isinstance(step, Escape):
            parts.append(f"through {step.through}")
        elif isinstance(step, Unrecorded):
            parts.append(step.what)
        elif isinstance(step, Wrong):
            parts.append("not what it failed on when recorded")
        elif error := self._run.errors.get(position):
            parts.append(f"fails{f' with code {error.code}' * bool(error.code)}: {on_one_line(shown(error.message))}")
        if step.out in self._run.values:
            value = brief(self._run.values[step.out])
            parts += [] if isinstance(step, Local) and value == self._texts[step.args[0]] else [value]
        if self._note_owners(step, has_failed=False):
            parts.append(f"owned: {self._owners()}")
        return "; ".join(parts)

    def _note_owners(self, step: Step, *, has_failed: bool) -> bool:
        """Update the owned handles for a step, and return whether they changed."""
        ended: Sequence[int] = step.args if isinstance(step, Release) else ()
        if isinstance(step, Call):
            ended = list(passed_as(Ownership.CONSUME, step, self._functions[step.function]))
        for handle in ended:
            del self._owned[handle]
        is_new = bool(step.out) and not has_failed and self._types[step.out].kind is Kind.RESOURCE
        if is_new:
            self._owned[step.out] = None
            self._made.add(step.out)
        return is_new or bool(ended)

    def _owners(self) -> str:
        newest = [self._texts[handle] for handle, _ in zip(reversed(self._owned), range(_OWNERS_SHOWN), strict=False)]
        older = len(self._owned) - len(newest)
        return ", ".join([*([f"{older:,} older"] if older else []), *reversed(newest)]) or "nothing"


def _is_inlined(step: Step) -> bool:
    return isinstance(step, Constant | Pack | Item)
