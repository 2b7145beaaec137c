"""Measures of work that do not depend on how fast the machine is."""

import sys
import tracemalloc


def calls_made(action):
    """How many Python and C functions `action` calls, with each step of a generator as one, and its result."""
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    sys.setprofile(tally)
    try:
        result = action()
    finally:
        sys.setprofile(None)
    return count, result


def peak_bytes(action):
    """The most memory that `action` holds at one time."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
