"""A package paired with a loaded library."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from aug_lsp.api.functions import Function
from aug_lsp.api.refusals import refusals
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.ffi.bundled import bundled_library, serves
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.library import Library, open_library
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.libraries import libraries, loadable
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package as Project
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath] | None


def load(package: StrPath, *, library: Paths = None, header: Paths = None) -> "Package":
    """Read the package in a folder, and load its library into this process. Raises `Unavailable`.

    `library` and `header` replace the search for those files, as `--library` and `--header` do.
    """
    root = Path(package).resolve()
    named = {"libraries": _paths(library), "headers": _paths(header)}
    for path in (root, *named["libraries"], *named["headers"]):
        if not path.exists():
            raise Unavailable(f"`{path}` does not exist")
    snapshot = Snapshot({setting: paths for setting, paths in named.items() if paths})
    found = enclosing_package(snapshot, root)
    if found is None or not is_native(snapshot, root):
        raise Unavailable(f"`{root}` is not a native package: it needs an {MANIFEST} that names a {DESCRIPTOR}")
    described = entries(snapshot, root)
    if not described.complete and not described.functions:
        raise Unavailable(f"`{root / DESCRIPTOR}` cannot be read; `aug-lsp --check` says why")
    return Package(_library_of(snapshot, found), described, refusals(snapshot, found))


def _library_of(snapshot: Snapshot, package: Project) -> Library:
    choice = loadable(snapshot, package)
    if choice.libraries:
        return open_library([library.path for library in choice.libraries])
    described = entries(snapshot, package.root)
    if choice.reason is None or (not choice.named and all(serves(entry, described) for entry in described.functions)):
        return bundled_library()
    # This raises, with the reason and with how to build a library that loads.
    return open_library([libraries(snapshot, package)[0].path])


class Package:
    """A package's externs, by attribute or by index. Get it from `load`."""

    def __init__(self, library: Library, described: Entries, refused: dict[str, str]) -> None:
        # An extern's name may begin with an underscore too.
        self.__library = library
        self.__entries = described
        self.__refused = refused
        self.__bound: dict[str, Function] = {}

    @property
    def libraries(self) -> tuple[Path, ...]:
        return self.__library.paths

    @property
    def bundled(self) -> bool:
        """Whether the bundled library stands in for the package's own."""
        return self.__library.is_bundled

    def __getitem__(self, name: str) -> Function:
        """The extern `name`, `_name` or `module.name`. Raises `KeyError`, or `Unavailable` if it cannot be called."""
        if name not in self.__bound:
            entry = _entry_named(name, self.__entries)
            if entry.identity in self.__refused:
                raise Unavailable(f"`{entry.name}` cannot be called: {self.__refused[entry.identity]}")
            self.__bound[name] = Function(self.__library, entry, self.__entries)
        return self.__bound[name]

    def __getattr__(self, name: str) -> Function:
        if name.startswith(("__", "_Package__")):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as missing:
            raise AttributeError(*missing.args) from None

    def __iter__(self) -> Iterator[str]:
        return (entry.identity for entry in self.__entries.functions)

    def __repr__(self) -> str:
        return f"<August package on {self.__library.name}>"


def _entry_named(name: str, described: Entries) -> FunctionEntry:
    for spelling in (name, f"_{name}"):
        matches = [entry for entry in described.functions if spelling in (entry.name, entry.identity)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise KeyError(f"`{name}` could be {code_listing((entry.identity for entry in matches), 'or')}")
    suggestion = closest(name, (entry.name.removeprefix("_") for entry in described.functions))
    raise KeyError(f"the descriptor has no function `{name}`{did_you_mean(suggestion)}")


def _paths(given: Paths) -> tuple[Path, ...]:
    several = [given] if isinstance(given, str | os.PathLike) else given or []
    return tuple(Path(path).resolve() for path in several)
