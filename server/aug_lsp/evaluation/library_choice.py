"""Chooses the files to load for a package, without loading them."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.ffi.load_errors import how_to_build
from aug_lsp.project.dependencies import installed_packages
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.libraries import binary, libraries, loadable
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package, enclosing_package
from aug_lsp.project.settings import is_built_here, settings, settings_file
from aug_lsp.project.snapshot import Snapshot, exists


class Choice(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    obstacle: str | None = None
    """Why a library that is there cannot be loaded."""
    is_named: bool = False
    """True if the user named the library. The bundled one then never stands in for it."""
    is_unreadable: bool = False
    passed_over: tuple[tuple[Path, str], ...] = ()
    """Named libraries that are left out, each with words that complete "which"."""
    needs_build: bool = False
    """The settings say how to build it, and that has not been done. Only an editor meets this."""

    def advice(self, naming: str) -> str:
        """The obstacle and how to fix it. `naming` completes "name it", as in "with --library"."""
        if self.needs_build:
            return f"{self.obstacle}; `aug-lsp test` builds it"
        return f"{self.obstacle}; {how_to_build()}, and name it {naming}"


@query
def own_library(snapshot: Snapshot, package: Package) -> Choice:
    if choice := _without_building(snapshot, package):
        return choice
    if not is_native(snapshot, package.root):
        # Plain externs are looked for in these.
        return Choice(settings(snapshot, package.installed_in or package.root).libraries, is_named=True)
    found, candidates = loadable(snapshot, package), [library.path for library in libraries(snapshot, package)]
    for path in candidates if found.named else ():
        if problem := binary(snapshot, path).problem:
            return Choice((), f"the library {path.name} {problem}", is_named=True, is_unreadable=True)
    if found.reason is not None:
        for library in libraries(snapshot, package):
            if (read := binary(snapshot, library.path)).damaged and any(build.is_for_host for build in library.builds):
                return Choice((), f"the library {library.path} {read.problem}", is_unreadable=True)
        return Choice((), f"the library {found.reason}", found.named)
    files, unclaimed = tuple(library.path for library in found.libraries), _unclaimed(snapshot, package)
    if not found.named:
        return Choice(files, passed_over=tuple((path, "has no symbol of an installed package") for path in unclaimed))
    # The same setting serves `--check`, so it may also name builds for other machines.
    others = tuple((path, "this machine cannot load") for path in candidates if path not in files)
    # A named library that belongs to no package may be a dependency of this one.
    return Choice((*files, *unclaimed), is_named=True, passed_over=others)


@query
def settings_fault(snapshot: Snapshot, root: Path) -> str | None:
    """A fault in the settings that leaves the library in doubt. Running anyway could test the wrong one."""
    for _, fault in settings_file(snapshot, root).faults:
        return f"in {root / SETTINGS}: {fault}"
    for path in settings(snapshot, root).libraries:
        if not exists(snapshot, path):
            return f"{SETTINGS} names the library {path}, which does not exist"
    return None


def _without_building(snapshot: Snapshot, package: Package) -> Choice | None:
    """For a project that builds its library, where nothing has just built it: a command's last build, or none."""
    root, chosen = package.root, settings(snapshot, package.root)
    if not is_built_here(snapshot, root) or root in chosen.built_libraries:
        return None
    if chosen.sources:
        from aug_lsp.build.cache import last_built

        if exists(snapshot, path := last_built(root)):
            return Choice((path,), is_named=True)
    candidates = [*chosen.libraries, *(library.path for library in libraries(snapshot, package))]
    if candidates and all(exists(snapshot, path) for path in candidates):
        return None
    return Choice((), "the library needs to be built", needs_build=True)


def _unclaimed(snapshot: Snapshot, package: Package) -> list[Path]:
    """The libraries that an application names, and that belong to none of its packages."""
    project = enclosing_package(snapshot, package.installed_in) if package.installed_in else None
    if project is None:
        return []
    everyone = (project, *installed_packages(snapshot, project))
    claimed = {library.path for each in everyone for library in libraries(snapshot, each)}
    return [path for path in settings(snapshot, project.root).libraries if path not in claimed]
