"""Implements the methods of built-in types that `semantics.types.builtins` declares."""

import math
import re
import struct
import sys
from base64 import urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Any, Literal, NoReturn

from aug_lsp.interpreter.runtime.exceptions import Invalid, Thrown, Unsupported, builtin_error
from aug_lsp.interpreter.runtime.values import (
    INT_MAX,
    INT_MIN,
    VOID,
    Bytes,
    Frame,
    Input,
    Routine,
    Table,
    encode,
    key_of,
    type_name,
)
from aug_lsp.semantics.types.arguments import match_arguments
from aug_lsp.semantics.types.builtins import SHAPES
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import C_INT, INT, STRING
from aug_lsp.syntax import nodes

_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_INPUT_TYPES = {INT: int, C_INT: int, STRING: str}


def builtin(signature: Signature, function: Callable[..., Any], *, is_method: bool = False) -> Routine:
    """Joins a declaration to its implementation. Arguments for `int` and `string` are checked at each call."""
    name, parameters = signature.name, signature.parameters
    checked = [
        (index, item, _INPUT_TYPES[item.type])
        for index, item in enumerate(parameters, int(is_method))
        if item.type in _INPUT_TYPES
    ]

    def run(arguments: Frame) -> Any:
        for index, item, wanted in checked:
            if type(arguments[index]) is not wanted:
                raise Invalid(f"`{item.label}` of `{name}` must be `{item.type}`, not `{type_name(arguments[index])}`")
        return function(*arguments)

    return Routine(name, tuple(map(Input, parameters)), run, is_method=is_method)


def method_names(receiver: Any) -> list[str]:
    return [name for owner in _types_of(receiver) for name in IMPLEMENTATIONS[owner]]


def builtin_method(receiver: Any, name: str, arguments: Sequence[nodes.Argument]) -> Routine | None:
    owners = [owner for owner in _types_of(receiver) if name in IMPLEMENTATIONS[owner]]
    if not owners:
        return None
    owner = owners[0]
    # An empty `{}` may be a Set or a Map, whose `contains` have different labels.
    is_undecided = isinstance(receiver, Table) and receiver.kind is None
    if is_undecided and match_arguments(arguments, SHAPES[owner].methods[name].parameters).strays:
        owner = owners[-1]
    return builtin(SHAPES[owner].methods[name], IMPLEMENTATIONS[owner][name], is_method=True)


def item_at(receiver: Any, index: Any) -> Any:
    """Evaluates `receiver[index]`."""
    if isinstance(receiver, Table):
        return _map_get(receiver, index)
    if not isinstance(receiver, list | tuple) or type(index) is not int:
        raise Invalid(f"`{type_name(receiver)}` cannot be indexed by `{type_name(index)}`")
    if not 0 <= index < len(receiver):
        raise builtin_error("IndexError", f"index {index} is outside a {type_name(receiver)} of length {len(receiver)}")
    return receiver[index]


def _types_of(receiver: Any) -> tuple[str, ...]:
    """The built-in types whose methods a value may have, the likeliest first."""
    if isinstance(receiver, Table):
        return ("Map", "Set") if receiver.kind == "Map" else ("Set", "Map")
    # An int that was widened to float is still an int at run time.
    if isinstance(receiver, float) or type(receiver) is int:
        return ("float",)
    return (type_name(receiver),) if type(receiver) in (list, tuple, str, Bytes) else ()


def _unconvertible(message: str) -> Thrown:
    return builtin_error("ConversionError", message)


def _append(items: list[Any], value: Any) -> Any:
    items.append(value)
    return VOID


def _join(items: list[Any], separator: str) -> str:
    if not all(type(item) is str for item in items):
        raise Invalid("`join` needs a list of strings")
    return separator.join(items)


def _as(kind: Literal["Set", "Map"], table: Table) -> Table:
    if table.kind not in (kind, None):
        raise Invalid(f"this needs a `{kind}`, not a `{table.kind}`")
    table.kind = kind
    return table


def _put(kind: Literal["Set", "Map"], table: Table, key: Any, value: Any = None) -> Any:
    _as(kind, table).put(key, value)
    return VOID


def _map_get(table: Table, key: Any) -> Any:
    return _as("Map", table).entries.get(key_of(key), (None, None))[1]


