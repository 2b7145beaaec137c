"""DLPack in both directions: another library's array as an input, and a bundled tensor as a capsule."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi import _capsules
from aug_lsp.ffi.bundled import bundled_library
from aug_lsp.ffi.inputs import Memory

CPU = (1, 0)
VERSION = (1, 0)

# Pinned memory, of CUDA or ROCm, is ordinary memory to the CPU.
_HOST_DEVICES = (1, 3, 11)
_DEVICE_NAMES = {2: "CUDA", 4: "OpenCL", 7: "Vulkan", 8: "Metal", 10: "ROCm", 13: "CUDA managed", 14: "oneAPI"}
_TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_ITEM_TYPES = {Kind.F64_LIST: "float64", Kind.BYTES: "uint8"}
_NOTHING = ctypes.c_double()


class Tensor(ctypes.Structure):
    """`DLTensor`, which is also how the older `DLManagedTensor` begins."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class VersionedTensor(ctypes.Structure):
    """`DLManagedTensorVersioned`. Only the fields up to the deleter are the same in every major version."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


@contextmanager
def borrowed(param: View, array: Any) -> Iterator[Memory]:
    """Lends the array's memory, without a copy, until the block ends. Raises `BufferError`.

    C gets it behind a pointer to const and may not keep it, so a read-only array is as good as any other.
    """
    taken = _capsules.take(_capsule_of(param, array))
    if taken is None:
        raise BufferError(f"`{param.name}`: its `__dlpack__` did not return an unused DLPack capsule")
    address, versioned = taken
    try:
        yield _memory_of(param, _versioned_tensor(param, address) if versioned else Tensor.from_address(address))
    finally:
        _capsules.delete(address, versioned)


def exported(tensor: ctypes.c_void_p, *, versioned: bool, copy: bool) -> object:
    """A capsule that shares, or holds a copy of, a tensor of the bundled library."""
    address = _exporter(versioned)(tensor, ctypes.c_uint8(copy))
    if address is None:
        raise MemoryError("there is not enough memory to export the tensor")
    return _capsules.wrap(address, versioned)


@cache
def _exporter(versioned: bool) -> Callable[..., Any]:
    symbol = "aug_tensor_export_versioned_v1" if versioned else "aug_tensor_export_legacy_v1"
    return bundled_library().code.function(symbol, ctypes.c_void_p)


def _capsule_of(param: View, array: Any) -> object:
    # Check the device first: an export from a GPU may block, or fail with a misleading message.
    if hasattr(array, "__dlpack_device__"):
        try:
            device_type = int(array.__dlpack_device__()[0])
        except ValueError as refusal:
            raise BufferError(f"`{param.name}` is on a device that DLPack does not know: {refusal}") from refusal
        _require_host(param, device_type)
    try:
        try:
            return array.__dlpack__(max_version=VERSION)
        except TypeError:
            return array.__dlpack__()
    except (BufferError, RuntimeError) as refusal:
        raise BufferError(f"`{param.name}` cannot be exported: {refusal}") from refusal


def _versioned_tensor(param: View, address: int) -> Tensor:
    managed = VersionedTensor.from_address(address)
    if managed.major != VERSION[0]:
        raise BufferError(f"`{param.name}` is DLPack version {managed.major}.{managed.minor}; only 1.x is understood")
    return managed.tensor  # type: ignore[no-any-return]


def _require_host(param: View, device_type: int) -> None:
    if device_type not in _HOST_DEVICES:
        device = _DEVICE_NAMES.get(device_type, f"type {device_type}")
        raise BufferError(f"`{param.name}` is on a {device} device; move it to the CPU")


def _memory_of(param: View, tensor: Tensor) -> Memory:
    _require_host(param, tensor.device_type)
    if flaw := _flaw(tensor, _ITEM_TYPES[param.kind]):
        raise BufferError(f"`{param.name}` {flaw}")
    # An empty array's pointer may be null, and a list's must not be.
    address = tensor.data + tensor.byte_offset if tensor.shape[0] else ctypes.addressof(_NOTHING)
    return Memory(address, tensor.shape[0])


def _flaw(tensor: Tensor, wanted_type: str) -> str | None:
    family = _TYPE_NAMES.get(tensor.type_code)
    item_type = f"{family}{tensor.bits}" if family else f"DLPack type {tensor.type_code}"
    if item_type != wanted_type:
        return f"has dtype {item_type.replace('bool8', 'bool')}, but must have {wanted_type}"
    if tensor.lanes != 1:
        return f"has {tensor.lanes} lanes in each item, but must have 1"
    if tensor.ndim != 1:
        return f"has {tensor.ndim} dimensions, but must have 1"
    if not tensor.shape or tensor.shape[0] < 0:
        return "has no valid shape"
    if tensor.shape[0] == 0:
        return None
    if tensor.shape[0] > 1 and tensor.strides and tensor.strides[0] != 1:
        return f"is not contiguous: its stride is {tensor.strides[0]}; pass a contiguous copy"
    if tensor.data is None:
        return "has items, but its data pointer is null"
    if (tensor.data + tensor.byte_offset) % (tensor.bits // 8):
        return f"is not aligned: its data pointer plus `byte_offset` is no multiple of {tensor.bits // 8}"
    return None
