"""Opens a package's library, and binds descriptor entries to its functions."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

from aug_lsp.base.wording import listing
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.calls import Binder, NativeFunction
from aug_lsp.ffi.dependencies import Dependencies
from aug_lsp.ffi.errors import BrokenLibrary
from aug_lsp.ffi.load_errors import refuse_unloadable
from aug_lsp.ffi.loading import LoadedCode
from aug_lsp.ffi.plain import bind_plain
from aug_lsp.ffi.watching import Watch, Watcher


def open_library(paths: Sequence[Path], *, owns_process: bool = False) -> "Library":
    """Load the files of one package, which runs their code. Raises `Unavailable`.

    Unless the caller `owns_process`, a dependency that Python has already loaded stays Python's copy.
    """
    for path in paths:
        refuse_unloadable(path)
    dependencies = Dependencies(paths)
    try:
        with dependencies.without_pythons_libraries() if owns_process else nullcontext():
            code = LoadedCode(paths)
    except BrokenLibrary as failure:
        # Name any dependency that was substituted: the library may have failed only because of that.
        raise BrokenLibrary("; ".join([str(failure), *dependencies.differences()])) from None
    code.differences = tuple(dependencies.differences())
    return Library(code)


class Library:
    is_bundled = False

    def __init__(self, code: LoadedCode, watchers: Sequence[Watcher] = ()) -> None:
        self.code = code
        self._watchers = tuple(watchers)
        self._watch = Watch(self._watchers) if watchers else None

    @property
    def origins(self) -> tuple[Path, ...]:
        """What to show for `paths`, which may have been unpacked or linked into the cache."""
        return self.code.origins

    @property
    def name(self) -> str:
        return "the bundled library" if self.is_bundled else listing(path.name for path in self.origins)

    def watched_by(self, *watchers: Watcher) -> Self:
        """A view of this library whose bound functions also report to `watchers`."""
        return type(self)(self.code, (*self._watchers, *watchers))

    def bind(self, entry: FunctionEntry, entries: Entries) -> NativeFunction:
        """A function that takes the entry's arguments by position. Raises `Unavailable`."""
        return Binder(self.code, entries, self._watch).bind(entry)

    def bind_plain(self, name: str, params: Sequence[Kind], result: Kind) -> NativeFunction:
        """Binds an extern without an entry, from this library or else the system's. Raises `Unavailable`."""
        return bind_plain(name, params, result, None if self.is_bundled else self.code)
