"""`aug-lsp fuzz` on the tutorial's package, against a hand-written libFuzzer harness that gets the same time."""

import ctypes
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.audit.fuzz.feedback import Feedback, variant
from aug_lsp.build.builder import build
from aug_lsp.build.recipe import recipe_for
from aug_lsp.process import linux
from aug_lsp.project.snapshot import Snapshot
from measure import AUG_LSP, Row

SECONDS = 10
ADAPTER = "native/src/adapter.c"
HARNESS = Path(__file__).resolve().with_name("zstd_harness.c")
PACKAGE = HARNESS.parents[1] / "examples/zstd"


def run_libfuzzer(root: Path) -> list[bytes]:
    """The inputs that it kept."""
    flags = ["-g", "-O1", "-fsanitize=fuzzer,address", "-Inative/include"]
    subprocess.run(["clang", *flags, str(HARNESS), ADAPTER, "-lzstd", "-o", "harness"], cwd=root, check=True)
    (root / "corpus").mkdir()
    words = ["./harness", "-seed=1", f"-max_total_time={SECONDS}", "corpus"]
    subprocess.run(words, cwd=root, check=True, capture_output=True)
    return [path.read_bytes() for path in (root / "corpus").iterdir()]


def lines_reached_by(inputs: list[bytes], root: Path) -> dict[int, bool]:
    """Runs the harness on them in the build that `fuzz` uses, so that both sides count the same lines."""
    snapshot, with_feedback = Snapshot(), variant()
    recipe = recipe_for(snapshot, root)
    assert recipe
    assert with_feedback
    library = build(structs.replace(recipe, sources=(*recipe.sources, HARNESS)), with_feedback)
    assert library
    harness, feedback = ctypes.CDLL(str(library)).LLVMFuzzerTestOneInput, Feedback(library)
    assert feedback.attach()
    for data in inputs:
        harness(data, ctypes.c_size_t(len(data)))
    return feedback.lines(snapshot)[root / ADAPTER]


def run_fuzz(root: Path) -> tuple[list[int], int]:
    """The adapter's lines that never ran, and the most memory that all of its processes held at once."""
    words, peak = [AUG_LSP, "fuzz", "--seed=1", f"--seconds={SECONDS}", "--format=json"], 0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(words, cwd=root, stdout=output, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes_of_tree(process.pid))
                time.sleep(0.005)
        assert process.returncode == 0
        output.seek(0)
        return json.load(output)["fuzz"]["packages"][0]["unreached"].get(ADAPTER, []), peak


def resident_bytes_of_tree(pid: int) -> int:
    return linux.resident_bytes(pid) + sum(map(resident_bytes_of_tree, linux.children(pid)))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(PACKAGE, Path(folder).resolve() / "zstd")
        unreached, peak = run_fuzz(root)
        lines = lines_reached_by(run_libfuzzer(root), root)
    ours = len(lines.keys() - set(unreached))
    yield Row("Adapter lines reached by libFuzzer / by `fuzz`", sum(lines.values()), ours, 1, "lines")
    yield Row("Memory of `fuzz` / 500 MB", peak / 1e6, 500, 1, "MB")
