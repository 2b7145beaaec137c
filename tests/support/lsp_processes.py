"""The processes that a server has started, and waiting for what they do."""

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


def within(seconds, condition):
    """The condition's first true value, or its last one when the time is up."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return value


def eventually(condition):
    value = within(PATIENCE, condition)
    assert value, "waited in vain"
    return value
