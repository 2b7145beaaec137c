"""Chooses the files to load for a package, without loading them."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.contract.binary.model import Linkage, Symbol
from aug_lsp.contract.packed_paths import file_on_disk
from aug_lsp.ffi.load_errors import how_to_build
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.deployment import deployments
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.libraries import binary, descriptor_symbols, host_image, libraries, loadable, named_by_user
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.main_yaml_keys import LIBRARY_NAME
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package, enclosing_package, source_tree
from aug_lsp.project.settings import is_built_here, settings, settings_file
from aug_lsp.project.snapshot import Snapshot, exists, is_file
from aug_lsp.semantics.names.symbols import declarations
from aug_lsp.syntax import nodes


class Choice(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    """What August would link: shared libraries and static archives, perhaps inside a `.tar.gz`."""
    obstacle: str | None = None
    """Why a library that is there cannot be loaded."""
    is_named: bool = False
    """True if the user named the library. The bundled one then never stands in for it."""
    is_unreadable: bool = False
    passed_over: tuple[tuple[Path, str], ...] = ()
    """Named libraries that are left out, each with words that complete "which"."""
    needs_build: bool = False
    """The settings say how to build it, and that has not been done. Only an editor meets this."""
    gathered: tuple[Path, ...] = ()
    """The artifact's files, if they must first be copied to one folder, as August does."""
    moved_code: tuple[Path, ...] = ()
    """The runtime libraries that only this copying puts beside `files`."""
    system: tuple[str, ...] = ()
    """Libraries for the linker to find, as with `-l`."""
    functions: tuple[str, ...] = ()
    """What August code may call in a static archive."""

    @property
    def origins(self) -> tuple[Path, ...]:
        """The libraries as the user knows them."""
        return (*self.files, *(Path(f"lib{name}") for name in self.system))

    @property
    def needing_consent(self) -> tuple[Path, ...]:
        """The real paths of the files whose code would be loaded. An archive stands for all that is in it."""
        paths = (*self.files, *self.moved_code)
        return tuple(dict.fromkeys(Path(os.path.realpath(file_on_disk(path))) for path in paths))

    def advice(self, naming: str) -> str:
        """The obstacle and how to fix it. `naming` completes "name it", as in "with --library"."""
        if self.needs_build:
            return f"{self.obstacle}; `aug-lsp test` builds it"
        return f"{self.obstacle}; {how_to_build()}, and name it {naming}"


@query
def own_library(snapshot: Snapshot, package: Package, user: Path | None = None) -> Choice:
    """`user` is the root of the project that runs, which may name a library for a dependency in place."""
    choice = _link_libraries(snapshot, package, user)
    if not choice.files:
        return choice
    return _with_runtime_files(snapshot, package, _with_archives(snapshot, package, choice), user)


def own_library_among(snapshot: Snapshot, package: Package, files: Sequence[Path]) -> Choice:
    """What would be loaded for another of the package's builds."""
    return _with_runtime_files(snapshot, package, Choice(tuple(files)))


@query
def program_libraries(snapshot: Snapshot, project: Package) -> Choice:
    """The `libraries` of main.yaml, which provide plain externs: those in `library_paths`, and the system's."""
    configured = configuration(snapshot, project.root)
    # The compiler refuses any other name, which here could pass for a path or an option.
    names = [item.text for item in configured.items("libraries") if LIBRARY_NAME.accepts(item.text)]
    if not names:
        return Choice()
    folders = [Path(os.path.normpath(project.root / item.text)) for item in configured.items("library_paths")]
    suffixes = (".dylib" if sys.platform == "darwin" else ".so", ".a")
    found = {}
    for name in names:
        places = (folder / f"lib{name}{suffix}" for folder in folders for suffix in suffixes)
        found[name] = next((path for path in places if is_file(snapshot, path)), None)
    # A folder of the system may have a linker script in a library's place, and only the linker reads those.
    system = tuple(name for name, path in found.items() if path is None or _is_linker_script(snapshot, path))
    files = tuple(path for name, path in found.items() if path and name not in system)
    functions = _extern_names(snapshot, (project, *all_dependencies(snapshot, project)))
    return Choice(files, is_named=True, system=system, functions=functions)


def _is_linker_script(snapshot: Snapshot, path: Path) -> bool:
    return binary(snapshot, path).problem == "is a linker script"


