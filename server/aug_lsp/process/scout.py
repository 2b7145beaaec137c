"""Uses a second core on a list of independent items, most of which are expected to pass some test.

A forked scout tries the items from the last one backwards, and marks those that pass. The parent works forwards, and
can skip the marked ones. It never waits for the scout and takes no result from it, so a scout that is slow, fails or
cannot be started costs only time.
"""

import mmap
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from aug_lsp.process import lifecycle

Item = TypeVar("Item")

_PASSED, _TAKEN = 1, 2


@contextmanager
def scouted(items: Sequence[Item], passes: Callable[[Item], bool]) -> Iterator[Iterator[tuple[Item, bool]]]:
    """Gives each item in turn, with whether the scout has by then seen it pass. The process must have one thread."""
    marks, parent = mmap.mmap(-1, len(items) + 1), os.getpid()

    def work_backwards() -> None:
        for index in reversed(range(len(items))):
            if marks[index] == _TAKEN or os.getppid() != parent:
                return
            if passes(items[index]):
                marks[index] = _PASSED

    def take_forwards() -> Iterator[tuple[Item, bool]]:
        for index, item in enumerate(items):
            has_passed, marks[index] = marks[index] == _PASSED, _TAKEN
            yield item, has_passed

    scout = None
    if sys.platform == "linux" and lifecycle.may_fork() and len(os.sched_getaffinity(0)) > 1:
        with suppress(OSError):
            scout = lifecycle.Forked(work_backwards, dict.fromkeys((0, 1, 2)), ())
    try:
        yield take_forwards()
    finally:
        if scout is not None:
            lifecycle.end(scout)
        marks.close()
