"""What it costs to find that a library is up to date."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from aug_lsp.build.cache import last_built
from measure import AUG_LSP, Row, command, least_times, start_python

REPOSITORY = Path(__file__).resolve().parents[1]
SETTINGS = """
sources = ["bundled/src/tensor.c", "bundled/src/storage.c", "bundled/src/kernels.c"]
include = ["bundled/include"]
pkg-config = ["zlib"]
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"):
        root = Path(shutil.copytree(REPOSITORY / "examples/tensor", Path(folder, "tensor"))).resolve()
        shutil.copytree(REPOSITORY / "native", root / "bundled")
        (root / "aug-lsp.toml").write_text(SETTINGS)
        evaluate = (AUG_LSP, "eval", root / "src/api.aug", "sum(tensor=tensor(values=[1.0]))")
        actions = [command(*evaluate), command(*evaluate, "--library", last_built(root)), start_python]
        building, named, start_up = least_times(actions, 15)
    yield Row("Added by a rebuild with nothing changed / Python's start-up", building - named, start_up, 1)
