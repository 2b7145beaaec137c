"""The types and sizes of a program's inputs and outputs, which `trace --compile` lists."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Local, Output, Program
from aug_lsp.replay.verify import Type, verify

_ELEMENTS = {Kind.F64: ("f64", 8), Kind.F64_LIST: ("f64", 8), Kind.I64: ("i64", 8), Kind.I32: ("i32", 4)}
_ELEMENTS |= {Kind.BOOL: ("bool", 1), Kind.UTF8: ("u8", 1), Kind.BYTES: ("u8", 1), Kind.RESOURCE: ("handle", 8)}


class Port(Struct, frozen=True):
    direction: Literal["input", "output"]
    name: str
    element: str
    dimensions: tuple[int | None, ...]
    """Empty for a scalar. None stands for a length that no run has shown."""
    byte_size: int | None


def ports(program: Program, run: Run) -> Iterator[Port]:
    """The inputs and then the outputs. An input is a local that starts as a constant."""
    types = verify(program)
    constants = program.constants
    for step in program.steps:
        if isinstance(step, Local) and step.args[0] in constants:
            yield _port("input", step.name, types[step.out], constants[step.args[0]])
    for step in program.steps:
        if isinstance(step, Output):
            yield _port("output", step.name, types[step.args[0]], run.values.get(step.args[0]))


def _port(direction: Literal["input", "output"], name: str, found: Type, value: object) -> Port:
    element, size = _ELEMENTS[found.kind]
    if found.kind not in (Kind.F64_LIST, Kind.UTF8, Kind.BYTES):
        return Port(direction, name, element, (), size)
    items = value.encode() if isinstance(value, str) else value
    length = len(items) if isinstance(items, list | bytes) else found.length
    return Port(direction, name, element, (length,), None if length is None else length * size)
