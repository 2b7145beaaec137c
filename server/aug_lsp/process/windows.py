"""Waiting for pipes on Windows, where `select` takes only sockets."""

import sys
import time
from collections.abc import Sequence

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402


def readable(descriptors: Sequence[int], seconds: float, writing: Sequence[int] = ()) -> list[int]:
    """Raises `BrokenPipeError` for a closed pipe. Writes block on Windows, so there are none to wait for."""
    ready = [pipe for pipe in descriptors if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]]
    if not ready:
        time.sleep(seconds)
    return ready
