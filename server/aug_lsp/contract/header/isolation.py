"""Runs libclang in a child process, so that a header which crashes or stalls it does not take us along.

The child starts on first use, or ahead of it, and serves until we end.
"""

import atexit
import os
import threading
import time
from contextlib import suppress

from aug_lsp.base.cancellation import checkpoint, keep_waiting, spend_patience
from aug_lsp.contract.header.model import OUT_OF_TIME, STILL_READING, Reply, Request
from aug_lsp.contract.header.standard import PRELUDE
from aug_lsp.process import messages
from aug_lsp.process.worker import Worker, WorkerEnded, requests

_MEMORY_BYTES = 2 * 2**30
_POLL_SECONDS = 0.005
_GRACE_SECONDS = 0.1
"""A read that nobody wants any more may run this long, which is cheaper than starting another child."""
_OUT_OF_TIME_STATUS = 124
_WARM_UP = Request(
    (b"void f(int *p) {}",), (), frozenset({PRELUDE}), "x86_64-unknown-linux-gnu", language="c", wanted=frozenset({"f"})
)
"""Loads libclang, pages in its parser and imports both readers, before the first request arrives."""

_Progress = tuple[float, Reply | None]
"""A reading of `time.monotonic`, which all processes share: without a reply when a read begins, with one at its end."""


def start_early() -> None:
    """Lets libclang load while we do other work."""
    with _lock, suppress(OSError):  # `read_header` tries again, and says what failed.
        _running_child()


def is_reading() -> bool:
    """Whether a request has been sent whose reply nobody has taken yet."""
    return _child is not None and _child.read is not None


def stop_early() -> None:
    """Lets the child exit while we do other work, since unloading libclang is slow. A later read starts another."""
    with _lock:
        if _child is not None:
            _child.worker.dismiss()


def read_header(request: Request, seconds: float) -> tuple[Reply, float]:
    """The reply, and how many of the seconds it took.

    If the caller stops waiting, the read goes on. The same request resumes waiting for it, and any other ends it.
    """
    with _lock:
        try:
            reply, read = _await(request, seconds)
            # A child that ended before it began may have been killed while it was idle, so a new one gets a try.
            if read.began is None and reply is not STILL_READING:
                reply, read = _await(request, seconds)
        except OSError as error:
            return Reply(failure=f"libclang could not be started: {error.strerror}"), 0
    return reply, read.seconds


def _await(request: Request, seconds: float) -> "tuple[Reply, _Read]":
    child, read = _begin(request, seconds)
    checkpoint()
    while (reply := read.poll(child.worker)) is None:
        if not keep_waiting(read.seconds):
            return STILL_READING, read
    child.read = None
    spend_patience(read.seconds)
    return reply, read


def _begin(request: Request, seconds: float) -> "tuple[_Child, _Read]":
    child = _running_child()
    if (earlier := child.read) is not None:
        if earlier.request == request:
            return child, earlier
        deadline = time.monotonic() + _GRACE_SECONDS - earlier.seconds
        while earlier.poll(child.worker) is None:
            if time.monotonic() > deadline:
                child.worker.end()
                break
        child = _running_child()
    child.read = _Read(request, seconds)
    child.worker.send((request, seconds))
    return child, child.read


class _Read:
    def __init__(self, request: Request, allowed: float) -> None:
        self.request = request
        self.began: float | None = None
        """When the child took the request. Its start-up does not count."""
        self._allowed = allowed
        self._ended: float | None = None

    @property
    def seconds(self) -> float:
        return 0 if self.began is None else min((self._ended or time.monotonic()) - self.began, self._allowed)

    def poll(self, worker: Worker[_Progress]) -> Reply | None:
        """Waits a moment for the reply. If the child ends without one, the reply says why."""
        try:
            for moment, reply in worker.receive(_POLL_SECONDS):
                if reply is not None:
                    self._ended = moment
                    return reply
                self.began = moment
        except WorkerEnded:
            if worker.is_too_large:
                return Reply(failure=f"libclang used more than {_MEMORY_BYTES >> 20:,} MiB of memory on it")
            is_late = worker.process.returncode == _OUT_OF_TIME_STATUS
            return OUT_OF_TIME if is_late else Reply(failure="libclang crashed on it")
        return None


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.read: _Read | None = None
        self.worker: Worker[_Progress] = Worker(__name__, _Progress, forks=True, memory_bytes=_MEMORY_BYTES)


_lock = threading.Lock()
_child: _Child | None = None


def _running_child() -> _Child:
    global _child
    # A forked copy of this process must not share its parent's child.
    if _child is None or _child.parent != os.getpid() or _child.worker.has_ended:
        _stop()
        _child = _Child()
    return _child


@atexit.register
def _stop() -> None:
    global _child
    if _child is not None and _child.parent == os.getpid():
        _child.worker.end()
    _child = None


def serve() -> None:
    """The child's side. It keeps its own time, because the parent may have stopped waiting."""
    replies, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    _answer(_WARM_UP)
    for request, seconds in requests(tuple[Request, float]):
        messages.send(replies, (time.monotonic(), None))
        watchdog = threading.Timer(seconds, os._exit, [_OUT_OF_TIME_STATUS])
        watchdog.start()
        reply = _answer(request)
        watchdog.cancel()
        messages.send(replies, (time.monotonic(), reply))


def _answer(request: Request) -> Reply:
    try:
        if request.language:
            from aug_lsp.contract.header.source_reader import read_source

            return read_source(request)
        from aug_lsp.contract.header.reader import read

        return read(request)
    except Exception as error:
        return Reply(failure=f"libclang failed: {error}")
