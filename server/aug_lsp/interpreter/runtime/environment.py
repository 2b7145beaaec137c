"""What the interpreter needs from the process that hosts it: output, libraries and permissions."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from aug_lsp.base.diagnostics import Rejection
from aug_lsp.ffi.library import Library
from aug_lsp.ffi.watching import Watcher
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary
from aug_lsp.interpreter.runtime.positions import Places
from aug_lsp.project.packages import Package


class Environment(Protocol):
    places: Places
    arguments: Sequence[str] = ()
    watchers: Sequence[Watcher] = ()
    """Observers of the program's native calls. They do not see calls made only to show a value."""

    def compile_errors(self, origin: Origin) -> Sequence[Rejection]:
        """The checker's errors in a file or a snippet, in order."""

    def write(self, data: bytes) -> None:
        """Writes to standard output, unbuffered."""

    def library(self, package: Package) -> Library:
        """Loads the library that implements a package's externs. Raises `Unavailable`."""

    def plain_library(self, package: Package, name: str) -> Library:
        """Loads the library in which to look for an extern that has no entry. Raises `Unavailable`."""

    def require(self, power: Literal["files", "plain C"]) -> None:
        """Raises `Unsupported` unless the user has allowed the program to do this."""

    def note_use(self, library: Library) -> UsedLibrary:
        """Called before a package's first call into the library. Returns how to name the library in results."""

    def explain_absence(self, package: Package, reason: str) -> str:
        """The message for a call that the bundled library refused for `reason`, with advice for this package."""

    def explain_misfit(self, reason: str) -> str:
        """The message for a library of the package's own that cannot serve a call, with advice if there is any."""

    def note_drop(self, type_id: str) -> None:
        """Called before a class instance or a `Shared` is released."""

    def apart(self, view: Callable[[], str | None]) -> str | None:
        """Calls `view` so that its side effects cannot reach the program. None if it crashed or timed out."""
