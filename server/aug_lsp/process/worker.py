"""A long-lived child that reads requests on its standard input and replies on its standard output."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, Generic

from msgspec import DecodeError

from aug_lsp.process import lifecycle, messages
from aug_lsp.process.messages import Message

if sys.platform == "win32":
    from aug_lsp.process.windows import readable
else:
    from aug_lsp.process.posix import readable


class WorkerEnded(Exception):
    """It exited, wrote something that is no message, or was killed for its size."""


class Worker(Generic[Message]):
    """The parent's side. The child ends when its input closes, so it cannot outlive the parent for long."""

    def __init__(self, module: str, reply_type: Any, *, forks: bool = False, memory_bytes: int | None = None) -> None:
        """Runs the module's `serve()`. With `forks` it saves a Python start-up where that is safe. Raises `OSError`."""
        self._inbox: messages.Inbox[Message] = messages.Inbox(messages.decoder(reply_type))
        self._unsent = bytearray()
        self._memory_bytes = memory_bytes
        self.is_too_large = False
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        self._requests, self._replies = open(requests, "wb", 0), open(replies, "rb", 0)  # noqa: SIM115
        redirections = {0: their_input, 1: their_output}
        self.process: lifecycle.Process
        try:
            if forks and lifecycle.may_fork() and threading.active_count() == 1:
                self.process = lifecycle.Forked(import_module(module).serve, redirections, _other_descriptors())
            else:
                self.process = lifecycle.start_python(f"{module}:serve()", redirections)
        finally:
            os.close(their_input)
            os.close(their_output)
        if sys.platform != "win32":
            # If both sides blocked on a full pipe, neither would read again.
            os.set_blocking(requests, False)

    def send(self, request: object) -> None:
        """Writes what fits in the pipe. `receive` writes the rest."""
        self._unsent += messages.frame(request)
        self._flush()

    def receive(self, seconds: float) -> list[Message]:
        """The replies that have arrived, after waiting at most this long for one. Raises `WorkerEnded`."""
        self._flush()
        with suppress(BrokenPipeError, DecodeError):
            if readable([self._replies.fileno()], seconds, [self._requests.fileno()] if self._unsent else []):
                if data := self._replies.read(1 << 16):
                    return self._inbox.feed(data)
            elif self._memory_bytes is None or lifecycle.resident_bytes(self.process) <= self._memory_bytes:
                return []
            else:
                self.is_too_large = True
        self.end()
        raise WorkerEnded

    @property
    def has_ended(self) -> bool:
        return self._requests.closed

    def dismiss(self) -> None:
        """Lets the child exit while we go on. `end` must still be called, and then has less to wait for."""
        self._requests.close()

    def end(self) -> None:
        if not self._replies.closed:
            self._requests.close()
            self._replies.close()
            lifecycle.end(self.process)

    def _flush(self) -> None:
        # If the child has gone, `receive` finds the end of its output.
        with suppress(OSError):
            if self._unsent:
                del self._unsent[: self._requests.write(self._unsent) or 0]


def requests(request_type: Any) -> Iterator[Any]:
    """The child's side: each request, until the parent goes. Of several that arrive together, only the last."""
    inbox: messages.Inbox[Any] = messages.Inbox(messages.decoder(request_type))
    with open(0, "rb", 0, closefd=False) as stream:
        while data := stream.read(1 << 20):
            yield from inbox.feed(data)[-1:]


def _other_descriptors() -> list[int]:
    numbers = map(int, os.listdir("/proc/self/fd")) if os.path.isdir("/proc/self") else range(256)
    return [number for number in numbers if number > 2]
