"""Everything outside the program that the interpreter touches."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from aug_lsp.ffi.library import Library
from aug_lsp.ffi.watching import Watcher
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary
from aug_lsp.interpreter.runtime.positions import Places
from aug_lsp.project.packages import Package


class Surroundings(Protocol):
    places: Places
    arguments: Sequence[str] = ()
    watchers: Sequence[Watcher] = ()
    """They see the program's native calls, but not those that only show a value."""

    def write(self, data: bytes) -> None:
        """To standard output, unbuffered."""

    def library(self, package: Package) -> Library:
        """The code behind a package's externs. Raises `Unavailable`."""

    def require(self, power: Literal["files", "plain C"]) -> None:
        """Raises `Unsupported` unless the program may use it."""

    def note_use(self, library: Library) -> UsedLibrary:
        """The program is about to call it for the first time."""

    def explain_absence(self, package: Package, reason: str) -> str:
        """What to tell the user when the bundled library does not serve a call, for this reason."""

    def note_drop(self, type_id: str) -> None:
        """A class instance or a `Shared` is about to be released."""

    def apart(self, view: Callable[[], str | None]) -> str | None:
        """Call `view` so that its effects do not reach the program, where that can be done. None if it failed."""
