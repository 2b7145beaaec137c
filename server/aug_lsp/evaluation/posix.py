"""Everything that needs a POSIX system. The module imports anywhere."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.process import linux

# Up here, so that no child has to import them again.
if sys.platform != "win32":
    import fcntl
    import resource

# macOS allows 256 by default.
_HIGH_DESCRIPTOR = 200


class Forked:
    """A copy of this process that runs `work`. It dies with this process, and so does whatever it starts."""

    def __init__(self, work: Callable[[], None], redirections: Mapping[int, int | None], unused: Sequence[int]) -> None:
        """`redirections` says where the copy's descriptors lead, None being nowhere. It closes the `unused` ones."""
        watched, self._lifeline = os.pipe()
        try:
            self.pid = os.fork()
        except OSError as error:
            os.close(watched)
            os.close(self._lifeline)
            raise CannotEvaluate(f"no process could be started: {error.strerror}") from None
        if self.pid == 0:
            try:
                for descriptor in (self._lifeline, *unused):
                    os.close(descriptor)
                _become_disposable(watched, redirections)
                work()
                # What it has started can be found only while it lives.
                os.read(watched, 1)
            finally:
                os._exit(0)
        os.close(watched)
        self._status: int | None = None

    def poll(self) -> int | None:
        """The exit status once it has ended, negated for a signal."""
        if self._status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self._status = os.waitstatus_to_exitcode(status)
        return self._status

    def end(self) -> None:
        # It may not have made its group yet, and what it has started may have left that.
        for pid in (*(linux.family(self.pid) if self._status is None else ()), -self.pid):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        if self._status is None:
            os.waitpid(self.pid, 0)
        os.close(self._lifeline)

    def resident_bytes(self) -> int:
        """A limit on address space would stop LibTorch and the sanitizers, which reserve far more than they use."""
        if sys.platform == "linux":
            # A sum would count the pages that a fork shares twice.
            return max(map(linux.resident_bytes, linux.family(self.pid)))
        with suppress(OSError, ValueError):
            import subprocess

            return int(subprocess.run(["/bin/ps", "-o", "rss=", "-p", str(self.pid)], capture_output=True).stdout) << 10
        return 0


def out_of_the_way(descriptor: int) -> int:
    """Renumber it, so that C which closes it and then opens a file does not get our writes in that file."""
    with suppress(OSError):
        moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _HIGH_DESCRIPTOR)
        os.close(descriptor)
        return moved
    return descriptor


def readable(descriptors: Sequence[int], seconds: float) -> list[int]:
    return select.select(descriptors, [], [], max(seconds, 0))[0]


def describe_signal(number: int) -> str:
    """Such as "a segmentation fault (SIGSEGV)"."""
    names = {item.value: item.name for item in signal.Signals}
    name = names.get(number, f"signal {number}")
    meaning = _SIGNAL_MEANINGS.get(name)
    return f"{meaning} ({name})" if meaning else name


_SIGNAL_MEANINGS = {
    "SIGSEGV": "a segmentation fault",
    "SIGABRT": "an abort",
    "SIGBUS": "a bus error",
    "SIGFPE": "an arithmetic fault",
    "SIGILL": "an illegal instruction",
    "SIGTRAP": "a trap",
}


def _become_disposable(lifeline: int, redirections: Mapping[int, int | None]) -> None:
    os.setsid()
    linux.contain_this_process()
    _die_with_parent(lifeline)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # libclang and Python's fault handler would otherwise answer for the program's crashes.
    for name in (*_SIGNAL_MEANINGS, "SIGINT"):
        signal.signal(signal.Signals[name], signal.SIG_DFL)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor, target in redirections.items():
        os.dup2(nowhere if target is None else target, descriptor)


def _die_with_parent(lifeline: int) -> None:
    """The parent holds the other end of the pipe, which closes however it ends."""
    if hasattr(fcntl, "F_SETSIG"):
        # The kernel sends the signal, so this works whatever the process is doing.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        if readable([lifeline], 0):
            os._exit(0)
        return

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
