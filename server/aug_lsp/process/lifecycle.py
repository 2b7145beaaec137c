"""Starting, measuring and ending a child. Each child leads a session of its own, so its group can be killed."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from subprocess import Popen
if sys.platform == "darwin":
    from aug_lsp.process import macos as system
elif sys.platform == "win32":
    from aug_lsp.process import windows as system
else:
    from aug_lsp.process import linux as system

START_VARIABLE = "AUG_LSP_START"

Process: TypeAlias = "Forked | Popen[bytes]"
Redirections: TypeAlias = Mapping[int, int | None]
"""Where a child's standard streams lead, None being the null device. A stream that is left out is inherited."""


def may_fork() -> bool:
    """By default only Linux forks. On macOS, Apple's frameworks can crash in a child that has not called `exec`."""
    choice = os.environ.get(START_VARIABLE)
    return hasattr(os, "fork") and (choice == "fork" if choice else sys.platform == "linux")


class Forked:
    """A copy of this process that runs `work` and exits. It has the part of `Popen`'s interface that is needed here."""

    def __init__(self, work: Callable[[], object], redirections: Redirections, unused: Iterable[int]) -> None:
        """The copy gives up the `unused` descriptors, so that it does not keep those pipes open."""
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid:
            return
        try:
            os.setsid()
            nowhere = os.open(os.devnull, os.O_RDWR)
            # They are replaced and not closed, because objects that were copied with them may still close them.
            for descriptor, target in (*redirections.items(), *dict.fromkeys(unused).items()):
                os.dup2(nowhere if target is None else target, descriptor)
            work()
        finally:
            os._exit(0)

    def poll(self, options: int | None = None) -> int | None:
        """The exit status once it has ended, negated for a signal."""
        if self.returncode is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG if options is None else options)
            except ChildProcessError:
                # Whoever started us ignores SIGCHLD, so the system has dropped the status. `Popen` takes it as 0 too.
                pid, status = self.pid, 0
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def wait(self) -> int | None:
        return self.poll(0)


def start_python(
    call: str, redirections: Redirections, inherited: Sequence[int] = (), environment: Mapping[str, str] | None = None
) -> Process:
    """Starts a fresh Python that makes one call, given as in `package.module:function(3)`."""
    from subprocess import DEVNULL, Popen

    module, _, expression = call.partition(":")
    # With -P and no empty search path, a file in the working directory cannot shadow a module.
    search = [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    streams = {number: DEVNULL if target is None else target for number, target in redirections.items()}
    python, variables = sys.executable, {**os.environ, "PYTHONPATH": os.pathsep.join(search), **(environment or {})}
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        # A virtual environment's python.exe only launches the real one, whose memory is what has to be measured.
        python, variables["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
    return Popen(
        [python, "-P", "-c", f"import {module}; {module}.{expression}"],
        stdin=streams.get(0),
        stdout=streams.get(1),
        stderr=streams.get(2),
        pass_fds=inherited,
        env=variables,
        start_new_session=True,
    )


def resident_bytes(process: Process) -> int:
    """The memory of the largest among it and its descendants, since a sum would count shared pages twice.

    A limit on address space would stop LibTorch and the sanitizers, which reserve far more than they use.
    """
    return max(map(system.resident_bytes, _family(process.pid)))


def is_running(pid: int) -> bool:
    """Whether a process exists. It may be anyone's."""
    if not 0 < pid < 2**31:
        return False
    if sys.platform == "win32":
        return system.is_running(pid)
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def end(process: Process) -> None:
    """Kills it and whatever it has started, and waits for it."""
    if sys.platform == "win32":
        process.kill()
    else:
        # It may not have made its group yet, and what it has started may have left that group.
        for pid in (*(_family(process.pid) if process.returncode is None else ()), -process.pid):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
    process.wait()


def _family(pid: int) -> list[int]:
    """A process and all of its descendants."""
    members = [pid]
    for member in members:
        members += system.children(member)
    return members
