"""The tensor library that ships with aug-lsp. It stands in for a package's library where signatures match."""

from functools import cache
from pathlib import Path

from aug_lsp.contract.entries import Entries, FunctionEntry, ResourceEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.ffi.calls import NativeFunction, c_shape
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.loading import LoadedCode
from aug_lsp.ffi.runtime import shipped_library

_TENSOR = ResourceEntry(0, "bindings", "Tensor", "aug_torch_tensor_release_v1")
_NEW_TENSOR = View(Kind.RESOURCE, resource=_TENSOR.identity)
_NEW_VALUES = View(Kind.F64_LIST, release="aug_torch_values_release_v1")
_ERROR = "contracts.TensorError"


def _reads(*names: str) -> tuple[View, ...]:
    return tuple(View(Kind.RESOURCE, name, _TENSOR.identity, Ownership.READ) for name in names)


def _fallible(index: int, name: str, symbol: str, params: tuple[View, ...], result: View) -> FunctionEntry:
    return FunctionEntry(index, "api", name, symbol, params, result, "i32", _ERROR)


BUNDLED_ENTRIES = Entries(
    (_TENSOR,),
    (
        _fallible(0, "_tensor", "aug_torch_tensor_from_f64_v1", (View(Kind.F64_LIST, "values"),), _NEW_TENSOR),
        _fallible(1, "_add", "aug_torch_tensor_add_v1", _reads("left", "right"), _NEW_TENSOR),
        _fallible(2, "_sum", "aug_torch_tensor_sum_v1", _reads("tensor"), View(Kind.F64)),
        _fallible(3, "_values", "aug_torch_tensor_values_v1", _reads("tensor"), _NEW_VALUES),
        FunctionEntry(4, "api", "_liveTensors", "aug_probe_live_tensors_v1", (), View(Kind.I64), "direct"),
        FunctionEntry(5, "api", "_liveBuffers", "aug_probe_live_buffers_v1", (), View(Kind.I64), "direct"),
        _fallible(6, "_mul", "aug_torch_tensor_mul_v1", _reads("left", "right"), _NEW_TENSOR),
    ),
)
_BY_SYMBOL = {entry.symbol: entry for entry in BUNDLED_ENTRIES.functions}


class BundledLibrary(Library):
    is_bundled = True

    def bind(self, entry: FunctionEntry, entries: Entries) -> NativeFunction:
        if entry.is_sound and not serves(entry, entries):
            lack = "has another signature for" if entry.symbol in _BY_SYMBOL else "does not have"
            raise Unavailable(
                f"no library of this package is loaded, and the bundled tensor library {lack} `{entry.symbol}`"
            )
        return super().bind(entry, entries)


@cache
def bundled_library() -> Library:
    return BundledLibrary(LoadedCode([bundled_path()]))


def bundled_path() -> Path:
    return shipped_library("_tensor")


def serves(entry: FunctionEntry, entries: Entries) -> bool:
    """True if the bundled library has this entry's symbol and C signature."""
    own = _BY_SYMBOL.get(entry.symbol)
    return own is not None and entry.is_sound and c_shape(entry, entries) == c_shape(own, BUNDLED_ENTRIES)
