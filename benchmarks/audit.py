"""The audit against a plain run of the same cases, and against that run under valgrind."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from measure import AUG_LSP, Row, command, paired_medians

REPOSITORY = Path(__file__).resolve().parents[1]


def rows() -> Iterator[Row]:
    if shutil.which("valgrind") is None:
        raise SystemExit("this benchmark needs valgrind")
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"):
        library, tensor = Path(folder, "libtensor.so"), REPOSITORY / "examples/tensor"
        adapter = [REPOSITORY / "tests/audit/adapter.c", f"-I{tensor}/native/include"]
        subprocess.run(["cc", "-shared", "-fPIC", "-g", *adapter, "-o", library], check=True)
        packages = {"zstd": [REPOSITORY / "examples/zstd"], "tensor": [tensor, "--library", library]}
        for name, arguments in packages.items():
            test = (AUG_LSP, "test", *arguments, "--timeout=300")
            audited, plain = paired_medians([command(*test, "--audit"), command(*test)], 7)
            yield Row(f"Audit of examples/{name} / plain test", audited, plain, 3)
        audited, checked = paired_medians([command(*test, "--audit"), command("valgrind", "--quiet", *test)], 1)
        yield Row("Audit of examples/tensor / plain test under valgrind", audited, checked, 0.2)
