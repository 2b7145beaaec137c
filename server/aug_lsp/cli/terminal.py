"""Colour, and making users' text safe to show."""

import os
import re
from pathlib import Path
from typing import TextIO

# Control characters, line and paragraph separators, and the marks that reorder text.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34", "cyan": "1;36"}


class Palette:
    def __init__(self, stream: TextIO) -> None:
        on_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
        self.enabled = not os.environ.get("NO_COLOR") and (on_terminal or forced)

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.enabled and text else text


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Escapes control characters, so that users' text cannot command the terminal."""
    if text.isprintable():
        return text
    kept = "\n\t" if keep_lines else ""
    return re.sub(_UNSAFE, lambda found: found[0] if found[0] in kept else ascii(found[0])[1:-1], text)


def shown_path(path: Path, start: Path | None = None) -> str:
    """Relative to `start` or else the working directory, with forward slashes."""
    try:
        text = os.path.relpath(path, start or os.curdir).replace(os.sep, "/")
    except ValueError:  # On another drive.
        text = path.as_posix()
    # In an ASCII locale Python leaves the bytes of other letters undecoded.
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
