"""The outside of the disposable process: starting it, listening to it, and holding it to its limits."""

import mmap
import os
import time
from collections.abc import Callable, MutableSequence
from typing import Literal, cast

from msgspec import DecodeError, Struct

from aug_lsp.base.text import Location
from aug_lsp.evaluation import events, posix
from aug_lsp.evaluation.results import Cancelled
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.runtime.positions import CELL_COUNT, decode
from aug_lsp.process import messages

_TICK_SECONDS = 0.02
_MAX_EVENT_BYTES = 256 * 2**20
_EVENTS = messages.decoder(events.Event)


class Limits(Struct, frozen=True):
    seconds: float
    memory_bytes: int
    output_bytes: int


class Streams(Struct, frozen=True):
    """Where a program's output goes as it is written. Such a program also reads this process's input."""

    stdout: Callable[[bytes], object]
    stderr: Callable[[bytes], object]


class Ending(Struct, frozen=True):
    """Why a child gave no outcome."""

    cause: Literal["time", "memory", "output", "garbled", "died"]
    status: int = 0
    """When it died: its exit status, negated for a signal."""
    resident_bytes: int = 0
    """When its time ran out: how large it had grown."""


class Run:
    """One child, from its start to its end."""

    def __init__(self, limits: Limits, streams: Streams | None, interruption: int | None) -> None:
        """Once the descriptor `interruption` is readable, the run is cancelled."""
        self.limits = limits
        self.events: list[events.Event] = []
        self.output = bytearray()
        self._streams = streams
        self._interruption = interruption
        self._memory = mmap.mmap(-1, 8 * CELL_COUNT)
        self._cells = cast("MutableSequence[int]", memoryview(self._memory).cast("q"))
        self._has_returned = mmap.mmap(-1, 1)
        self._inbox: messages.Inbox[events.Event] = messages.Inbox(_EVENTS)
        self._sinks: dict[int, Callable[[bytes], None]] = {}
        self._deadline = 0.0
        self._event_bytes = self._output_bytes = 0
        self._result: Outcome | Ending | None = None

    def execute(self, work: Callable[[MutableSequence[int], int], None]) -> Outcome | Ending:
        """`work` runs in the child, given the shared cells and the descriptor for its events."""
        streams = self._streams
        told = self._pipe(self._take_events)
        written = self._pipe(self._output_to(streams.stdout if streams else self.output.extend))
        complained = self._pipe(self._output_to(streams.stderr)) if streams else written
        redirections: dict[int, int | None] = {1: written, 2: complained, **({} if streams else {0: None})}

        def work_and_mark() -> None:
            pid = os.getpid()
            for descriptor in {written, complained}:
                os.close(descriptor)
            try:
                work(self._cells, posix.out_of_the_way(told))
            finally:
                if os.getpid() != pid:
                    os._exit(0)
                self._has_returned[0] = 1

        try:
            try:
                child = posix.Forked(work_and_mark, redirections, list(self._sinks))
            finally:
                for descriptor in {told, written, complained}:
                    os.close(descriptor)
            try:
                return self._watch(child)
            finally:
                child.end()
        finally:
            for descriptor in self._sinks:
                os.close(descriptor)

    def place(self, cell: int) -> Location | None:
        files = [event.path for event in self.events if isinstance(event, events.Entered)]
        return decode(self._cells[cell], files)

    def loading(self) -> str | None:
        """The library whose constructors were running."""
        return next((event.name for event in reversed(self.events) if isinstance(event, events.Loading)), None)

    def _watch(self, child: posix.Forked) -> Outcome | Ending:
        self._deadline = time.monotonic() + self.limits.seconds
        next_look = time.monotonic() + _TICK_SECONDS
        while self._result is None:
            # A process that has closed its pipes is about to end.
            was_heard = self._listen(_TICK_SECONDS if self._sinks else _TICK_SECONDS / 20)
            now = time.monotonic()
            if self._result is not None or (was_heard and now < next_look):
                continue
            next_look = now + _TICK_SECONDS
            status, has_returned = child.poll(), self._has_returned[0]
            if status is not None or has_returned:
                self._drain()
                return self._result or (Ending("garbled") if has_returned else Ending("died", status or 0))
            resident = child.resident_bytes()
            if resident > self.limits.memory_bytes:
                return Ending("memory")
            if now > self._deadline:
                return Ending("time", resident_bytes=resident)
        self._drain()
        return self._result

    def _listen(self, seconds: float) -> bool:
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
        """Take what is still in the pipes."""
        while not isinstance(self._result, Ending) and self._listen(0):
            pass

    def _pipe(self, sink: Callable[[bytes], None]) -> int:
        ours, theirs = os.pipe()
        self._sinks[ours] = sink
        return theirs

    def _take_events(self, data: bytes) -> None:
        self._event_bytes += len(data)
        try:
            received = self._inbox.feed(data)
        except DecodeError:
            self._result = Ending("garbled")
            return
        self.events += received
        if self._event_bytes > _MAX_EVENT_BYTES:
            self._result = Ending("output")
        elif received and isinstance(received[-1], events.Finished):
            self._result = self._result or received[-1].outcome

    def _output_to(self, write: Callable[[bytes], object]) -> Callable[[bytes], None]:
        def take(data: bytes) -> None:
            self._output_bytes += len(data)
            if self._output_bytes > self.limits.output_bytes:
                self._result = Ending("output")
                return
            # A slow reader, such as a pager, is not the program's fault.
            started = time.monotonic()
            write(data)
            self._deadline += time.monotonic() - started

        return take
