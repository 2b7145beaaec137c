"""Process trees and memory use from libproc, which is part of libSystem. See <libproc.h> and <sys/resource.h>."""

import ctypes

_RUSAGE_INFO_V0 = 0
_MAX_CHILDREN = 4096
_libproc = ctypes.CDLL(None)


class _Usage(ctypes.Structure):
    """`struct rusage_info_v0`."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("times_wakeups_pageins_and_wired_size", ctypes.c_uint64 * 6),
        ("resident_size", ctypes.c_uint64),
        ("physical_footprint", ctypes.c_uint64),
        ("start_and_exit_times", ctypes.c_uint64 * 2),
    )


def children(pid: int) -> list[int]:
    pids = (ctypes.c_int * _MAX_CHILDREN)()
    # It takes a size in bytes, but returns a number of processes, or -1.
    count = _libproc.proc_listchildpids(pid, pids, ctypes.sizeof(pids))
    return pids[: max(count, 0)]


def resident_bytes(pid: int) -> int:
    """The footprint also counts compressed pages, without which a growing process could stay under any limit."""
    usage = _Usage()
    failed = _libproc.proc_pid_rusage(pid, _RUSAGE_INFO_V0, ctypes.byref(usage))
    return 0 if failed else int(usage.physical_footprint)
