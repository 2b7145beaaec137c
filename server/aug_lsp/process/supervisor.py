"""Runs one function in a disposable child, collects its messages and output, and holds it to its limits."""

import gc
import os
import pickle
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, Generic, Literal, TypeAlias

from msgspec import DecodeError, Struct

from aug_lsp.base.signals import raise_dropped_interrupt
from aug_lsp.process import lifecycle, messages, posix
from aug_lsp.process.messages import Message
from aug_lsp.process.shared_memory import SharedMemory, anonymous_file

Work: TypeAlias = Callable[[Callable[[Any], None]], None]
"""Runs in the child, and is given the function that sends a message to the parent."""

TAIL_BYTES = 256 * 2**10
_TICK_SECONDS = 0.02
_START_UP_SECONDS = 30
_MAX_MESSAGE_BYTES = 256 * 2**20
# The cells in which the child records its progress. The first holds a reading of `time.monotonic_ns`.
_BEGAN_AT, _HAS_RETURNED = 0, 1


class Limits(Struct, frozen=True):
    seconds: float
    """A fresh Python's start-up does not count."""
    memory_bytes: int
    output_bytes: int


class Streams(Struct, frozen=True):
    """Where a child's output goes as it is written. Such a child also reads this process's input."""

    stdout: Callable[[bytes], object]
    stderr: Callable[[bytes], object]


class Ending(Struct, frozen=True):
    """How a child ended. It is "garbled" if something else closed or wrote to the pipe for its messages."""

    cause: Literal["finished", "time", "memory", "output", "garbled", "died"]
    status: int = 0
    """If it died: its exit status, negated for a signal."""
    resident_bytes: int = 0
    """If its time ran out: how large it had grown."""


class Cancelled(Exception):
    """The caller no longer wants the answer."""


