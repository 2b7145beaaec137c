"""Descriptors, signals and containment on POSIX systems. The module can be imported anywhere."""

import faulthandler
import os
import select
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from aug_lsp.process import linux

# Imported here and not in the functions, so that each forked child does not import them again.
if sys.platform != "win32":
    import fcntl
    import resource

# macOS allows 256 by default.
_HIGH_DESCRIPTOR = 200
_SIGNAL_MEANINGS = {
    "SIGSEGV": "a segmentation fault",
    "SIGABRT": "an abort",
    "SIGBUS": "a bus error",
    "SIGFPE": "an arithmetic fault",
    "SIGILL": "an illegal instruction",
    "SIGTRAP": "a trap",
}


def readable(descriptors: Sequence[int], seconds: float, writing: Sequence[int] = ()) -> list[int]:
    """Waits for descriptors to have input, and returns those. It also wakes when one of `writing` has room."""
    return select.select(descriptors, writing, [], max(seconds, 0))[0]


def fill_standard_descriptors() -> None:
    """Opens the null device as each of 0, 1 and 2 that is closed, so that no pipe for a child gets such a number."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def renumber_high(descriptor: int) -> int:
    """Moves it to a high number, so that C which closes it and then opens a file does not get our writes there."""
    with suppress(OSError):
        moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _HIGH_DESCRIPTOR)
        os.close(descriptor)
        return moved
    return descriptor


def describe_signal(number: int) -> str:
    """Such as "a segmentation fault (SIGSEGV)"."""
    names = {item.value: item.name for item in signal.Signals}
    name = names.get(number, f"signal {number}")
    meaning = _SIGNAL_MEANINGS.get(name)
    return f"{meaning} ({name})" if meaning else name


def contain_this_process(lifeline: int) -> None:
    """Makes a crash end this process plainly, and makes its whole group die with the parent.

    `lifeline` is a pipe whose other end only the parent holds, so it closes however the parent ends.
    """
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    # Python reports None for a handler that was there before it started, such as a sanitizer's. That one must stay.
    for number in (signal.Signals[name] for name in (*_SIGNAL_MEANINGS, "SIGINT")):
        if signal.getsignal(number) is not None:
            signal.signal(number, signal.SIG_DFL)
    if sys.platform != "linux":
        threading.Thread(target=_kill_group_at_end_of, args=(lifeline,), daemon=True).start()
        return
    linux.contain_this_process()
    # The kernel sends the signal, so this works whatever the process is doing.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if readable([lifeline], 0):
        os._exit(0)


def _kill_group_at_end_of(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)
