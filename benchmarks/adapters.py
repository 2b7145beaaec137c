"""What an adapter's source and a library's debug information add to a cold `aug-lsp --check`."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from measure import AUG_LSP, Row, command, paired_medians, start_python
from packages import write_package

DEBUG_BYTES = 200_000_000
TYPES = "".join(f"struct type{number} {{ long first; double second; char *third; }};\n" for number in range(2000))
"""About 100 kB of debug information for each unit that has them."""


def adapter_for(root: Path) -> str:
    """Each prototype of the header, with named parameters and a body."""
    text, numbers = '#include <stdlib.h>\n#include <string.h>\n#include "aug_bench.h"\n', count()
    for prototype in re.findall(r"(?m)^(.*\));$", (root / "native/include/aug_bench.h").read_text()):
        text += re.sub(r"(?=[,)])", lambda _: f" value{next(numbers)}", prototype) + " { abort(); }\n"
    return text


def build_large_library(root: Path) -> Path:
    """With clang, which writes no index of addresses, and with the adapter's unit last."""
    compile_unit = ("clang", "-g", "-fPIC", "-fno-eliminate-unused-debug-types", "-Inative/include", "-c", "-xc", "-o")
    for name, text in (("filler.o", "__attribute__((used)) static void f(void) {}"), ("adapter.o", adapter_for(root))):
        subprocess.run([*compile_unit, name, "-"], input=TYPES + text, text=True, cwd=root, check=True)
    sizes = subprocess.check_output(["size", "-A", root / "filler.o"], text=True)
    copies = DEBUG_BYTES // int(re.findall(r"(?m)^\.debug_info +(\d+)", sizes)[0]) + 1
    link = ["clang", "-shared", "-fuse-ld=lld", *["filler.o"] * copies, "adapter.o", "-o", "libbench.so.1"]
    subprocess.run(link, cwd=root, check=True)
    return root / "libbench.so.1"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        plain, adapted = (write_package(Path(folder, name), 6, header=True) for name in ("plain", "adapted"))
        (adapted / "native/adapter.c").write_text(adapter_for(adapted))
        # A check that skipped the source would be quick for the wrong reason.
        assert b" definitions, " in subprocess.check_output([AUG_LSP, "--check", adapted])
        check = command(AUG_LSP, "--check", plain)
        python, without, with_adapter = paired_medians([start_python, check, command(AUG_LSP, "--check", adapted)], 31)
        yield Row("Added to a small check by an adapter / Python's start-up", with_adapter - without, python, 2)

        large = (AUG_LSP, "--check", plain, "--library", build_large_library(plain))
        assert b"no problems" in subprocess.check_output(large)
        python, without, with_library = paired_medians([start_python, check, command(*large)], 5)
        yield Row("Added by 200 MB of debug information / Python's start-up", with_library - without, python, 50)

        bare, alone = (write_package(Path(folder, name), 6) for name in ("bare", "alone"))
        (alone / "native").mkdir()
        header = (plain / "native/include/aug_bench.h").read_text()
        (alone / "native/adapter.c").write_text(adapter_for(plain).replace('#include "aug_bench.h"', header))
        checks = [command(AUG_LSP, "--check", root) for root in (bare, alone)]
        python, without, with_adapter = paired_medians([start_python, *checks], 31)
        yield Row("Added by an adapter where no header loads libclang / start-up", with_adapter - without, python, 2)

        for_the_feature = r"clang|elftools|native_code|native\.definitions|native\.headers|contract\.binary"
        imports = subprocess.run(
            [sys.executable, "-X", "importtime", AUG_LSP, "--check", bare], capture_output=True, text=True, check=True
        ).stderr.splitlines()
        readers = [line for line in imports if re.search(for_the_feature, line)]
        yield Row("With neither: modules imported for them / all modules", len(readers), len(imports), 0, "modules")
