"""Fixes as a patch that `git apply` and `patch -p1` take."""

import os
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from aug_lsp.cli.fixing import Fixed

_NEEDS_QUOTES = re.compile(r'[\x00-\x1f"\\]')


def patch_folder(fixed: Fixed) -> Path:
    """The folder that the patch's paths start from. It holds every file, since both tools refuse `..`."""
    here = Path.cwd().resolve()
    if all(path.is_relative_to(here) for path in fixed.after):
        return here
    return Path(os.path.commonpath([path.parent for path in fixed.after]))


def patch_lines(fixed: Fixed, folder: Path) -> Iterator[str]:
    for path, after in sorted(fixed.after.items()):
        old, new = (_name(f"{side}/{path.relative_to(folder).as_posix()}") for side in "ab")
        for line in unified_diff(_lines(fixed.before[path]), _lines(after), old, new):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _name(name: str) -> str:
    if _NEEDS_QUOTES.search(name):
        return '"' + _NEEDS_QUOTES.sub(lambda found: f"\\{ord(found[0]):03o}", name) + '"'
    return f"{name}\t" if " " in name else name


def _lines(data: bytes) -> list[str]:
    """Splits at LF only. `str.splitlines` would also split at a form feed."""
    *whole, last = data.decode("utf-8", "surrogateescape").split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])
