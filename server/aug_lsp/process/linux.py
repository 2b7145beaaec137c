"""Process trees and memory use from /proc, and the extra containment that Linux offers.

On a system without /proc, a process appears to have no children and to use no memory.
"""

import os
import signal
from contextlib import suppress

_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36


def contain_this_process() -> None:
    """Makes it die with its parent, adopt orphaned descendants, and be the first one killed when memory runs out."""
    import ctypes  # Here, because `--check` needs only the rest of this module.

    libc = ctypes.CDLL(None)
    libc.prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    libc.prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as file:
        file.write(b"1000")


def children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children", "rb") as file:
                found += map(int, file.read().split())
    return found


def resident_bytes(pid: int) -> int:
    with suppress(OSError, ValueError, IndexError), open(f"/proc/{pid}/statm", "rb") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0
