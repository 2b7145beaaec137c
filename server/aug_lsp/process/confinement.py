"""Keeps a child that makes generated calls from harming anything outside its scratch folder.

It can still read files, compute, and start threads and processes, which inherit the restrictions. It cannot change a
file elsewhere, open a socket, or signal another process. Such an attempt fails with an ordinary error.

Landlock restricts writing, and a seccomp filter refuses the system calls that Landlock does not cover. Only Linux has
these. Apple documents no way for a process to get such a sandbox: `sandbox_init` is deprecated, and none of its named
profiles allows writing to just one folder.
"""

import ctypes
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from aug_lsp.process import landlock, seccomp
from aug_lsp.process.system_calls import MACHINES, invoke, machine

if sys.platform != "win32":
    import fcntl
    import resource

_LARGEST_FILE_BYTES = 2**30
_SET_NO_NEW_PRIVILEGES = 38
_CAPABILITY_VERSION_3 = 0x20080522
_READ_ANY_FILE = 1 << 2  # CAP_DAC_READ_SEARCH


class CannotConfine(Exception):
    """The process must not go on to run generated calls."""


def obstacle() -> str | None:
    """Why this system cannot confine a process, or None if it can."""
    if sys.platform != "linux":
        return "only Linux offers the means to confine them"
    if machine() not in MACHINES:
        return f"confinement needs a 64-bit x86 or Arm process, and this one is {machine()}"
    if not landlock.version():
        return "Landlock is missing or switched off; it needs Linux 5.13, and a container may have to allow it"
    if not seccomp.is_available():
        return "this kernel has no seccomp filters"
    return None


def confine(scratch: Path) -> None:
    """Confines this process for good, and makes `scratch` its working and temporary folder. Raises `CannotConfine`."""
    if reason := obstacle():
        raise CannotConfine(reason)
    try:
        if len(os.listdir("/proc/self/task")) > 1:
            raise CannotConfine("the process already has a second thread, which would stay free")
        os.chdir(scratch)
        os.environ["TMPDIR"] = os.environ["PWD"] = os.getcwd()
        _disconnect_inherited_descriptors()
        _limit_file_size()
        invoke("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _drop_capabilities()
        # The loading of a library writes to this process's own memory; see ffi/link_map.py.
        landlock.restrict(os.curdir, writable_files=(os.devnull, "/proc/self/mem"))
        seccomp.restrict(landlock.version())
    except OSError as error:
        raise CannotConfine(f"the system refused to confine the process: {error}") from None


def _disconnect_inherited_descriptors() -> None:
    """Landlock checks a file only when it is opened, and a generated integer may name one that is open already."""
    with open(os.devnull, "r+b", buffering=0) as nowhere:
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            # The descriptor that listed the folder is closed by now.
            with suppress(OSError):
                if descriptor != nowhere.fileno() and _leads_outside(descriptor):
                    os.dup2(nowhere.fileno(), descriptor)


def _leads_outside(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        return False
    if stat.S_ISFIFO(status.st_mode):
        # The pipes to the parent are the standard streams and some that close on `exec`. The rest came from a shell.
        return descriptor > 2 and os.get_inheritable(descriptor)
    is_shared_memory = stat.S_ISREG(status.st_mode) and status.st_nlink == 0
    return not is_shared_memory


def _limit_file_size() -> None:
    """A generated size must not fill the disk. Python ignores SIGXFSZ, so the write fails with an error."""
    current, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if current == resource.RLIM_INFINITY or current > _LARGEST_FILE_BYTES:
        resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE_BYTES, _LARGEST_FILE_BYTES))


def _drop_capabilities() -> None:
    """Takes from root the power to mount, reboot, set the clock and the like. It may still read any user's project."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    # The effective, permitted and inheritable sets: first their low halves, then their high ones.
    sets = (ctypes.c_uint32 * 6)()
    invoke("capget", header, sets)
    kept = sets[0] & _READ_ANY_FILE
    invoke("capset", header, (ctypes.c_uint32 * 6)(kept, kept))
