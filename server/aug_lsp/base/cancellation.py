"""Lets long work notice that its result is no longer wanted.

The server sets the conditions for its worker thread. On other threads and on the command line nothing is cancelled.
A query may be interrupted anywhere: its result is not kept, and the results of the queries it finished are.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Interrupted(BaseException):
    """Unwinds work that must stop. It is no `Exception`, so that nothing takes it for a failure."""


_never: Callable[[], bool] = bool
"""Returns False, and much faster than a function written in Python, which matters at every checkpoint."""


class _Conditions(threading.local):
    def __init__(self) -> None:
        self.is_cancelled: Callable[[], bool] = _never
        self.is_in_the_way: Callable[[], bool] = _never
        self.others_wait: Callable[[], bool] = _never
        self.patience = math.inf


_conditions = _Conditions()


def checkpoint() -> None:
    """Raise `Interrupted` if the work is cancelled. Call this in loops whose length the user's files decide."""
    if _conditions.is_cancelled():
        raise Interrupted


def give_way() -> None:
    """Like `checkpoint`, but a background check also stops when a request is waiting, and restarts after it.

    Call this only where stopping loses no work.
    """
    if _conditions.is_cancelled() or _conditions.is_in_the_way():
        raise Interrupted


def keep_waiting(seconds: float) -> bool:
    """Whether to go on waiting for a child process that has worked for `seconds`. Call it repeatedly.

    False tells a request to answer without the result. A background check is interrupted as soon as a request arrives.
    """
    if _conditions.is_cancelled() or _conditions.others_wait():
        raise Interrupted
    return seconds <= _conditions.patience


def spend_patience(seconds: float) -> None:
    """Subtracts a finished wait from the request's allowance, so that many short waits count as one long one."""
    _conditions.patience -= seconds


@contextmanager
def cancellable(
    when: Callable[[], bool],
    in_the_way: Callable[[], bool] = _never,
    others_wait: Callable[[], bool] = _never,
    patience: float = math.inf,
) -> Iterator[None]:
    """Sets the conditions for this thread.

    `when` interrupts the work at any check, `in_the_way` at `give_way`, and `others_wait` at `keep_waiting`. `patience`
    is how many seconds the work may wait for child processes.
    """
    outer = dict(vars(_conditions))
    _conditions.is_cancelled, _conditions.is_in_the_way = when, in_the_way
    _conditions.others_wait, _conditions.patience = others_wait, patience
    try:
        yield
    finally:
        vars(_conditions).update(outer)
