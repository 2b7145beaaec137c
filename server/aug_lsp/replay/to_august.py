"""Writes a program of constants, calls and releases as a test case, for the module that declares its externs."""

import math
import sys
from decimal import Decimal
from typing import Any

from aug_lsp.codegen.style import BlockStyle
from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import Call, Constant, Program, Refusal, Release
from aug_lsp.replay.rewriting import rebuilt
from aug_lsp.replay.value_names import names_of
from aug_lsp.replay.verify import verify

_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\"})
# August has no literal for these, nor any with an exponent.
_INFINITY = '"1e308".parseFloat() * 10.0'
_LONGEST_PLAIN_FLOAT = 26
_LEAST_INTEGER = -(2**63)


def as_test_group(program: Program, name: str, title: str, style: BlockStyle) -> str:
    """A `when` group of this name, with one case. Raises `Refusal` for a value that August cannot spell."""
    body = [style.block("unsafe", *_Writer(program, style).statements()), "assert(true)"]
    return style.block(f"when {name}", style.block(f"it {title}", *body))


class _Writer:
    def __init__(self, program: Program, style: BlockStyle) -> None:
        self._program = program
        self._style = style
        self._types = verify(program)
        self._names = names_of(program.steps, self._types)
        self._constants = program.constants

    def statements(self) -> list[str]:
        steps = list(self._program.steps)
        # The end of the block releases what is left, the oldest first, so those releases need no statement.
        while steps and isinstance(steps[-1], Release) and rebuilt(self._program, steps[:-1]) == self._program:
            steps.pop()
        lines = []
        for step in steps:
            if isinstance(step, Call):
                lines += self._call(step)
            elif isinstance(step, Release):
                name = self._names[step.args[0]]
                lines.append(self._style.block("scope", f"own {self._types[step.args[0]]} released_{name} = {name}"))
            elif not isinstance(step, Constant):
                raise Refusal("it computes with the results of calls")
        return lines

    def _call(self, call: Call) -> list[str]:
        entry = self._program.functions[call.function]
        arguments = (
            f"{param.name}={self._names[value] if param.resource else _literal(param.kind, self._constants[value])}"
            for param, value in zip(entry.params, call.args, strict=True)
        )
        text = f"{entry.name}({', '.join(arguments)})"
        if call.out and entry.result.kind is Kind.RESOURCE:
            text = f"own {self._types[call.out]} {self._names[call.out]} = {text}"
        if call.error is not None and call.error.code and entry.error:
            handler = self._style.block(f"catch {entry.error.rpartition('.')[2]} error", "pass")
            text = self._style.block("try", text) + (" " if self._style.braces else "\n") + handler
        remarks = [f"// Allocation {call.failing_allocation} of this call fails."] * bool(call.failing_allocation)
        return [*remarks, *["// The empty input is a null pointer."] * call.null_inputs, text]


def _literal(kind: Kind, value: Any) -> str:
    match kind:
        case Kind.BOOL:
            return "true" if value else "false"
        case Kind.I64:
            return f"{_LEAST_INTEGER + 1} - 1" if value == _LEAST_INTEGER else str(value)
        case Kind.I32:
            return f"c_int(value={value})"
        case Kind.F64:
            return _float(value)
        case Kind.UTF8:
            if "\0" in value:
                raise Refusal("an August literal cannot hold NUL")
            return f'"{value.translate(_ESCAPES)}"'
        case Kind.BYTES:
            try:
                return f"{_literal(Kind.UTF8, value.decode())}.bytes()"
            except UnicodeDecodeError:
                raise Refusal("August cannot spell bytes that are not UTF-8") from None
    item = Kind.F64 if kind is Kind.F64_LIST else Kind.UTF8
    return f"[{', '.join(_literal(item, each) for each in value)}]"


def _float(number: float) -> str:
    if math.isnan(number):
        return f"{_INFINITY} * 0.0"
    if math.isinf(number):
        return _INFINITY if number > 0 else f"-{_INFINITY}"
    plain = f"{Decimal(repr(number)):f}"
    # `parseFloat` refuses a number that is too small to be normal.
    if len(plain) > _LONGEST_PLAIN_FLOAT and abs(number) >= sys.float_info.min:
        return f'"{number!r}".parseFloat()'
    return plain if "." in plain else f"{plain}.0"
