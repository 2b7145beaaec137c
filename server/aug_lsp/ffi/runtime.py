"""What August's runtime gives every library: the cancellation flag, and the system's C library."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from aug_lsp.ffi.errors import Unavailable


def set_cancelled(cancelled: bool) -> None:
    """Set what `aug_native_cancelled_v1` answers, on every thread."""
    load_runtime().aug_lsp_set_cancelled(int(cancelled))


def flush_c_output() -> None:
    """Write out what C's streams still hold."""
    system_libraries()[0].fflush(None)


@cache
def load_runtime() -> ctypes.CDLL:
    """Define `aug_native_cancelled_v1` for the libraries that are loaded afterwards."""
    runtime = ctypes.CDLL(str(shipped_library("_runtime")), mode=ctypes.RTLD_GLOBAL)
    runtime.aug_lsp_set_cancelled.restype = None
    return runtime


@cache
def system_libraries() -> tuple[ctypes.CDLL, ...]:
    """libc and libm. The process as a whole would offer Python's own symbols too."""
    names = {"win32": ["ucrtbase"], "darwin": ["/usr/lib/libSystem.B.dylib"]}
    # musl answers to glibc's names as well.
    return tuple(ctypes.CDLL(name) for name in names.get(sys.platform, ["libc.so.6", "libm.so.6"]))


def shipped_library(name: str) -> Path:
    spec = find_spec(f"{__package__}.{name}")
    if spec is None or spec.origin is None:
        raise Unavailable("this installation of aug-lsp lacks its compiled parts; install it again")
    return Path(spec.origin)