class Run(Generic[Message]):
    """One child, from its start to its end. POSIX only."""

    def __init__(
        self, message_type: Any, limits: Limits, streams: Streams | None = None, interruption: int | None = None
    ) -> None:
        """Once the descriptor `interruption` is readable, `execute` raises `Cancelled`."""
        self.limits = limits
        self.messages: list[Message] = []
        self.output = bytearray()
        self.tail = bytearray()
        """The end of its standard error, even if that is streamed. Without streams it has standard output too."""
        self.has_started = False
        self._streams = streams
        self._interruption = interruption
        self._progress = SharedMemory(2)
        # None is the child's last message, which says that its work has returned.
        self._inbox: messages.Inbox[Message | None] = messages.Inbox(messages.decoder(message_type | None))
        self._sinks: dict[int, Callable[[bytes], None]] = {}
        self._message_bytes = self._output_bytes = 0
        self._paused_seconds = 0.0
        self._ending: Ending | None = None

    def execute(self, work: Work, *, forks: bool, environment: Mapping[str, str] | None = None) -> Ending:
        """Unless it `forks`, `work` is pickled for a fresh Python that also gets `environment`. Raises `OSError`."""
        with ExitStack() as cleanup:
            cleanup.callback(self._close_sinks)
            lifeline, our_end = os.pipe()
            cleanup.callback(os.close, our_end)
            with ExitStack() as child_ends:
                child_ends.callback(os.close, lifeline)
                pipe = self._pipe(self._take_messages, child_ends)
                redirections = self._redirections(child_ends)
                main = partial(_child_main, work, pipe, lifeline, self._progress)
                child: lifecycle.Process
                if forks:
                    unused = [our_end, *self._sinks, *filter(None, redirections.values())]
                    child = lifecycle.Forked(main, redirections, unused)
                else:
                    child = _start_fresh(main, redirections, [pipe, lifeline], environment)
                cleanup.callback(lifecycle.end, child)
            self.has_started = True
            return self._watch(child)

    @property
    def began(self) -> float | None:
        """When the child finished starting up, by `time.monotonic`."""
        return self._progress.cells[_BEGAN_AT] / 1e9 or None

    def _redirections(self, child_ends: ExitStack) -> lifecycle.Redirections:
        def leading_to(write: Callable[[bytes], object], take: Callable[..., None] = self._take_errors) -> int:
            return self._pipe(partial(take, write), child_ends)

        if self._streams is not None:
            return {1: leading_to(self._streams.stdout, self._take_output), 2: leading_to(self._streams.stderr)}
        both = leading_to(self.output.extend)
        return {0: None, 1: both, 2: both}

    def _pipe(self, sink: Callable[[bytes], None], child_ends: ExitStack) -> int:
        ours, theirs = os.pipe()
        self._sinks[ours] = sink
        child_ends.callback(os.close, theirs)
        return theirs

    def _close_sinks(self) -> None:
        # The sinks refer to this run. Dropping them frees its shared memory at once, without a garbage collection.
        while self._sinks:
            os.close(self._sinks.popitem()[0])

    def _watch(self, child: lifecycle.Process) -> Ending:
        started = time.monotonic()
        next_look = started + _TICK_SECONDS
        while self._ending is None:
            # A process that has closed its pipes is about to end.
            was_heard = self._listen(_TICK_SECONDS if self._sinks else _TICK_SECONDS / 20)
            now = time.monotonic()
            if self._ending is not None or (was_heard and now < next_look):
                continue
            next_look = now + _TICK_SECONDS
            status, has_returned = child.poll(), self._progress.cells[_HAS_RETURNED]
            if status is not None or has_returned:
                self._drain()
                return self._ending or (Ending("garbled") if has_returned else Ending("died", status or 0))
            resident = lifecycle.resident_bytes(child)
            if resident > self.limits.memory_bytes:
                return Ending("memory")
            began = self.began or started + _START_UP_SECONDS
            if now - began - self._paused_seconds > self.limits.seconds:
                return Ending("time", resident_bytes=resident)
        self._drain()
        return self._ending

    def _listen(self, seconds: float) -> bool:
        raise_dropped_interrupt()
        ready = posix.readable([*self._sinks, *([] if self._interruption is None else [self._interruption])], seconds)
        if self._interruption in ready:
            raise Cancelled
        for descriptor in ready:
            if data := os.read(descriptor, 1 << 16):
                self._sinks[descriptor](data)
            else:
                del self._sinks[descriptor]
                os.close(descriptor)
        return bool(ready)

    def _drain(self) -> None:
        """Reads what is still in the pipes, unless the child has broken a limit."""
        while self._ending in (None, Ending("finished")) and self._listen(0):
            pass

    def _take_messages(self, data: bytes) -> None:
        self._message_bytes += len(data)
        try:
            received = self._inbox.feed(data)
        except DecodeError:
            self._ending = Ending("garbled")
            return
        self.messages += (message for message in received if message is not None)
        if self._message_bytes > _MAX_MESSAGE_BYTES:
            self._ending = Ending("output")
        elif received[-1:] == [None]:
            self._ending = self._ending or Ending("finished")

    def _take_errors(self, write: Callable[[bytes], object], data: bytes) -> None:
        self.tail += data
        del self.tail[:-TAIL_BYTES]
        self._take_output(write, data)

    def _take_output(self, write: Callable[[bytes], object], data: bytes) -> None:
        self._output_bytes += len(data)
        if self._output_bytes > self.limits.output_bytes:
            self._ending = Ending("output")
            return
        # Time spent on a slow reader, such as a pager, does not count against the child.
        started = time.monotonic()
        write(data)
        self._paused_seconds += time.monotonic() - started


def _child_main(work: Work, pipe: int, lifeline: int, progress: SharedMemory) -> None:
    pid, pipe = os.getpid(), posix.renumber_high(pipe)

    def send(message: object) -> None:
        # A library that forks leaves a second interpreter running, which must not answer for this one.
        if os.getpid() == pid:
            messages.send(pipe, message)

    try:
        posix.contain_this_process(lifeline)
        progress.cells[_BEGAN_AT] = time.monotonic_ns()
        work(send)
        send(None)
    finally:
        try:
            if os.getpid() == pid:
                progress.cells[_HAS_RETURNED] = 1
                # Wait to be killed: the parent can find this process's descendants only while it lives.
                os.read(lifeline, 1)
        finally:
            os._exit(0)


def _start_fresh(
    main: Callable[[], None],
    redirections: lifecycle.Redirections,
    inherited: list[int],
    environment: Mapping[str, str] | None,
) -> lifecycle.Process:
    """Hands `main` over in a file. A pipe would block us for as long as the child takes to start."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, SharedMemory):
                inherited.append(value.descriptor)
            return NotImplemented

    with open(anonymous_file(), "w+b") as file:
        Pickler(file).dump(main)
        file.seek(0)
        call = f"{__name__}:run_pickled({file.fileno()})"
        return lifecycle.start_python(call, redirections, [*inherited, file.fileno()], environment)


def run_pickled(descriptor: int) -> None:
    """Where a fresh child starts. Only the parent sends pickles; what comes back from a child is plain data."""
    # Collecting garbage would only slow down the imports.
    gc.disable()
    with open(descriptor, "rb") as file:
        main = pickle.load(file)
    gc.freeze()
    gc.enable()
    main()
