"""The audit against a plain run of the same cases, and against that run under valgrind."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

from measure import AUG_LSP, Row, command, least_times, seconds

REPOSITORY = Path(__file__).resolve().parents[1]


def rows() -> Iterator[Row]:
    if shutil.which("valgrind") is None:
        raise SystemExit("the topic `audit` needs valgrind: install it, or run .ci/install-tools")
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"):
        zstd = (AUG_LSP, "test", REPOSITORY / "examples/zstd", "--timeout=300")
        tensor = (AUG_LSP, "test", _worker_safe_tensor(Path(folder)), "--sources", Path(folder, "adapter.c"))
        audited, plain = least_times([command(*zstd, "--audit"), command(*zstd)], 4)
        yield Row("Audit of examples/zstd / plain test", audited, plain, 3)
        under_valgrind = seconds(command("valgrind", "--quiet", *zstd))
        yield Row("Audit of examples/zstd / plain test under valgrind", audited, under_valgrind, 0.2)
        audited, plain = least_times([command(*tensor, "--audit"), command(*tensor)], 15)
        yield Row("Audit of examples/tensor, all `workerSafe` / plain test", audited, plain, 3)


def _worker_safe_tensor(folder: Path) -> Path:
    """The example with a plain C adapter, and with a promise that has the audit try every entry on threads."""
    shutil.copy(REPOSITORY / "tests/audit/adapter.c", folder)
    root = Path(shutil.copytree(REPOSITORY / "examples/tensor", folder / "tensor"))
    descriptor, manifest = root / "native.abi.json", root / "aug-package.json"
    before = descriptor.read_bytes()
    after = before.replace(b'"retainsInputs"', b'"workerSafe": true, "retainsInputs"')
    descriptor.write_bytes(after)
    manifest.write_text(manifest.read_text().replace(sha256(before).hexdigest(), sha256(after).hexdigest()))
    return root
