"""Lowers August values to C arguments.

Each argument is made as a ctypes object or as bytes. That is faster than `argtypes`, which would convert it again.
"""

from array import array
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_double, c_uint8, c_uint64, c_void_p, cast
from typing import Any, NamedTuple, TypeAlias

from aug_lsp.contract.entries import ResourceEntry, View
from aug_lsp.contract.kinds import FORMS, INTEGER_RANGES, Kind
from aug_lsp.ffi.cells import SCALAR_TYPES
from aug_lsp.ffi.errors import NativeContractError
from aug_lsp.ffi.handles import Handle

Lower: TypeAlias = Callable[[Any], tuple[object, ...]]
Lend: TypeAlias = Callable[[View, bytes], bytes | c_void_p]
"""Gives the memory to pass for an input's bytes: the bytes themselves, or a watcher's copy."""

WRONG_VALUE = (TypeError, ValueError, OverflowError)
"""What a `Lower` raises for a value that is not of its kind."""

_BOOLS = {False: (c_uint8(0),), True: (c_uint8(1),)}


class Memory(NamedTuple):
    """Items that are already laid out as C expects, to pass as `bytes` or `f64-list` without a copy."""

    address: int
    length: int


class OutOfBounds(Exception):
    """An integer is outside the bounds of its parameter."""


def lend_in_place(_param: View, data: bytes) -> bytes:
    return data


def lower_scalar(param: View) -> Lower:
    if param.kind is Kind.F64:
        return lambda value: (c_double(value),)
    return _lower_bool if param.kind is Kind.BOOL else _lower_integer(param)


def _lower_bool(value: bool) -> tuple[object, ...]:
    if value.__class__ is not bool:
        raise TypeError
    return _BOOLS[value]


def _lower_integer(param: View) -> Lower:
    c_type, (least, most) = SCALAR_TYPES[param.kind], INTEGER_RANGES[param.kind]
    low, high = param.bounds

    def lower(value: int) -> tuple[object, ...]:
        if low <= value <= high:
            return (c_type(value),)
        if not isinstance(value, int):
            raise TypeError
        if not least <= value <= most:
            raise OverflowError
        limit = f"at least {low}" if value < low else f"at most {high}"
        raise OutOfBounds(f"`{param.name}` must be {limit}, but is {value}")

    return lower


def lower_buffer(param: View, lend: Lend) -> Lower:
    def text(value: str) -> tuple[object, ...]:
        data = str.encode(value)
        return lend(param, data), c_uint64(len(data))

    def raw(value: bytes | Memory) -> tuple[object, ...]:
        if isinstance(value, Memory):
            return c_void_p(value.address), c_uint64(value.length)
        if not isinstance(value, bytes):
            raise TypeError
        return lend(param, value), c_uint64(len(value))

    def floats(value: list[float] | Memory) -> tuple[object, ...]:
        if isinstance(value, Memory):
            return c_void_p(value.address), c_uint64(value.length)
        return lend(param, array("d", _items(value)).tobytes()), c_uint64(len(value))

    def texts(value: list[str]) -> tuple[object, ...]:
        encoded = [str.encode(item) for item in _items(value)]
        lent = [lend(param, data) for data in encoded]
        table = _TextTable((c_void_p * len(lent))(*map(_address, lent)))
        table.texts = lent
        pointers = lend(param, table)
        return pointers, lend(param, array("Q", map(len, encoded)).tobytes()), c_uint64(len(encoded))

    lowerers: dict[Kind, Lower] = {Kind.UTF8: text, Kind.BYTES: raw, Kind.F64_LIST: floats, Kind.UTF8_LIST: texts}
    return lowerers[param.kind]


class _TextTable(bytes):
    """An array of C string pointers, which keeps the strings alive."""

    texts: object


def _address(lent: bytes | c_void_p) -> int | None:
    return cast(c_char_p(lent), c_void_p).value if isinstance(lent, bytes) else lent.value


def _items(value: Any) -> Any:
    # Text and bytes are sequences too, and `array` would take bytes for packed floats.
    if value.__class__ is not list and (not isinstance(value, Sequence) or isinstance(value, str | bytes | bytearray)):
        raise TypeError
    return value


def lower_handle(param: View, resource: ResourceEntry, origin: object) -> Lower:
    def lower(value: Handle) -> tuple[object, ...]:
        if value.__class__ is not Handle or value.resource != resource:
            raise TypeError
        if value.origin is not origin:
            raise NativeContractError(f"`{param.name}` is a `{resource.name}` of another library")
        if value.pointer is None:
            raise NativeContractError(f"`{param.name}` is a `{resource.name}` that was already {value.fate}")
        return (value.pointer,)

    return lower


def wrong_value(param: View, value: object, cause: Exception) -> str:
    """The message for an argument that a `Lower` refused with one of `WRONG_VALUE`."""
    wanted = FORMS[param.kind].august or str(param.resource).rpartition(".")[2]
    if isinstance(cause, UnicodeEncodeError):
        return f"`{param.name}` holds a lone surrogate, which UTF-8 cannot express"
    if isinstance(cause, OverflowError):
        return f"`{param.name}` does not fit in `{wanted}`"
    if value is None:
        return f"`{param.name}` must be `{wanted}`, but is null"
    if isinstance(value, list | tuple) and param.kind in (Kind.F64_LIST, Kind.UTF8_LIST):
        stray = "null" if any(item is None for item in value) else "an item of another type"
        return f"`{param.name}` must be `{wanted}`, but holds {stray}"
    given = value.resource.name if isinstance(value, Handle) else type(value).__name__
    return f"`{param.name}` must be `{wanted}`, but is `{given}`"
