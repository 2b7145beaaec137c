"""Makes the rows of a batch. A row is the same program with another value for a local."""

import json
from typing import Any, TypeAlias, cast

from msgspec import structs

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import FLOAT_KINDS, Call, Compare, Escape, Local, Program, Refusal, Step, Unrecorded, Wrong
from aug_lsp.replay.rewriting import Builder, local_named, rebuilt
from aug_lsp.replay.tensors import operations
from aug_lsp.replay.verify import is_of_kind, verify

Floats: TypeAlias = float | list[float]


def kind_of(value: Floats) -> Kind:
    return Kind.F64_LIST if isinstance(value, list) else Kind.F64


def fits(program: Program, name: str, value: Floats) -> bool:
    """Whether the value has the local's length. Raises `Refusal` for a value of another type."""
    held = verify(program)[local_named(program, name).out]
    if held.kind is not kind_of(value):
        wanted = "a number" if held.kind is Kind.F64 else "a list of numbers"
        raise Refusal(f"`{name}` is a `{held}`, so what is given for it must be {wanted}")
    return not isinstance(value, list) or len(value) == held.length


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
    return _floats(_parsed(text))


def read_rows(text: str) -> list[Floats]:
    """Parse a list of such values. Its outer brackets may be left out."""
    listed = _parsed(f"[{text}]")
    rows = listed[0] if len(listed) == 1 and isinstance(listed[0], list) else listed
    if not rows:
        raise Refusal("there are no rows")
    return list(map(_floats, rows))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        raise Refusal("numbers and lists are written as in JSON, such as 1.5 or [1, 2.5]") from None


def _floats(value: Any) -> Floats:
    if not (is_of_kind(value, Kind.F64) or is_of_kind(value, Kind.F64_LIST)):
        raise Refusal("a value must be a number or a list of numbers")
    return cast("Floats", value)
