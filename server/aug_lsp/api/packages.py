"""Loads a package's library, and looks up its externs by name."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from aug_lsp.api.describing import documentation_of
from aug_lsp.api.functions import Function
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.evaluation.building import Builder, describe_errors
from aug_lsp.evaluation.library_choice import own_library, settings_fault
from aug_lsp.evaluation.preparing import open_choice
from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.ffi.bundled import bundled_library, serves
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.library import Library
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package as Project
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.bindings import bindings

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath] | None


def load(package: StrPath, *, library: Paths = None, header: Paths = None) -> "Package":
    """Read the package in a folder, and load its library into this process. Raises `Unavailable`.

    `library` and `header` replace the search for those files, as `--library` and `--header` do. Without `library`,
    the settings `sources` and `build` first bring the package's library up to date.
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
    _build(snapshot, root)
    if fault := settings_fault(snapshot, root):
        raise Unavailable(fault)
    described = entries(snapshot, root)
    if not described.complete and not described.functions:
        raise Unavailable(f"`{root / DESCRIPTOR}` cannot be read; `aug-lsp --check` says why")
    refusals = {entry.identity: _refusal(snapshot, found, entry) for entry in described.functions}
    callable_entries = [entry for entry in described.functions if refusals[entry.identity] is None]
    documentation = {entry.identity: documentation_of(snapshot, found, entry) for entry in callable_entries}
    return Package(_library_of(snapshot, found), described, refusals, documentation)


def _build(snapshot: Snapshot, root: Path) -> None:
    try:
        errors = Builder(snapshot).build_project(root)
    except CannotEvaluate as reason:
        raise Unavailable(str(reason)) from None
    if errors:
        raise Unavailable(describe_errors(snapshot, errors))


def _library_of(snapshot: Snapshot, package: Project) -> Library:
    choice = own_library(snapshot, package)
    for path, reason in choice.passed_over:
        warnings.warn(f"did not use {path}, which {reason}", stacklevel=3)
    if choice.files:
        library = open_choice(snapshot, choice)
        for difference in library.code.differences:
            warnings.warn(difference, stacklevel=3)
        return library
    if choice.obstacle is not None:
        described, advice = entries(snapshot, package.root), choice.advice("as `library=`")
        if choice.is_named or not all(serves(entry, described) for entry in described.functions):
            raise Unavailable(advice)
        warnings.warn(f"the bundled library stands in, because {advice}", stacklevel=3)
    return bundled_library()


def _refusal(snapshot: Snapshot, package: Project, entry: FunctionEntry) -> str | None:
    if not entry.is_sound:
        return f"its entry in {DESCRIPTOR} has an error"
    path = package.module_path(entry.module)
    if entry.name not in bindings(snapshot, path):
        return f"{path.name} has no readable `extern C` for it"
    return refusal(snapshot, path, entry.name)


class Package:
    """A package's externs, by attribute or by index. Get it from `load`."""

    def __init__(
        self, library: Library, described: Entries, refusals: dict[str, str | None], documentation: dict[str, str]
    ) -> None:
        # These are name-mangled, so that they cannot hide an extern whose name begins with an underscore.
        self.__library = library
        self.__entries = described
        self.__refusals = refusals
        self.__documentation = documentation
        self.__bound: dict[str, Function] = {}

    @property
    def libraries(self) -> tuple[Path, ...]:
        """The paths of the loaded files."""
        return self.__library.origins

    @property
    def bundled(self) -> bool:
        """Whether the bundled library stands in for the package's own."""
        return self.__library.is_bundled

    def __getitem__(self, name: str) -> Function:
        """The extern `name`, `_name` or `module.name`. Raises `KeyError`, or `Unavailable` if it cannot be called."""
        if name not in self.__bound:
            entry = _entry_named(name, self.__entries)
            if reason := self.__refusals[entry.identity]:
                raise Unavailable(f"`{entry.name}` cannot be called: {reason}; `aug-lsp --check` has the details")
            self.__bound[name] = Function(self.__library, entry, self.__entries, self.__documentation[entry.identity])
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

    def __contains__(self, name: str) -> bool:
        return bool(_entries_named(name, self.__entries))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *{entry.name.removeprefix("_") for entry in self.__entries.functions}]

    def __repr__(self) -> str:
        return f"<August package on {self.__library.name}>"


def _entry_named(name: str, described: Entries) -> FunctionEntry:
    matches = _entries_named(name, described)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise KeyError(f"`{name}` could be {code_listing((entry.identity for entry in matches), 'or')}")
    suggestion = closest(name, (entry.name.removeprefix("_") for entry in described.functions))
    raise KeyError(f"the descriptor has no function `{name}`{did_you_mean(suggestion)}")


def _entries_named(name: str, described: Entries) -> list[FunctionEntry]:
    exact = [entry for entry in described.functions if name in (entry.name, entry.identity)]
    return exact or [entry for entry in described.functions if entry.name == f"_{name}"]


def _paths(given: Paths) -> tuple[Path, ...]:
    several = [given] if isinstance(given, str | os.PathLike) else given or []
    return tuple(Path(path).resolve() for path in several)
