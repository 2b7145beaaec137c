"""Path patterns, written as in .gitignore."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns(Struct, frozen=True):
    """Lines as in .gitignore, about the paths under `folder`."""

    folder: Path
    lines: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True to skip the path, False where a `!` line keeps it, None where no line speaks of it."""
        if not self.lines or path == self.folder or not path.is_relative_to(self.folder):
            return None
        relative = path.relative_to(self.folder).as_posix()
        return _compiled(self.lines).check_file(relative + "/" * is_folder).include


@cache
def _compiled(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except (ValueError, re.error):
            return False
        return True

    # Like git, pass over a line that is no pattern.
    return GitIgnoreSpec.from_lines(filter(is_valid, lines), backend="simple")
