"""Reads and writes saved traces, version 1. docs/trace-format.md describes it; any change needs a new version."""

import json
import math
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.entries import Entries, FunctionEntry, View
from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import Call, Constant, Program, Refusal, Step, bits_of
from aug_lsp.replay.rewriting import merged_entries, rebuilt
from aug_lsp.replay.verify import verify

FORMAT = "aug-lsp-trace"
VERSION = 1

_DECIMAL = re.compile(r"-?(inf|\d+(\.\d+)?(e[+-]?\d+)?)", re.ASCII)
_NAN = re.compile(r"nan:0x([7f]ff[0-9a-f]{13})")


class _Row(Struct, forbid_unknown_fields=True):
    steps: list[Step]
    varied: tuple[str, ...] = ()


class _File(Struct, forbid_unknown_fields=True):
    format: str
    version: int
    descriptor: dict[str, Any]
    rows: list[_Row]


def to_json(rows: Sequence[Program]) -> str:
    """Write one line for each entry and step, so that a file can be read, compared and cut by hand."""
    entries = merged_entries(row.entries for row in rows)
    resources = [{"module": item.module, "name": item.name, "release": item.release} for item in entries.resources]
    blocks = ", ".join(
        f'{{"varied": {json.dumps(row.varied)}, "steps": {_lines(list(map(_step_record, row.steps)))}}}' for row in rows
    )
    return (
        f'{{"format": "{FORMAT}", "version": {VERSION},\n'
        f' "descriptor": {{"format": 1, "profile": "aug-native-abi-1", "resources": {_lines(resources)}, '
        f'"functions": {_lines(list(map(_function_record, entries.functions)))}}},\n'
        f' "rows": [{blocks}]}}\n'
    )


def from_json(data: bytes) -> list[Program]:
    """Read and verify the programs. The text of a `Refusal` continues a sentence that begins with the file's name."""
    try:
        root = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"is not a saved trace, or is cut short: {_why_not_json(error)}") from None
    if not isinstance(root, dict) or root.get("format") != FORMAT:
        raise Refusal(f'is not a saved trace: it lacks `"format": "{FORMAT}"`')
    if type(version := root.get("version")) is int and version > VERSION:
        raise Refusal(f"has version {version}, and this aug-lsp reads version {VERSION}; a newer one is needed")
    try:
        file = msgspec.convert(root, _File)
        if file.version != VERSION or not file.rows:
            raise Refusal(f"there is no version {file.version}" if file.rows else "it has no rows")
        entries = _entries(file.descriptor)
        return [_program(entries, row, f"in row {at}, " * (len(file.rows) > 1)) for at, row in enumerate(file.rows, 1)]
    except (msgspec.ValidationError, Refusal, UnicodeError, RecursionError) as fault:
        raise Refusal(f"is damaged: {fault}") from None


def _why_not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"its JSON is wrong at line {error.lineno}, column {error.colno}"
    return "it is not text" if isinstance(error, UnicodeError) else "it nests too deeply, or a number is too long"


def _entries(descriptor: dict[str, Any]) -> Entries:
    """Read the saved entries as strictly as a package's, so that a symbol is safe to print in C."""
    found = read_descriptor(Source(Path("descriptor"), json.dumps(descriptor).encode()))
    if found.faults:
        raise Refusal(f"in its descriptor, {found.faults[0].message}")
    return found.entries


def _program(entries: Entries, row: _Row, where: str) -> Program:
    try:
        program = Program(entries, tuple(_read_step(at, step) for at, step in enumerate(row.steps, 1)), row.varied)
        verify(program)
    except Refusal as fault:
        raise Refusal(f"{where}{fault}") from None
    return rebuilt(program, program.steps)


def _lines(records: Sequence[object]) -> str:
    return "[" + ",".join(f"\n  {json.dumps(record)}" for record in records) + "\n ]" if records else "[]"


def _function_record(entry: FunctionEntry) -> dict[str, object]:
    return {
        "module": entry.module,
        "name": entry.name,
        "symbol": entry.symbol,
        "params": list(map(_view_record, entry.params)),
        "result": _view_record(entry.result),
        **({"error": entry.error} if entry.error else {}),
        "callingConvention": "C",
        "status": entry.status,
        "uses": entry.uses,
        "changes": entry.changes,
        "thread": "caller",
        "retainsInputs": False,
    }


def _view_record(view: View) -> dict[str, object]:
    fields = {
        "name": view.name or None,
        "kind": view.kind,
        "resource": view.resource,
        "ownership": view.ownership,
        "release": view.release,
        "releaseLength": view.release_length or None,
        "minimum": view.minimum,
        "maximum": view.maximum,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _step_record(step: Step) -> object:
    if isinstance(step, Constant) and step.kind in _SPELLINGS:
        step = structs.replace(step, value=_SPELLINGS[step.kind][0](step.value))
    record = msgspec.to_builtins(step)
    record.pop("site", None)
    return {key: record[key] for key in ("op", "out") if key in record} | record


def _read_step(number: int, step: Step) -> Step:
    if isinstance(step, Call) and step.site:
        raise Refusal(f"step {number} (call) has the unknown field `site`")
    if not isinstance(step, Constant) or step.kind not in _SPELLINGS:
        return step
    try:
        return structs.replace(step, value=_SPELLINGS[step.kind][1](step.value))
    except (ValueError, TypeError, msgspec.ValidationError):
        raise Refusal(f"step {number} (constant) holds a value that does not spell a `{step.kind}`") from None


def _float_text(number: float) -> str:
    return f"nan:{bits_of(number):#x}" if math.isnan(number) else repr(number)


def _read_float(text: str) -> float:
    if found := _NAN.fullmatch(text):
        number: float = struct.unpack(">d", bytes.fromhex(found[1]))[0]
        return number
    if not _DECIMAL.fullmatch(text):
        raise ValueError(text)
    return float(text)


def _read_integer(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,19}", text):
        raise ValueError(text)
    return int(text)


# Numbers are written as text, since most readers of JSON round large integers and have no NaN.
_SPELLINGS: dict[Kind, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    Kind.I64: (str, _read_integer),
    Kind.I32: (str, _read_integer),
    Kind.F64: (_float_text, _read_float),
    Kind.BYTES: (bytes.hex, bytes.fromhex),
    Kind.F64_LIST: (
        lambda items: list(map(_float_text, items)),
        lambda texts: list(map(_read_float, msgspec.convert(texts, list[str]))),
    ),
}
