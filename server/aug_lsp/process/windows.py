"""Pipes and processes on Windows, where `select` takes only sockets and `os.kill` ends whatever it is asked about."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402

_QUERY_LIMITED_INFORMATION = 0x1000


def readable(descriptors: Sequence[int], seconds: float, writing: Sequence[int] = ()) -> list[int]:
    """Raises `BrokenPipeError` for a closed pipe. Writes block on Windows, so there are none to wait for."""
    ready = [pipe for pipe in descriptors if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]]
    if not ready:
        time.sleep(seconds)
    return ready


def is_running(pid: int) -> bool:
    with suppress(OSError), _opened(pid, _winapi.SYNCHRONIZE) as process:
        return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
    return False


def children(pid: int) -> list[int]:
    """They are not followed: the only children here are libclang's process, which starts nothing, and git."""
    return []


def resident_bytes(pid: int) -> int:
    import ctypes

    # PROCESS_MEMORY_COUNTERS: two 32-bit numbers, the working set's peak and present size, and six more sizes.
    counters = (ctypes.c_uint64 * 9)()
    with suppress(OSError), _opened(pid, _QUERY_LIMITED_INFORMATION) as process:
        ctypes.windll.kernel32.K32GetProcessMemoryInfo(ctypes.c_void_p(process), counters, ctypes.sizeof(counters))
    return int(counters[2])


@contextmanager
def _opened(pid: int, access: int) -> Iterator[int]:
    handle = _winapi.OpenProcess(access, False, pid)
    try:
        yield handle
    finally:
        _winapi.CloseHandle(handle)
