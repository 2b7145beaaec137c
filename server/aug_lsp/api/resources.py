"""Wraps native handles so that they are released exactly once, whatever threads and the collector do."""

import atexit
import sys
import threading
import weakref
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn, Self

from aug_lsp.ffi import dlpack
from aug_lsp.ffi.errors import NativeContractError
from aug_lsp.ffi.handles import Handle

# In August, what is not `workerSafe` runs on one thread only. This lock is always taken after those of resources,
# and there is one for all libraries, so that a release by the collector cannot take two in the wrong order.
_ONE_AT_A_TIME = threading.RLock()
_SECONDS_TO_WAIT_AT_EXIT = 1.0

_unreleased: "weakref.WeakValueDictionary[int, Resource]" = weakref.WeakValueDictionary()


def turn_for(worker_safe: bool) -> AbstractContextManager[Any]:
    return nullcontext() if worker_safe else _ONE_AT_A_TIME


class Resource:
    """A native resource. It is released once: by `with`, `release`, the collector or exit."""

    def __init__(self, handle: Handle, worker_safe: bool) -> None:
        self._handle = handle
        self._turn = turn_for(worker_safe)
        self._in_use = threading.RLock()
        _unreleased[id(self)] = self

    @property
    def alive(self) -> bool:
        """False once it is released, or moved into a call that consumes it."""
        return self._handle.alive

    def release(self) -> None:
        """Releases it, after waiting for any call that is using it. Does nothing unless it is alive."""
        with self._in_use:
            if self.alive:
                with self._turn:
                    self._handle.release()

    def __enter__(self) -> Self:
        self._require_alive()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.release()

    def __del__(self) -> None:
        # During shutdown a stopped daemon thread may hold a lock for ever, so releasing could hang.
        if not sys.is_finalizing():
            self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a `{self._handle.resource.name}` has one owner, so it cannot be copied or pickled")

    def __repr__(self) -> str:
        return repr(self._handle)

    def _require_alive(self) -> None:
        if not self.alive:
            raise NativeContractError(f"this `{self._handle.resource.name}` was already {self._handle.fate}")


class Tensor(Resource):
    """A resource of the bundled library, whose memory NumPy and PyTorch can share."""

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if stream is not None:
            raise BufferError("a tensor is on the CPU, which has no streams")
        if dl_device is not None and tuple(dl_device) != dlpack.CPU:
            raise BufferError(f"a tensor is on the CPU, and cannot be exported to device {tuple(dl_device)}")
        versioned = max_version is not None and max_version[0] >= dlpack.VERSION[0]
        with self._in_use:
            self._require_alive()
            assert self._handle.pointer is not None
            return dlpack.exported(self._handle.pointer, versioned=versioned, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CPU


@atexit.register
def _release_the_rest() -> None:
    """Releases what is left, newest first, as it may depend on older resources. Skips any that are in use."""
    if not _ONE_AT_A_TIME.acquire(timeout=_SECONDS_TO_WAIT_AT_EXIT):
        return
    try:
        for reference in reversed(_unreleased.valuerefs()):
            resource = reference()
            if resource is not None and resource._in_use.acquire(blocking=False):
                resource.release()
                resource._in_use.release()
    finally:
        _ONE_AT_A_TIME.release()
