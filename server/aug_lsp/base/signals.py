"""Cleaning up before a signal ends the process, and not losing Ctrl-C.

By default SIGTERM and SIGHUP skip every `finally` block.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

_ENDING = [signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]

UNINTERRUPTED = threading.RLock()
"""Held during a block that must run to its end. A main thread that acts on a signal for another thread waits for it."""
_DROPPED_INTERRUPT = threading.Event()


def remember_dropped_interrupts() -> None:
    """Keeps a Ctrl-C that arrives during a finaliser or a fork's hooks. Python would print it and carry on."""
    earlier = sys.unraisablehook

    def note(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            _DROPPED_INTERRUPT.set()
        else:
            earlier(dropped)

    sys.unraisablehook = note


def raise_dropped_interrupt() -> None:
    if _DROPPED_INTERRUPT.is_set():
        _DROPPED_INTERRUPT.clear()
        raise KeyboardInterrupt


@contextmanager
def deferred_signals(*, interrupt: bool = False) -> Iterator[None]:
    """A signal that would end the process takes effect only once the block has been left.

    The block runs to its end, or with `interrupt`, is left at once as if by Ctrl-C.
    """
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        if interrupt and len(received) == 1:
            raise KeyboardInterrupt

    # Only the main thread may set handlers. A signal that is ignored, as under `nohup`, stays ignored.
    numbers = _ENDING if threading.current_thread() is threading.main_thread() else []
    previous = {number: signal.getsignal(number) for number in numbers}
    previous = {number: handler for number, handler in previous.items() if handler not in (signal.SIG_IGN, None)}
    try:
        for number in previous:
            signal.signal(number, note)
        with nullcontext() if interrupt else UNINTERRUPTED:
            yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