def _sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _replace(text: str, search: str, replacement: str) -> str:
    if not search:
        raise _unconvertible("the text to search for is empty")
    return text.replace(search, replacement)


def _parse_integer(text: str) -> int:
    found = re.fullmatch(r"(-?)0*([0-9]{1,19})", text)
    if found is None or not INT_MIN <= int(found[1] + found[2]) <= INT_MAX:
        raise _unconvertible("the text is no 64-bit integer")
    return int(found[1] + found[2])


def _parse_float(text: str) -> float:
    found = re.fullmatch(r"-?([0-9]+(?:\.[0-9]+)?)(?:[eE][+-]?[0-9]+)?", text)
    if found is None:
        raise _unconvertible("the text is no decimal number")
    number = float(text)
    if math.isinf(number) or (abs(number) < sys.float_info.min and found[1].strip("0.")):
        raise _unconvertible("the number is outside the range of a float")
    return number


def _is_decimal(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _compare_decimal(text: str, other: str) -> int:
    if not (_is_decimal(text) and _is_decimal(other)):
        raise _unconvertible("both texts must be decimal digits")
    left, right = text.lstrip("0"), other.lstrip("0")
    return _sign((len(left), left), (len(right), right))


def _is_token(text: str, least: int, most: int) -> bool:
    return least <= len(text) <= most and re.fullmatch(r"[A-Za-z0-9._~-]*", text) is not None


def _graphemes(_: str) -> NoReturn:
    raise Unsupported("graphemes are not supported: they need the compiler's own Unicode tables")


def _slice(data: Bytes, start: int, end: int) -> Bytes:
    if not 0 <= start <= end <= len(data):
        raise builtin_error("IndexError", f"{start} to {end} is outside Bytes of length {len(data)}")
    return Bytes(data[start:end])


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise _unconvertible("the bytes are not UTF-8") from None


def _float32(number: float) -> float:
    try:
        rounded: float = struct.unpack("<f", struct.pack("<f", number))[0]
    except OverflowError:
        rounded = math.inf
    if not math.isfinite(rounded):
        raise _unconvertible("the number is not finite as a 32-bit float")
    return rounded


def _size(table: Table) -> int:
    return len(table.entries)


def _contains(table: Table, key: Any) -> bool:
    return key_of(key) in table.entries


IMPLEMENTATIONS: dict[str, dict[str, Any]] = {
    "float": {"isFinite": math.isfinite, "float32": _float32},
    "List": {
        "length": len,
        "get": item_at,
        "at": lambda items, index: items[index] if 0 <= index < len(items) else None,
        "append": _append,
        "join": _join,
    },
    "Tuple": {"length": len, "get": item_at},
    "string": {
        "length": lambda text: len(encode(text)),
        "byteLength": lambda text: len(encode(text)),
        "utf16Length": lambda text: len(text.encode("utf-16-le", "surrogatepass")) // 2,
        "codePointLength": lambda text: len(_text(encode(text))),
        "graphemeLength": _graphemes,
        "graphemes": _graphemes,
        "bytes": lambda text: Bytes(encode(text)),
        "startsWith": str.startswith,
        "endsWith": str.endswith,
        "compare": lambda text, other: _sign(encode(text), encode(other)),
        "split": lambda text, separator: text.split(separator) if separator else [text],
        "replace": _replace,
        "trim": lambda text: text.strip(_SPACES),
        "parseInteger": _parse_integer,
        "parseFloat": _parse_float,
        "isDecimal": _is_decimal,
        "compareDecimal": _compare_decimal,
        "isToken": _is_token,
    },
    "Bytes": {
        "length": len,
        "slice": _slice,
        "hex": bytes.hex,
        "base64url": lambda data: urlsafe_b64encode(data).rstrip(b"=").decode(),
        "text": _text,
    },
    "Set": {"length": _size, "contains": _contains, "add": lambda table, value: _put("Set", table, value)},
    "Map": {
        "length": _size,
        "contains": _contains,
        "get": _map_get,
        "set": lambda table, key, value: _put("Map", table, key, value),
        "take": lambda table, key: _as("Map", table).entries.pop(key_of(key), (None, None))[1],
    },
}
"""By type and method name. Each takes the receiver, then the arguments in declared order."""
