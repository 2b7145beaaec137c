"""A figure is a ratio to a baseline that is measured in the same run, so it holds on other machines too."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

AUG_LSP = str(Path(sys.executable).with_name("aug-lsp"))


class Row(NamedTuple):
    name: str
    ours: float
    baseline: float
    goal: float
    """The most that `ours / baseline` may be."""
    unit: str = "s"


def paired_medians(actions: Sequence[Callable[[], object]], runs: int) -> list[float]:
    """After one run that warms the caches. The actions take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(runs + 1):
        for action, own in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def command(*words: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True, capture_output=True)


start_python = command(sys.executable, "-c", "pass")
