"""Makes the rows of a batch. A row is the same program with another value for a local."""

import json
from typing import Any, TypeAlias, cast

from msgspec import structs

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import FLOAT_KINDS, Call, Compare, Escape, Local, Program, Refusal, Step, Unrecorded, Wrong
from aug_lsp.replay.rewriting import Builder, local_named, rebuilt
from aug_lsp.replay.tensors import operations
from aug_lsp.replay.verify import Type, is_of_kind, verify

Floats: TypeAlias = float | list[float]
Given: TypeAlias = Floats | int | str | bytes | list[int]
"""A row's value: as it was written, or as `converted` made it for its local."""

_WANTED = {
    Kind.F64: "a number",
    Kind.F64_LIST: "a list of numbers",
    Kind.I64: "an integer of at most 64 bits",
    Kind.UTF8: 'text in quotes, such as "abc"',
    Kind.BYTES: 'text in quotes or a list of bytes, such as "abc" or [0, 255]',
}
_LONGEST_INTEGER = len(str(-(2**63)))


def kind_of(value: Floats) -> Kind:
    return Kind.F64_LIST if isinstance(value, list) else Kind.F64


def converted(program: Program, name: str, value: Given) -> Given:
    """The value in the type of the local. Raises `Refusal` if it is of another."""
    kind = verify(program)[local_named(program, name).out].kind
    if kind in FLOAT_KINDS:
        value = _widened(value)
    elif kind is Kind.BYTES and is_of_kind(value, Kind.UTF8):
        value = str(value).encode()
    elif (
        kind is Kind.BYTES and isinstance(value, list) and all(type(item) is int and 0 <= item < 256 for item in value)
    ):
        value = bytes(map(int, value))
    if not is_of_kind(value, kind):
        raise Refusal(f"`{name}` has the type `{Type(kind)}`, so what is given for it must be {_WANTED[kind]}")
    return value


def fits(program: Program, name: str, value: Floats) -> bool:
    """Whether the value has the local's length. Raises `Refusal` for a value of another type."""
    converted(program, name, value)
    return not isinstance(value, list) or len(value) == verify(program)[local_named(program, name).out].length


def is_followed(program: Program, name: str) -> bool:
    """Whether the program shows where the local's value goes. If not, only the code can run with another."""
    return verify(program)[local_named(program, name).out].kind in FLOAT_KINDS


def with_value(program: Program, name: str, value: Floats) -> Program:
    """Set the local to a value that `fits`. The result matches the code only if it takes the same branches."""
    local, builder = local_named(program, name), Builder(program)
    for step in program.steps:
        builder.steps.append(
            Local(name, out=local.out, args=(builder.constant(kind_of(value), value),)) if step is local else step
        )
    return rebuilt(as_row(program, name), builder.steps)


def as_row(program: Program, *names: str) -> Program:
    """Mark these locals as varied, except for any that the run stopped before declaring."""
    declared = program.local_names
    return structs.replace(
        program, varied=tuple(name for name in dict.fromkeys((*program.varied, *names)) if name in declared)
    )


def branches_on(program: Program, name: str) -> list[Step]:
    """The steps at which another value of the local could have sent the code another way."""
    pure, functions = operations(program), program.functions
    dependent = {local_named(program, name).out}
    # Any function but a tensor's may keep what it was given, and let it show in a later result.
    library_knows = False
    branches: list[Step] = []
    for step in program.steps:
        if dependent.isdisjoint(step.args) and not (library_knows and isinstance(step, Call | Unrecorded)):
            continue
        dependent.add(step.out)
        if isinstance(step, Call):
            library_knows = library_knows or step.function not in pure
            kind = functions[step.function].result.kind
            if step.out and kind not in FLOAT_KINDS and kind is not Kind.RESOURCE:
                branches.append(step)
        elif isinstance(step, Compare | Escape | Unrecorded | Wrong):
            branches.append(step)
    return branches


def describe_branch(program: Program, step: Step) -> str:
    match step:
        case Call():
            return f"what `{program.functions[step.function].symbol}` returns"
        case Escape():
            return step.through
        case Unrecorded():
            return step.what
    return "a comparison"


def read_floats(text: str) -> Floats:
    """Parse a number or a list of numbers, written as JSON."""
    value = _widened(_parsed(text))
    if not _is_floats(value):
        raise Refusal("a value must be a number or a list of numbers")
    return cast("Floats", value)


def read_rows(text: str) -> list[Given]:
    """Parse a list of numbers, texts or lists of numbers. Its outer brackets may be left out."""
    listed = _parsed(f"[{text}]")
    rows: list[Given] = listed[0] if len(listed) == 1 and isinstance(listed[0], list) else listed
    if not rows:
        raise Refusal("there are no rows")
    if not all(isinstance(row, str) or _is_floats(_widened(row)) for row in rows):
        raise Refusal("a value must be a number, text or a list of numbers")
    return rows


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_int=_number)
    except (ValueError, RecursionError):
        raise Refusal('values are written as in JSON, such as 1.5, [1, 2.5] or "text"') from None


def _number(digits: str) -> int | float:
    """Only a float can be a negative zero, or this long."""
    return float(digits) if digits == "-0" or len(digits) > _LONGEST_INTEGER else int(digits)


def _widened(value: Any) -> Any:
    """Turns an integer into a float, also as an item of a list."""
    if isinstance(value, list):
        return [float(item) if type(item) is int else item for item in value]
    return float(value) if type(value) is int else value


def _is_floats(value: Any) -> bool:
    return is_of_kind(value, Kind.F64) or is_of_kind(value, Kind.F64_LIST)
