"""Everything outside the program that the interpreter touches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal

from aug_lsp.ffi.library import Library
from aug_lsp.ffi.watching import Watcher
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary
from aug_lsp.interpreter.runtime.positions import Places
from aug_lsp.project.packages import Package


class Surroundings(ABC):
    places: Places
    arguments: Sequence[str] = ()
    watchers: Sequence[Watcher] = ()
    """They see the program's native calls, but not those that only show a value."""

    @abstractmethod
    def write(self, data: bytes) -> None:
        """To standard output, unbuffered."""

    @abstractmethod
    def library(self, package: Package) -> Library:
        """The code behind a package's externs. Raises `Unavailable`."""

    @abstractmethod
    def require(self, power: Literal["files", "plain C"]) -> None:
        """Raises `Unsupported` unless the program may use it."""

    def note_use(self, library: Library) -> UsedLibrary:
        """The program is about to call it for the first time."""
        return UsedLibrary(library.name, library.is_bundled)

    def explain_absence(self, package: Package, reason: str) -> str:
        """What to tell the user when the bundled library does not serve a call, for this reason."""
        return reason

    def note_drop(self, type_id: str) -> None:  # noqa: B027
        """A class instance or a `Shared` is about to be released."""

    def apart(self, view: Callable[[], str | None]) -> str | None:
        """Call `view` so that its effects do not reach the program, where that can be done. None if it failed."""
        return view()
