"""Lifts the outputs that C wrote to an August value or error."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import c_void_p
from operator import attrgetter
from typing import Any, TypeAlias

from aug_lsp.contract.entries import FunctionEntry, ResourceEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.cells import MESSAGE_CAPACITY, Cells
from aug_lsp.ffi.errors import NativeContractError, NativeError
from aug_lsp.ffi.handles import Handle, Releaser

Lift: TypeAlias = Callable[[Cells], Any]

# Not `ctypes.string_at`, which takes its size as a C int and so fails past 2 GiB.
_copy_of = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)
_LARGEST_BUFFER = 2**47

_DECODERS: dict[Kind, Callable[[bytes], object]] = {
    Kind.UTF8: bytes.decode,
    Kind.BYTES: bytes,
    Kind.F64_LIST: lambda data: memoryview(data).cast("d").tolist(),
}


def lift_scalar(entry: FunctionEntry) -> Lift:
    if entry.result.kind is Kind.VOID:
        return lambda _cells: None
    if entry.result.kind is Kind.BOOL:
        return lambda cells: as_bool(entry, cells.bool)
    return attrgetter(entry.result.kind.value)


def as_bool(entry: FunctionEntry, byte: int) -> bool:
    if byte > 1:
        raise NativeContractError(f"`{entry.symbol}` returned {byte} as a `bool`, which must be 0 or 1")
    return byte == 1


def lift_handle(
    entry: FunctionEntry, resource: ResourceEntry, numbers: Iterator[int], origin: object, release: Releaser
) -> Lift:
    def lift(cells: Cells) -> Handle:
        address = cells.pointer
        if address is None:
            raise NativeContractError(f"`{entry.symbol}` reported success, but left its `{resource.name}` null")
        return Handle(c_void_p(address), resource, next(numbers), origin, release)

    return lift


def lift_buffer(entry: FunctionEntry, release: Releaser) -> Lift:
    decode = _DECODERS[entry.result.kind]
    item_size = 8 if entry.result.kind is Kind.F64_LIST else 1

    def lift(cells: Cells) -> object:
        address, length = cells.pointer, cells.length
        if address is None:
            if length:
                raise NativeContractError(f"`{entry.symbol}` returned a null buffer of length {length}")
            return decode(b"")
        try:
            if length > _LARGEST_BUFFER:
                raise NativeContractError(f"`{entry.symbol}` returned a buffer of impossible length {length}")
            return decode(_copy_of(address, length * item_size))
        except UnicodeDecodeError as error:
            raise NativeContractError(
                f"`{entry.symbol}` returned text that is not UTF-8, from byte {error.start} on"
            ) from None
        finally:
            release(c_void_p(address), None, length)

    return lift


def declared_error(entry: FunctionEntry, status: int, cells: Cells) -> NativeError:
    try:
        message = bytes(cells.message)[: min(cells.message_length, MESSAGE_CAPACITY)].decode()
    except UnicodeDecodeError:
        message = f"`{entry.symbol}` failed with a message that is not UTF-8"
    return NativeError(cells.code or status, message or f"`{entry.symbol}` failed without a message", entry)