def _link_libraries(snapshot: Snapshot, package: Package, user: Path | None) -> Choice:
    is_named_by_user = bool(named_by_user(snapshot, package, user))
    if not is_named_by_user and (choice := _without_building(snapshot, package)):
        return choice
    if not is_native(snapshot, package.root):
        # Plain externs are looked for in these.
        return Choice(settings(snapshot, package.installed_in or package.root).libraries, is_named=True)
    found = loadable(snapshot, package, user)
    candidates = [library.path for library in libraries(snapshot, package, user)]
    for path in candidates if found.named else ():
        if problem := binary(snapshot, path).problem:
            return Choice((), f"the library {path.name} {problem}", is_named=True, is_unreadable=True)
    if found.reason is not None:
        for library in libraries(snapshot, package, user):
            if (read := binary(snapshot, library.path)).damaged and any(build.is_for_host for build in library.builds):
                return Choice((), f"the library {library.path} {read.problem}", is_unreadable=True)
        return Choice((), f"the library {found.reason}", found.named)
    files = tuple(library.path for library in found.libraries)
    unclaimed = _unclaimed(snapshot, user if is_named_by_user else package.installed_in)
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


def _with_archives(snapshot: Snapshot, package: Package, choice: Choice) -> Choice:
    """Adds what to take from static archives, or leaves them out if a shared build of the same code is there."""
    images = {path: image for path in choice.files if (image := host_image(snapshot, path))}
    archives = [path for path, image in images.items() if image.linkage is Linkage.STATIC]
    if not archives:
        return choice
    shared = [image for path, image in images.items() if path not in archives]
    wanted = {*descriptor_symbols(snapshot, package.root), *_extern_names(snapshot, [package])}
    functions = sorted(name for name in wanted if not any(image.offers(name) for image in shared))
    imports = [
        name for image in shared if image.loading for name, source in image.loading.imports.items() if not source
    ]
    kinds = (images[path].symbols.get(name, Symbol.HIDDEN) for path in archives for name in (*functions, *imports))
    if not shared or any(kind is not Symbol.HIDDEN for kind in kinds):
        return structs.replace(choice, functions=tuple(functions))
    unused = tuple((path, "adds nothing to the shared library") for path in archives)
    files = tuple(path for path in choice.files if path not in archives)
    return structs.replace(choice, files=files, passed_over=choice.passed_over + unused)


def _with_runtime_files(snapshot: Snapshot, package: Package, choice: Choice, user: Path | None = None) -> Choice:
    """Adds the files to gather, for an artifact that is packed or spread over several folders."""
    gathered = [path for path in choice.files if file_on_disk(path) != path]
    moved_code: list[Path] = []
    for deployment in deployments(snapshot, package, user):
        linked = [path for path in choice.files if path in deployment.linked]
        inside = [path for path in linked if deployment.folder and path.is_relative_to(deployment.folder)]
        if not inside or not deployment.build.is_for_host:
            continue
        if gathered or len({path.parent for path in (*inside, *deployment.runtime)}) > 1:
            from aug_lsp.contract.binary.reader import may_be_code

            usable = [path for path in deployment.runtime if host_image(snapshot, path) or not may_be_code(path)]
            gathered += (*inside, *usable)
            moved_code += (path for path in usable if path.parent != inside[0].parent and host_image(snapshot, path))
    return structs.replace(choice, gathered=tuple(dict.fromkeys(gathered)), moved_code=tuple(moved_code))


def _extern_names(snapshot: Snapshot, packages: Sequence[Package]) -> tuple[str, ...]:
    """The names of all externs. For one that has no entry, that is its C symbol."""
    modules = (path for package in packages for path in source_tree(snapshot, package).modules)
    declared = (item for path in modules for item in declarations(snapshot, path).items())
    return tuple(sorted({name for name, node in declared if isinstance(node, nodes.Extern)}))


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


def _unclaimed(snapshot: Snapshot, root: Path | None) -> list[Path]:
    """The libraries that an application names, and that belong to none of its packages."""
    project = enclosing_package(snapshot, root) if root else None
    if project is None:
        return []
    everyone = (project, *all_dependencies(snapshot, project))
    claimed = {file_on_disk(library.path) for each in everyone for library in libraries(snapshot, each, root)}
    return [path for path in settings(snapshot, project.root).libraries if path not in claimed]
