"""What Linux adds to the containment of a child. On other systems these do nothing."""

import ctypes
import os
import signal
import sys
from contextlib import suppress

_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36
_control = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def contain_this_process() -> None:
    """It dies with its parent, adopts the orphans below it, and is the first to go when memory runs out."""
    if _control is None:
        return
    _control(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    _control(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as file:
        file.write(b"1000")


def family(pid: int) -> list[int]:
    """A process and all that descend from it, even those that have left its group."""
    members = [pid]
    for member in members:
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{member}/task"):
                with open(f"/proc/{member}/task/{thread}/children", "rb") as file:
                    members += map(int, file.read().split())
    return members


def resident_bytes(pid: int) -> int:
    with suppress(OSError, ValueError, IndexError), open(f"/proc/{pid}/statm", "rb") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
