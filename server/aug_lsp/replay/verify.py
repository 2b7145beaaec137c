"""Checks a program's types, that values are defined before use, and that each handle ends exactly once."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from aug_lsp.base.wording import counted
from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import FORMS, INTEGER_RANGES, Kind, Ownership
from aug_lsp.replay.program import (
    FLOAT_KINDS,
    UNFOLLOWED_KINDS,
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
    Refusal,
    Release,
    Step,
    Unrecorded,
    Wrong,
)


class Type(Struct, frozen=True):
    kind: Kind
    resource: str | None = None
    length: int | None = None
    """The length of a list of floats, if known."""

    def __str__(self) -> str:
        return FORMS[self.kind].august or str(self.resource).rpartition(".")[2]


Types: TypeAlias = dict[int, Type]

_FLOAT = Type(Kind.F64)
_LONGEST_LIST = 2**40


def verify(program: Program) -> Types:
    """The type of each value. Raises `Refusal`, which names the first step that is wrong."""
    verifier = _Verifier(program)
    for number, step in enumerate(program.steps, 1):
        try:
            verifier.take(step)
        except Refusal as fault:
            raise Refusal(f"step {number} ({type(step).__struct_config__.tag}) {fault}") from None
    for value, found in verifier.types.items():
        if found.kind is Kind.RESOURCE and value not in verifier.fates:
            raise Refusal(f"value {value}, a `{found}`, is never released or consumed")
    for name in program.varied:
        if name not in verifier.locals:
            raise Refusal(f"the row varies {name!r}, which is none of its locals")
    return verifier.types


def is_of_kind(value: Any, kind: Kind) -> bool:
    return kind in _TESTS and _TESTS[kind](value)


def _is_text(value: Any) -> bool:
    return type(value) is str and value.encode("utf-8", "replace").decode() == value


_TESTS: dict[Kind, Callable[[Any], bool]] = {
    Kind.I64: lambda value: type(value) is int and -(2**63) <= value < 2**63,
    Kind.I32: lambda value: type(value) is int and -(2**31) <= value < 2**31,
    Kind.F64: lambda value: type(value) is float,
    Kind.BOOL: lambda value: type(value) is bool,
    Kind.UTF8: _is_text,
    Kind.BYTES: lambda value: type(value) is bytes,
    Kind.F64_LIST: lambda value: type(value) is list and all(type(item) is float for item in value),
    Kind.UTF8_LIST: lambda value: type(value) is list and all(map(_is_text, value)),
}


class _Verifier:
    def __init__(self, program: Program) -> None:
        self._functions = program.functions
        self._constants: dict[int, Any] = {}
        self.types: Types = {}
        self.fates: dict[int, str] = {}
        self.locals: set[str] = set()

    def take(self, step: Step) -> None:
        for value in step.args:
            if value not in self.types:
                raise Refusal(f"uses value {value}, which no earlier step defines")
            if value in self.fates:
                raise Refusal(f"uses value {value} after it was {self.fates[value]}")
        result = self._result(step, [self.types[value] for value in step.args])
        if result is None:
            _require(step.out == 0, "gives no value, so it cannot define one")
            return
        _require(step.out > 0, "must define a value, with a number above 0")
        _require(step.out not in self.types, f"defines value {step.out} a second time")
        self.types[step.out] = result

    def _result(self, step: Step, given: list[Type]) -> Type | None:
        match step:
            case Constant():
                _takes(given, 0)
                _require(is_of_kind(step.value, step.kind), f"holds a value that is no `{step.kind}`")
                self._constants[step.out] = step.value
                return Type(step.kind, length=len(step.value) if step.kind is Kind.F64_LIST else None)
            case Local():
                _require(step.name.isidentifier(), f"has the name {step.name!r}, which is no identifier")
                held = _takes(given, 1)[0]
                is_allowed = held == _FLOAT or held.length is not None or held.kind in UNFOLLOWED_KINDS
                _require(is_allowed, "needs a number, text, bytes or a list of known length")
                self.locals.add(step.name)
                return given[0]
            case Arithmetic():
                _floats(_takes(given, 1 if step.operator == "negate" else 2))
                return _FLOAT
            case Pack():
                _floats(given)
                return Type(Kind.F64_LIST, length=len(given))
            case Item():
                length = _takes(given, 1)[0].length
                _require(length is not None, "needs a list of floats whose length is known")
                _require(0 <= step.index < (length or 0), f"takes item {step.index} of a list of {length}")
                return _FLOAT
            case Call():
                return self._call(step, given)
            case Unrecorded():
                _readable(step.what)
                if step.out:
                    _require(bool(given) and step.args[-1] in self._constants, "must end with the constant it gave")
                    self._constants[step.out] = self._constants[step.args[-1]]
                    return given[-1]
            case Release():
                _require(_takes(given, 1)[0].kind is Kind.RESOURCE, f"needs a handle, not a `{given[0]}`")
                self.fates[step.args[0]] = "released"
            case Compare():
                _floats(_takes(given, 2))
            case Escape():
                _readable(step.through)
                _floats(_takes(given, 1))
            case Output():
                _readable(step.name)
                _require(_takes(given, 1)[0].kind is not Kind.UTF8_LIST, "cannot show a list of texts")
            case Wrong():
                are_pairs = bool(given) and [item.kind for item in given[::2]] == [item.kind for item in given[1::2]]
                are_constants = all(value in self._constants for value in step.args[1::2])
                are_pairs = are_pairs and all(item.kind is not Kind.UTF8_LIST for item in given)
                _require(are_pairs and are_constants, "needs pairs of a value and a constant of its type")
        return None

    def _call(self, step: Call, given: list[Type]) -> Type | None:
        entry = self._functions.get(step.function)
        if entry is None:
            raise Refusal(f"calls {step.function!r}, which the descriptor does not have")
        _require(not step.name or step.name.isidentifier(), f"has the name {step.name!r}, which is no identifier")
        for param, value, found in zip(entry.params, step.args, _takes(given, len(entry.params)), strict=True):
            self._argument(param, value, found)
            if param.ownership is Ownership.CONSUME:
                _require(step.args.count(value) == 1, f"consumes value {value}, which it gets twice")
                self.fates[value] = "consumed"
        gives_list = entry.result.kind is Kind.F64_LIST and step.error is None
        _require(step.length is None or (gives_list and 0 <= step.length < _LONGEST_LIST), "cannot have that length")
        _require(step.error is not None or not step.caught, "has no error to be caught")
        if step.error is not None or entry.result.kind is Kind.VOID:
            return None
        return Type(entry.result.kind, entry.result.resource, step.length)

    def _argument(self, param: View, value: int, found: Type) -> None:
        wanted = Type(param.kind, param.resource)
        fits = (found.kind, found.resource) == (param.kind, param.resource)
        _require(fits, f"passes a `{found}` as `{param.name}`, which is a `{wanted}`")
        _require(found.kind is not Kind.F64_LIST or found.length is not None, "passes a list of unknown length")
        if param.kind in FLOAT_KINDS or param.kind is Kind.RESOURCE:
            return
        _require(value in self._constants, f"needs a constant as `{param.name}`")
        constant = self._constants[value]
        if param.kind in INTEGER_RANGES and not param.bounds[0] <= constant <= param.bounds[1]:
            raise Refusal(f"passes {constant} as `{param.name}`, which is outside its bounds")


def _takes(given: list[Type], count: int) -> list[Type]:
    if len(given) != count:
        raise Refusal(f"takes {counted(count, 'argument')}, not {len(given)}")
    return given


def _floats(given: Sequence[Type]) -> None:
    for found in given:
        if found.kind is not Kind.F64:
            raise Refusal(f"needs a `float`, not a `{found}`")


def _readable(text: str) -> None:
    _require(bool(text) and text.isprintable(), f"has the words {text!r}, which cannot be shown")


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise Refusal(fault)
