"""Runs libclang in a child process, which a header can crash or stall at no cost to ours.

The child is started on first use, or ahead of it, and serves until we end. A process with one thread forks it,
which saves a Python start-up; any other has to start it afresh.
"""

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from msgspec import msgpack

from aug_lsp.base.cancellation import can_be_cancelled, keep_waiting, spend_patience
from aug_lsp.contract.header.model import OUT_OF_TIME, STILL_READING, Reply, Request

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 0.1
"""A read that nobody wants any more may run this long, which is cheaper than starting another child."""
_SIGKILL = 9
_WARM_UP = Request((b"void function(int *);",), (), frozenset(), "x86_64-unknown-linux-gnu")
"""Loads libclang, and pages in its parser, before the first request is there."""


def start_early() -> None:
    """Lets libclang load beside whatever we do until the first header is read."""
    global _child
    with _lock, suppress(OSError):  # `read_header` tries again, and says what failed.
        _child = _child or _Child()


def read_header(request: Request, seconds: float) -> tuple[Reply, float]:
    """The reply, and how many of the seconds it took.

    If the caller stops waiting, the read goes on. The same request takes it up again, and any other ends it.
    """
    with _lock:
        for _ in range(2):
            try:
                read = _begin(request, seconds)
            except OSError as error:
                return Reply(failure=f"libclang could not be started: {error.strerror}"), 0
            while not read.is_done.wait(_POLL_SECONDS):
                if not keep_waiting(read.seconds):
                    return STILL_READING, read.seconds
            _collect()
            spend_patience(read.seconds)
            if read.reply is not None:
                return read.reply, read.seconds
            # A child that never began may have been killed while it was idle, so a new one gets a try.
            if read.began is not None:
                break
    # Our clock starts a little after the child's.
    is_late = read.began is not None and read.seconds >= read.allowed - _GRACE_SECONDS
    return OUT_OF_TIME if is_late else Reply(failure="libclang crashed on it"), read.seconds


def _begin(request: Request, seconds: float) -> "_Read":
    global _child
    if _child is not None and _child.parent != os.getpid():
        _child = None
    if _child is not None and (earlier := _child.read) is not None:
        if earlier.request == request:
            return earlier
        earlier.is_done.wait(max(_GRACE_SECONDS - earlier.seconds, 0))
        _collect()
    _child = _child or _Child()
    read = _child.read = _Read(request, seconds)
    if can_be_cancelled():
        threading.Thread(target=_child.ask, args=(read,), name="header", daemon=True).start()
    else:
        _child.ask(read)
    return read


def _collect() -> None:
    """Frees the child for the next request. One that has not answered is ended, or its answer would come next."""
    if _child is not None and _child.read is not None and _child.read.reply is not None:
        _child.read = None
    else:
        _stop()


class _Read:
    def __init__(self, request: Request, allowed: float) -> None:
        self.request = request
        self.allowed = allowed
        self.began: float | None = None
        """When the child took the request. Its start-up does not count."""
        self.ended: float | None = None
        self.reply: Reply | None = None
        self.is_done = threading.Event()

    @property
    def seconds(self) -> float:
        return 0 if self.began is None else (self.ended or time.monotonic()) - self.began


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.read: _Read | None = None
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        self._requests, self._replies, self._end = _fork() if can_fork else _spawn()

    def ask(self, read: _Read) -> None:
        """Leaves the read without a reply if the child ends, or if `stop` closes the streams."""
        try:
            with suppress(EOFError, OSError, ValueError):
                _send(self._requests, (read.request, read.allowed))
                _receive(self._replies)
                read.began = time.monotonic()
                read.reply = msgpack.decode(_receive(self._replies), type=Reply)
        except KeyboardInterrupt:
            _stop()
            raise
        finally:
            read.ended = time.monotonic()
            read.is_done.set()

    def stop(self) -> None:
        with suppress(OSError):
            self._end()
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()


_lock = threading.Lock()
_child: _Child | None = None


@atexit.register
def _stop() -> None:
    global _child
    if _child is not None and _child.parent == os.getpid():
        _child.stop()
    _child = None


def _fork() -> tuple[IO[bytes], IO[bytes], Callable[[], None]]:
    (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.dup2(their_input, 0)
            os.dup2(their_output, 1)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            # Whoever waits for the end of one of our other pipes must not be kept waiting by the child.
            for descriptor in map(int, os.listdir("/proc/self/fd") if os.path.isdir("/proc/self") else range(1024)):
                if descriptor > 2:
                    os.dup2(2, descriptor)
            _serve()
        finally:
            os._exit(0)
    os.close(their_input)
    os.close(their_output)

    def end() -> None:
        os.kill(pid, _SIGKILL)
        os.waitpid(pid, 0)

    return open(requests, "wb"), open(replies, "rb"), end


def _spawn() -> tuple[IO[bytes], IO[bytes], Callable[[], None]]:
    from subprocess import DEVNULL, PIPE, Popen

    # -P keeps the files of the project in the working directory from shadowing modules.
    process = Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert process.stdin is not None
    assert process.stdout is not None

    def end() -> None:
        process.kill()
        process.wait()

    return process.stdin, process.stdout, end


def _serve() -> None:
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies, suppress(EOFError):
        os.dup2(2, 1)
        _answer(_WARM_UP)
        while True:
            request, seconds = msgpack.decode(_receive(requests), type=tuple[Request, float])
            _send(replies, "begun")
            watchdog = threading.Timer(seconds, os._exit, [1])
            watchdog.start()
            reply = _answer(request)
            watchdog.cancel()
            _send(replies, reply)


def _answer(request: Request) -> Reply:
    try:
        from aug_lsp.contract.header.reader import read

        return read(request)
    except Exception as error:
        return Reply(failure=f"libclang failed: {error}")


def _send(stream: IO[bytes], value: object) -> None:
    message = msgpack.encode(value)
    stream.write(len(message).to_bytes(8) + message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8))
    message = stream.read(size)
    if not message or len(message) < size:
        raise EOFError
    return message


if __name__ == "__main__":
    _serve()
