"""The one thread that uses the snapshot. It takes jobs in order, and does background work while there are none."""

import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Protocol, TypeAlias

from aug_lsp.base.cancellation import Interrupted, cancellable

Job: TypeAlias = Callable[[], None]

# The parser and the rules recurse. Only the pages that are touched cost memory.
_STACK_BYTES = 255 * 1024 * 1024
_FIRST_SLICE_SECONDS = 0.004


class Background(Protocol):
    def seconds_until_due(self) -> float | None:
        """Zero or less when there is work to do now; None when only a job can bring some."""

    def work(self) -> None:
        """Does the background work. It may be interrupted at any checkpoint, and is then called again."""


class Scheduler:
    def __init__(self, on_failure: Callable[[Exception], None]) -> None:
        self._on_failure = on_failure
        self._jobs: SimpleQueue[tuple[Job, bool]] = SimpleQueue()
        self._changes_posted = 0
        self._changes_taken = 0
        self._slice = _FIRST_SLICE_SECONDS
        self._slice_end = 0.0

    def start(self, background: Background) -> None:
        usual = threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._run, args=(background,), name="worker", daemon=True).start()
        threading.stack_size(usual)

    def post(self, job: Job) -> None:
        """May be called from any thread."""
        self._jobs.put((job, False))

    def post_change(self, job: Job) -> None:
        """Posts a job that makes the background work stale, and interrupts that work. Reader thread only."""
        self._changes_posted += 1
        self._jobs.put((job, True))

    def _has_pending_changes(self) -> bool:
        return self._changes_posted != self._changes_taken

    def _run(self, background: Background) -> None:
        while True:
            job = self._next_job(background.seconds_until_due())
            if job is None:
                self._work_on(background)
            else:
                self._attempt(job)

    def _next_job(self, seconds: float | None) -> Job | None:
        try:
            job, is_change = self._jobs.get(timeout=None if seconds is None else max(seconds, 0))
        except Empty:
            return None
        self._changes_taken += is_change
        return job

    def _work_on(self, background: Background) -> None:
        self._slice_end = time.monotonic() + self._slice
        with cancellable(self._has_pending_changes, self._is_in_the_way, lambda: not self._jobs.empty()):
            finished = self._attempt(background.work)
        if finished or self._has_pending_changes():
            self._slice = _FIRST_SLICE_SECONDS
        elif self._slice < 1:
            # Double the time slice, or a client that asks without pause could keep a check from ever ending.
            self._slice *= 2

    def _is_in_the_way(self) -> bool:
        return not self._jobs.empty() and time.monotonic() > self._slice_end

    def _attempt(self, job: Job) -> bool:
        """Runs a job, and reports its failure. Returns False if it was interrupted."""
        try:
            job()
        except Interrupted:
            return False
        except Exception as error:
            self._on_failure(error)
        return True
