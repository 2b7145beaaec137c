"""From saving the adapter to the new value in August, less the time of compiling and linking it by hand."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from unittest.mock import patch

from aug_lsp.build.cache import last_built
from aug_lsp.host import consent
from client import Client
from measure import AUG_LSP, Row, command, paired_medians, start_python


def rows() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache", XDG_STATE_HOME=f"{folder}/state"),
    ):
        root = Path(folder, "live").resolve()
        subprocess.run([AUG_LSP, "init", root], check=True, capture_output=True)
        consent.store(root, consent.Grant((last_built(root),), build=consent.WayToBuild(None)))
        adapter, module = next(root.glob("native/src/*.c")), root / "src/api.aug"
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 1_000, "character": 0}}
        params, numbers = {"textDocument": {"uri": module.as_uri()}, "range": whole}, count(1_000)
        with Client([AUG_LSP, "--stdio"], root) as client:
            client.change(module, client.open(module) + "\nextern C answer() returns int\n// >>> answer()\n")
            text = client.open(adapter)

            def save() -> None:
                number, deadline = next(numbers), time.monotonic() + 60
                client.save(adapter, f"{text}\nint64_t answer(void) {{ return {number}; }}\n")
                while f"= {number}" not in [hint["label"] for hint in client.request("textDocument/inlayHint", params)]:
                    assert time.monotonic() < deadline, "the value did not come"

            by_hand = command("cc", "-g", "-shared", "-fPIC", f"-I{root}/native/include", adapter, "-o", f"{folder}/so")
            live, compiler, start_up = paired_medians([save, by_hand, start_python], 15)
    yield Row("Saved adapter to refreshed value, less the compiler / Python's start-up", live - compiler, start_up, 5)
