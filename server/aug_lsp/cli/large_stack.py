"""Runs a command on Windows, whose main thread has too small a stack.

Under our recursion limit, deeply nested input would make a decoder in C overflow it, which ends the process.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from aug_lsp.base.signals import UNINTERRUPTED

_STACK_BYTES = 64 * 2**20
_TICK_SECONDS = 0.1


def enlarge_new_stacks() -> None:
    threading.stack_size(_STACK_BYTES)


def run_on_new_thread(command: Callable[[], int]) -> int:
    """Returns or raises what the command does. Ctrl-C abandons it, though not while it is writing files."""
    outcome: Future[int] = Future()

    def run() -> None:
        try:
            outcome.set_result(command())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        # On Windows, Ctrl-C does not end a wait.
        while not outcome.done():
            wait([outcome], _TICK_SECONDS)
    except KeyboardInterrupt:
        UNINTERRUPTED.acquire()
        raise
    return outcome.result()
