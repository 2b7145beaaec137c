"""The files and projects that a command is given."""

import os
from collections.abc import Sequence
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import shown_path
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot, Unreadable, read


def select_packages(snapshot: Snapshot, names: Sequence[str], exclude: Sequence[str]) -> list[Package]:
    """Each project once: those under the named folders, and those that hold the named files."""
    paths = [existing_path(name) for name in names]
    globs = tuple(glob.removeprefix("./") for glob in exclude)
    # A glob is relative to the working directory, or to a named folder outside it.
    here = Path.cwd().resolve()
    tops = dict.fromkeys([here, *(path for path in paths if path.is_dir() and not path.is_relative_to(here))])
    excluded = tuple(Patterns(top, globs) for top in tops) if globs else ()
    files = tuple(path for path in paths if not path.is_dir())
    snapshot.set_overrides({**snapshot.overrides, "named_files": files, "excluded_outright": excluded})
    found: list[Package] = []
    for path in paths:
        found += packages_under(snapshot, path) if path.is_dir() else [package_of(snapshot, path)]
    return list(dict.fromkeys(_consumer_of(snapshot, package) for package in found))


def existing_path(name: str) -> Path:
    """A path from the command line, resolved."""
    try:
        os.stat(name)
    except OSError as error:
        raise CannotRun(f"{name}: {error.strerror}") from None
    return Path(os.path.realpath(name))


def existing_file(name: str) -> Path:
    path = existing_path(name)
    if path.is_dir():
        raise CannotRun(f"{name} is a folder, and a file is needed")
    return path


def readable(snapshot: Snapshot, path: Path) -> Source:
    source = read(snapshot, path)
    if isinstance(source, Unreadable):
        raise CannotRun(f"{shown_path(path)} cannot be read: {source.reason}")
    return source


def _consumer_of(snapshot: Snapshot, package: Package) -> Package:
    """The project that installed a package, since it is checked as part of that. Else the package itself."""
    return (package.installed_in and enclosing_package(snapshot, package.installed_in)) or package
