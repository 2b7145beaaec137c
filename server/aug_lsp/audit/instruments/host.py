"""What a library shares with the program that loads it: the floating-point mode, the locale and open files."""

import locale
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aug_lsp.audit.instruments.compiled import instruments

# The bytes of host.c's floating-point mode, from the lowest.
_FLOAT_PARTS = (
    "the floating-point rounding mode changed",
    "the processor set to treat very small floats as zero",
    "floating-point traps enabled",
    "the precision of long doubles changed",
)


class Settings(NamedTuple):
    float_mode: int
    locale: bytes | None
    """None while the thread has a locale of its own."""


def start_as_august_does() -> Settings:
    """Undo the locale that Python chose, which would hide a library that sets the same one."""
    locale.setlocale(locale.LC_ALL, "C")
    return settings()


def settings() -> Settings:
    return Settings(instruments().aug_lsp_float_mode(), instruments().aug_lsp_locale())


def changes(before: Settings, after: Settings, usual: Settings) -> list[str]:
    """What differs, in words that follow "left". A setting that went back to the `usual` one is no change."""
    found = [
        part
        for at, part in enumerate(_FLOAT_PARTS)
        if all((after.float_mode ^ other.float_mode) >> 8 * at & 0xFF for other in (before, usual))
    ]
    if after.locale is None and before.locale is not None:
        found.append("the thread in a locale of its own")
    elif after.locale is not None and after.locale not in (before.locale, usual.locale):
        found.append(f"the locale set to `{_locale_name(after.locale)}`")
    return found


def knows_float_mode() -> bool:
    return settings().float_mode >= 0


def open_file_count() -> int:
    folder = _descriptor_folder()
    return len(os.listdir(folder)) if folder else 0


def open_files() -> set[int]:
    """The numbers of this process's file descriptors."""
    found = set()
    for number in map(int, os.listdir(_descriptor_folder())):
        # The listing has its own descriptor too, which is closed by now.
        with suppress(OSError):
            os.fstat(number)
            found.add(number)
    return found


def write_count() -> int:
    """How often this process has written to a file, pipe or socket, or 0 where the system does not tell."""
    with suppress(OSError):
        for line in Path("/proc/self/io").read_bytes().splitlines():
            if line.startswith(b"syscw:"):
                return int(line.split()[1])
    return 0


def counts_open_files() -> bool:
    return _descriptor_folder() is not None


@cache
def _descriptor_folder() -> str | None:
    return next(filter(os.path.isdir, ("/proc/self/fd", "/dev/fd")), None)


def _locale_name(name: bytes) -> str:
    """glibc lists every category when they differ. Those that are still "C" are left out."""
    return ";".join(part for part in name.decode(errors="replace").split(";") if not part.endswith("=C"))
