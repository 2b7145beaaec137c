"""A cold `aug-lsp --check`, from the start of the process to its end."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import AUG_LSP, Row, command, paired_medians, start_python
from packages import write_package


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def check(functions: int, *, header: bool = False, per_module: int = 20) -> Callable[[], object]:
            root = Path(folder, f"{functions}-{header}-{per_module}")
            write_package(root, functions, header=header, per_module=per_module)
            # A check that skipped the header would be quick for the wrong reason.
            assert b"no problems" in subprocess.check_output([AUG_LSP, "--check", root])
            return command(AUG_LSP, "--check", root)

        python, small, with_header = paired_medians([start_python, check(6), check(6, header=True)], 21)
        yield Row("Cold check, 6 functions / Python's start-up", small, python, 10)
        yield Row("The same with its header / Python's start-up", with_header, python, 12)
        python, large, one_file = paired_medians([start_python, check(2000), check(2000, per_module=2000)], 9)
        yield Row("Cold check, 2,000 functions in 20,000 lines / Python's start-up", large, python, 60)
        yield Row("Those lines in one file / in 100 files", one_file, large, 2)
        huge, tenth = paired_medians([check(10_000), check(1000)], 3)
        yield Row("Cold check, 10,000 functions / 1,000", huge, tenth, 10)
