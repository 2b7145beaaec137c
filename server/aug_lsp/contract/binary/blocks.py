"""The blocks of an ELF library that was compiled with `-fsanitize-coverage=trace-pc`, and the lines in each.

A block starts with a call of one hook, and is known by that call's return address. gcc writes no table of them, so they
are found by looking for the calls.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aug_lsp.contract.binary.dwarf import DebugFile
from aug_lsp.contract.binary.frames import Symbolizer

# `call target`, or with -fno-plt `call *slot(%rip)`. Either ends with a distance from its return address.
_X86_CALL = re.compile(rb"(?=(?:\xe8|\xff\x15)(....))", re.DOTALL)
_ARM_CALL, _ARM_DISTANCE_BITS = 0b100101, 26
# gcc writes these functions to run at loading and unloading, and places them on a file's last line.
_COMPILER_MADE = ("_sub_I_", "_sub_D_", "_GLOBAL__sub_")


def end_of_code(library: Path) -> int:
    """0 if it cannot be read."""
    # pyelftools raises many kinds of exception on a malformed file.
    with suppress(Exception):
        code = DebugFile(library).sections[".text"]
        return int(code["sh_addr"] + code["sh_size"])
    return 0


def lines_of_blocks(library: Path, any_block: int) -> Iterator[tuple[int, Path, int]]:
    """Each block, with a file and a line of its code. One known block shows which of the calls are the hook's."""
    calls: dict[int, int] = {}
    with suppress(Exception):
        calls = dict(_calls(DebugFile(library)))
    if any_block not in calls:
        return
    symbolizer, functions = Symbolizer(library), dict[range, list[int]]()
    for block in (address for address, target in calls.items() if target == calls[any_block]):
        if function := symbolizer.function_span(block - 1):
            functions.setdefault(function, []).append(block)
    for function, blocks in functions.items():
        if (symbolizer.function_at(function.start) or "").startswith(_COMPILER_MADE):
            continue
        for code, frame in symbolizer.lines_in(function):
            # A stretch that ends with the hook's call starts that block. The prologue counts for the first one.
            last = max(bisect_right(blocks, code.stop) - 1, 0)
            first = bisect_right(blocks, code.start)
            if frame.path is not None:
                yield from ((block, frame.path, frame.line) for block in blocks[min(first, last) : last + 1])


def _calls(file: DebugFile) -> Iterator[tuple[int, int]]:
    """The return address and the target of whatever looks like a call, in order."""
    start, code = file.sections[".text"]["sh_addr"], file.stream(".text").read()
    if file.elf["e_machine"] == "EM_X86_64":
        for call in _X86_CALL.finditer(code):
            after = start + call.end(1)
            yield after, after + int.from_bytes(call[1], "little", signed=True)
    elif file.elf["e_machine"] == "EM_AARCH64":
        sign = 1 << (_ARM_DISTANCE_BITS - 1)
        for index, (word,) in enumerate(struct.iter_unpack("<I", code)):
            if word >> _ARM_DISTANCE_BITS == _ARM_CALL:
                at = start + 4 * index
                yield at + 4, at + 4 * ((word & (sign - 1)) - (word & sign))
