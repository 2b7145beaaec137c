"""A figure is a ratio to a baseline that is measured in the same run, so it holds on other machines too."""

import statistics
import subprocess
import sys
import time
from bisect import insort
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

AUG_LSP = str(Path(sys.executable).with_name("aug-lsp"))
_CLOSE = 1.02
_MOST_ROUNDS = 3
"""On a busy machine `least_readings` takes up to this many times the rounds that were asked for."""


class Row(NamedTuple):
    name: str
    ours: float
    baseline: float
    goal: float
    """The most that `ours / baseline` may be."""
    unit: str = "s"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def least_times(actions: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """For whole processes, where noise only ever adds."""
    return least_readings([partial(seconds, action) for action in actions], rounds)


def least_readings(readings: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The least time that each returns. They take turns, so a busy moment slows them alike.

    After `rounds` it goes on until a second run has come close to each least time, whatever the ratios are.
    """
    times: list[list[float]] = [[] for _ in readings]
    for done in range(1, rounds * _MOST_ROUNDS + 1):
        for reading, own in zip(readings, times, strict=True):
            insort(own, reading())
        if done >= rounds and all(own[1] <= own[0] * _CLOSE for own in times):
            break
    return [own[0] for own in times]


def paired_medians(actions: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """For work inside a running process, after one round that warms its caches. The actions take turns."""
    times = [[seconds(action) for action in actions] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*times[1:], strict=True)]


def command(*words: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True, capture_output=True)


def clean_check(root: Path, *options: str | Path, comparing: str = "") -> Callable[[], object]:
    """A cold check. One that failed, or whose summary lacks `comparing`, would be quick for the wrong reason."""

    def run() -> None:
        summary = subprocess.check_output([AUG_LSP, "--check", root, *options], text=True)
        assert comparing in summary, summary
        assert "no problems" in summary, summary

    return run


start_python = command(sys.executable, "-c", "pass")
