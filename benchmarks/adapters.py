"""What an adapter's source and a library's debug information add to a cold `aug-lsp --check`."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from measure import Row, clean_check, least_times, start_python
from packages import shared_package, write_package

HEADER = "native/include/aug_bench.h"
FOR_NATIVE_CODE = r"clang|elftools|native_code|native\.(definitions|headers)|contract\.(binary|header)"
DEBUG_BYTES = 200_000_000
TYPES = "".join(f"struct type{number} {{ long first; double second; char *third; }};\n" for number in range(2000))
"""About 100 kB of debug information for each unit that has them."""


def adapter_for(root: Path) -> str:
    """Each prototype of the header, with named parameters and a body."""
    text, numbers = '#include <stdlib.h>\n#include <string.h>\n#include "aug_bench.h"\n', count()
    for prototype in re.findall(r"(?m)^(.*\));$", (root / HEADER).read_text()):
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
    bare, with_header = shared_package(6), shared_package(6, header=True)
    header, adapter = (with_header / HEADER).read_text(), adapter_for(with_header)
    with tempfile.TemporaryDirectory() as folder:
        both = write_package(Path(folder, "both"), 6, header=True)
        (both / "native/adapter.c").write_text(adapter)
        alone = write_package(Path(folder, "alone"), 6)
        (alone / "native").mkdir()
        (alone / "native/adapter.c").write_text(adapter.replace('#include "aug_bench.h"', header))
        for name, without, adapted in (
            ("Added to a small check by an adapter / Python's start-up", with_header, both),
            ("Added by an adapter where no header loads libclang / start-up", bare, alone),
        ):
            checks = [clean_check(without), clean_check(adapted, comparing=" definitions, ")]
            python, before, after = least_times([start_python, *checks], 30)
            yield Row(name, after - before, python, 2)

        library = build_large_library(write_package(Path(folder, "large"), 6, header=True))
        checks = [clean_check(with_header), clean_check(with_header, "--library", library, comparing="1 library")]
        python, before, after = least_times([start_python, *checks], 3)
        yield Row("Added by 200 MB of debug information / Python's start-up", after - before, python, 50)

    program = "import sys; from aug_lsp.cli.main import main; main(); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program, "--check", bare], text=True)
    imported = printed.splitlines()[-1].split()
    readers = [name for name in imported if re.search(FOR_NATIVE_CODE, name)]
    yield Row("With neither: modules imported for them / all modules", len(readers), len(imported), 0, "modules")
