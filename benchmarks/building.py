"""What it costs to find that a library is up to date."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from aug_lsp.build.cache import last_built
from measure import Row, least_readings, seconds, start_python

REPOSITORY = Path(__file__).resolve().parents[1]
SETTINGS = """
sources = ["bundled/src/tensor.c", "bundled/src/storage.c", "bundled/src/kernels.c"]
include = ["bundled/include"]
pkg-config = ["zlib"]
"""
# Runs the command, and prints how long its build step took. The whole command takes thirty times as long as that step,
# so the difference between two whole commands would be mostly noise.
TIMED_COMMAND = """
import time
from aug_lsp.cli.main import main
from aug_lsp.evaluation.building import Builder

def timed(*arguments, build_for=Builder.build_for):
    start = time.perf_counter()
    errors = build_for(*arguments)
    print("build step:", time.perf_counter() - start, flush=True)
    return errors

Builder.build_for = timed
raise SystemExit(main())
"""


def build_step_seconds(*arguments: str | Path) -> float:
    done = subprocess.run([sys.executable, "-c", TIMED_COMMAND, *arguments], check=True, capture_output=True, text=True)
    steps = [float(line.split()[-1]) for line in done.stdout.splitlines() if line.startswith("build step:")]
    assert steps, done.stdout
    return sum(steps)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"):
        root = Path(shutil.copytree(REPOSITORY / "examples/tensor", Path(folder, "tensor"))).resolve()
        shutil.copytree(REPOSITORY / "native", root / "bundled")
        (root / "aug-lsp.toml").write_text(SETTINGS)
        building = partial(build_step_seconds, "eval", root / "src/api.aug", "sum(tensor=tensor(values=[1.0]))")
        readings = [building, partial(building, "--library", last_built(root)), partial(seconds, start_python)]
        built, named, start_up = least_readings(readings, 15)
    yield Row("Added by a rebuild with nothing changed / Python's start-up", built - named, start_up, 1)
