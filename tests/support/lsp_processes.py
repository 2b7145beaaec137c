"""The processes that a server has started."""

import subprocess
import time

from support.lsp import PATIENCE
from support.tools import require


def running():
    """Each living process with its parent."""
    listing = subprocess.check_output([require("ps"), "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = (line.split() for line in listing.splitlines())
    return {int(process): int(parent) for process, parent, state in rows if not state.startswith("Z")}


def descendants(ancestor):
    parents, found = running(), {ancestor}
    while more := {process for process, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {ancestor}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
