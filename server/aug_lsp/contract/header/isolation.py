"""Runs libclang in a child process, which a header can crash or stall at no cost to ours.

The child is started on first use, or ahead of it, and serves until we end. A process with one thread forks it,
which saves a Python start-up; any other has to start it afresh.
"""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from msgspec import msgpack

from aug_lsp.contract.header.model import Reply, Request

SECONDS = 10.0
"""The time that one header may take."""
_SIGKILL = 9
_WARM_UP = Request((b"void function(int *);",), (), frozenset(), "x86_64-unknown-linux-gnu")
"""Loads libclang, and pages in its parser, before the first request is there."""


def start_early() -> None:
    """Lets libclang load beside whatever we do until the first header is read."""
    global _child
    with _lock, suppress(OSError):  # `read_header` tries again, and says what failed.
        _child = _child or _Child()


def read_header(request: Request) -> Reply:
    global _child
    with _lock:
        # A child that has served before may have been killed while it was idle, so its silence proves nothing.
        for is_new in (_child is None or _child.parent != os.getpid(), True):
            try:
                if is_new or _child is None:
                    _child = _Child()
                return _child.ask(request)
            except EOFError:
                _stop()
                if is_new:
                    break
            except OSError as error:
                _stop()
                return Reply(failure=f"libclang could not be started: {error.strerror}")
            except BaseException:
                _stop()  # Its late answer would be taken for the next one.
                raise
    return Reply(failure=f"libclang crashed on it or took more than {SECONDS:g} seconds")


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        self._requests, self._replies, self._end = _fork() if can_fork else _spawn()

    def ask(self, request: Request) -> Reply:
        with suppress(BrokenPipeError):
            _send(self._requests, (request, SECONDS))
        return msgpack.decode(_receive(self._replies), type=Reply)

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
