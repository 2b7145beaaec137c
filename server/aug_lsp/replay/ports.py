"""The types and sizes of a program's inputs and outputs, which `trace --compile` lists."""

from collections.abc import Iterator

from aug_lsp.base.wording import counted
from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Local, Output, Program
from aug_lsp.replay.verify import Type, verify

_ELEMENTS = {Kind.F64: ("f64", 8), Kind.F64_LIST: ("f64", 8), Kind.I64: ("i64", 8), Kind.I32: ("i32", 4)}
_ELEMENTS |= {Kind.BOOL: ("bool", 1), Kind.UTF8: ("u8", 1), Kind.BYTES: ("u8", 1), Kind.RESOURCE: ("handle", 8)}


def ports(program: Program, run: Run) -> Iterator[tuple[str, str, str]]:
    """Each one's direction, name and type, such as "f64[3], 24 bytes". An input is a local that starts constant."""
    types = verify(program)
    constants = program.constants
    for step in program.steps:
        if isinstance(step, Local) and step.args[0] in constants:
            yield "input", step.name, _described(types[step.out], constants[step.args[0]])
    for step in program.steps:
        if isinstance(step, Output):
            yield "output", step.name, _described(types[step.args[0]], run.values.get(step.args[0]))


def _described(found: Type, value: object) -> str:
    element, size = _ELEMENTS[found.kind]
    if found.kind not in (Kind.F64_LIST, Kind.UTF8, Kind.BYTES):
        return f"{element}[], {counted(size, 'byte')}"
    items = value.encode() if isinstance(value, str) else value
    length = len(items) if isinstance(items, list | bytes) else found.length
    if length is None:
        return f"{element}[?], size unknown"
    return f"{element}[{length}], {counted(length * size, 'byte')}"
