"""Tells the fuzzer which code a program reached and which values that code compared.

The compiler adds a call to each block and comparison (`-fsanitize-coverage`), and the linker sends those calls, and
the ones to `memcmp` and its like, to native/src/feedback. Renaming them with `--wrap` keeps a sanitizer's runtime,
which defines the same hooks, from taking them. The library names ours as a dependency, so it loads in any job.
"""

import ctypes
import os
import re
import struct
import sys
from collections.abc import Iterator
from ctypes import c_bool, c_size_t, c_void_p
from functools import cache
from pathlib import Path

from aug_lsp.build import toolchain
from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.recipe import PLAIN, Variant
from aug_lsp.contract.binary import blocks
from aug_lsp.ffi.link_map import loaded_objects
from aug_lsp.ffi.runtime import shipped_library
from aug_lsp.process.shared_memory import SharedMemory
from aug_lsp.project.snapshot import Snapshot, read_or_empty

_COMPARISONS = [f"{kind}{width}" for kind in ("cmp", "const_cmp") for width in (1, 2, 4, 8)]
_HOOKS = [f"__sanitizer_cov_trace_{name}" for name in ("pc", "switch", "cmpf", "cmpd", *_COMPARISONS)]
_COMPARING_FUNCTIONS = ("memcmp", "bcmp", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "strstr", "memmem")

# `struct comparison`, `enum kind` and `SLOTS` of comparisons.c.
_COMPARISON = struct.Struct("BBB32s32s5x")
_OTHER, _INTEGERS, _CONSTANT_AND_INTEGER = range(3)
_SLOTS = 1024
# gcc gives a lone jump no block of its own, so whether such a line ran is not known.
_ONLY_A_JUMP = re.compile(
    rb"(?:[\s{};]|else\b|break\b|continue\b|goto\s+\w+|return\s*;|(?:case\s+)?\w+\s*:)*(?:/[/*].*)?"
)


def variant(base: Variant = PLAIN) -> Variant | None:
    """`base` with feedback, or None if this system or its compiler cannot give any."""
    if sys.platform != "linux":
        return None
    try:
        macros = toolchain.run_tool([*toolchain.compiler(), "-dM", "-E", "-x", "c", os.devnull], Path(os.sep)).text
    except CannotBuild:
        return None
    if "#define __GNUC__ " not in macros:
        return None
    # clang would leave out the blocks that others imply, and their lines would seem never to run.
    coverage = "-fsanitize-coverage=trace-pc,trace-cmp" + (",no-prune" if "#define __clang__ " in macros else "")
    wraps = (f"-Wl,--wrap={name}" for name in (*_HOOKS, *_COMPARING_FUNCTIONS))
    return Variant(
        f"{base.name}-feedback",
        (*base.compile_flags, coverage, *(f"-fno-builtin-{name}" for name in _COMPARING_FUNCTIONS)),
        (*base.link_flags, *wraps, str(shipped_library("_feedback"))),
        base.allows_undefined,
    )


class Feedback:
    """The parent makes one for a run and hands it to each child, so what was reached outlives a crash."""

    def __init__(self, library: Path) -> None:
        """`library` was built with `variant`."""
        self._library = library
        self._code_size = blocks.end_of_code(library) + 1
        self._history = SharedMemory(2 + self._code_size // 8)
        """`struct history` of blocks.c."""

    def attach(self) -> bool:
        """For the child, once the library is loaded. If it gives False, call nothing else."""
        path = os.path.realpath(self._library)
        base = next((each.base for each in loaded_objects() if os.path.realpath(each.path) == path), None)
        if base is None:
            return False
        shared = c_void_p(self._history.address)
        return bool(_runtime().aug_lsp_attach_feedback(shared, c_size_t(base), c_size_t(self._code_size)))

    def begin(self) -> None:
        _runtime().aug_lsp_begin_program()

    def end(self) -> bool:
        """Whether the program since `begin` ran a block for the first time, or a new number of times."""
        return bool(_runtime().aug_lsp_end_program())

    def compared(self) -> list[tuple[bytes, bytes]]:
        """The unequal pairs that the last program compared: first what the code wanted, then what it saw.

        Unless one side is known to be a constant, a pair comes both ways round. Two variable integers come last.
        Numbers are little-endian. Since C widens a `char` to compare it, integers also come at their least width.
        """
        buffer = ctypes.create_string_buffer(_SLOTS * _COMPARISON.size)
        count = _runtime().aug_lsp_read_comparisons(buffer)
        noted = ctypes.string_at(buffer, count * _COMPARISON.size)
        pairs = []
        rows = sorted(_COMPARISON.iter_unpack(noted), key=lambda row: row[0] == _INTEGERS)
        for kind, first_length, second_length, first, second in rows:
            whole = first[:first_length], second[:second_length]
            for pair in (whole, *(() if kind == _OTHER else _narrowed(*whole))):
                pairs += [pair] if kind == _CONSTANT_AND_INTEGER else [pair, (pair[1], pair[0])]
        return [(wanted, seen) for wanted, seen in dict.fromkeys(pairs) if wanted != seen]

    def lines(self, snapshot: Snapshot) -> dict[Path, dict[int, bool]]:
        """For each file with code in the library, headers included: its lines that have code, and whether each ran."""
        history = self._history.data[8:]
        found: dict[Path, dict[int, bool]] = {}
        for block, path, line in blocks.lines_of_blocks(self._library, self._history.cells[0]):
            lines = found.setdefault(path, {})
            lines[line] = lines.get(line, False) or history[block] != 0
        for path, lines in found.items():
            texts = read_or_empty(snapshot, path).data.splitlines()
            known = (
                line for line in sorted(lines) if line <= len(texts) and not _ONLY_A_JUMP.fullmatch(texts[line - 1])
            )
            found[path] = {line: lines[line] for line in known}
        return found

    def unreached(self, snapshot: Snapshot) -> dict[Path, list[int]]:
        """For each file with code in the library, the lines that never ran."""
        return {path: [n for n, ran in lines.items() if not ran] for path, lines in self.lines(snapshot).items()}


def _narrowed(first: bytes, second: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The pair at the least width that holds both integers, if that is less than their own."""
    for width in (1, 2, 4):
        rests = {first[width:], second[width:]}
        if width < len(first) and rests <= {filler * (len(first) - width) for filler in (b"\0", b"\xff")}:
            yield first[:width], second[:width]
            return


@cache
def _runtime() -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(shipped_library("_feedback")))
    runtime.aug_lsp_attach_feedback.restype = runtime.aug_lsp_end_program.restype = c_bool
    return runtime
