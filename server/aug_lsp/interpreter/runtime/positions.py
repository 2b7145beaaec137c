"""The program's current source positions, packed into integers that its parent can read after a crash."""

from collections.abc import Callable, MutableSequence, Sequence
from pathlib import Path
from typing import Final

from aug_lsp.base.text import Location

OUTERMOST: Final = 0
"""The running statement or call of main, the case or the snippet."""
LOOP: Final = 1
"""The innermost loop, or 0."""
NATIVE: Final = 2
"""The extern that is running, or 0."""
RELEASING: Final = 3
"""The resource whose release function is running, or 0."""
CELL_COUNT: Final = 4

_OFFSET_BITS = 26
_LENGTH_BITS = 20


class Places:
    def __init__(self, cells: MutableSequence[int], on_new_file: Callable[[Path], None]) -> None:
        self.cells = cells
        self._on_new_file = on_new_file
        self._files: dict[Path, int] = {}

    def encode(self, place: Location) -> int:
        if place.path not in self._files:
            self._files[place.path] = len(self._files) + 1
            self._on_new_file(place.path)
        length = min(place.end - place.start, (1 << _LENGTH_BITS) - 1)
        return (self._files[place.path] << _OFFSET_BITS | place.start) << _LENGTH_BITS | length

    def read(self, cell: int) -> Location | None:
        return decode(self.cells[cell], list(self._files))


def decode(number: int, files: Sequence[Path]) -> Location | None:
    """The inverse of `Places.encode`. `files` are the paths that were passed to `on_new_file`, in order."""
    rest, length = divmod(number, 1 << _LENGTH_BITS)
    file, start = divmod(rest, 1 << _OFFSET_BITS)
    return Location(files[file - 1], start, start + length) if 0 < file <= len(files) else None
