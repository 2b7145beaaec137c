"""What a package depends on: the copy that the lock names, or else the folder that the dependency stands for."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from aug_lsp.base.digests import sha256_of
from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.contract.json.parser import parse
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.in_place import InPlace, in_place
from aug_lsp.project.layout import INSTALLED, LOCK
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, enclosing_package, module, source_tree
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.syntax import nodes

_LOCK_PATH = r"[^/\\:\0]+(/[^/\\:\0]+)*"


class NotInstalled(Struct, frozen=True):
    reason: str


class Reference(Struct, frozen=True):
    """How a package names one of its dependencies."""

    name: str
    """What its imports say: the alias, or a URL."""
    alias: str
    specifier: str


class _Lock(Struct, frozen=True):
    specifications: Mapping[str, str]
    roots: Mapping[str, str]
    dependencies: Mapping[str, Mapping[str, str]]
    """Each installed package's own dependencies, by that package's path."""


def url_alias(url: str) -> str:
    return "url_" + sha256_of(url.encode("utf-8", "replace"))[:20]


@query
def declared_dependencies(snapshot: Snapshot, root: Path) -> Mapping[str, str]:
    """Each alias with its specifier."""
    found = manifest(snapshot, root)
    configured = {alias: entry.text for alias, entry in configuration(snapshot, root).packages().items()}
    return {**configured, **(found.dependencies if found else {})}


def reference(snapshot: Snapshot, package: Package, name: str, quoted: bool) -> Reference | None:
    """The dependency that the first segment of an import names, if it names one."""
    specifier = name if quoted else declared_dependencies(snapshot, package.root).get(name)
    return None if specifier is None else Reference(name, url_alias(name) if quoted else name, specifier)


@query
def dependency(snapshot: Snapshot, package: Package, name: str, quoted: bool) -> Package | NotInstalled | None:
    """What the first segment of an import stands for; None when it is not a dependency at all."""
    named = reference(snapshot, package, name, quoted)
    if named is None:
        return None
    copy = installed_copy(snapshot, package, named)
    folder = None if isinstance(copy, Package) else in_place(snapshot, package, named.alias, named.specifier)
    if folder is None or folder.package.root in settings(snapshot, package.root).unknown_folders:
        return copy
    return folder.package


def installed_copy(snapshot: Snapshot, package: Package, named: Reference) -> Package | NotInstalled:
    alias, specifier = named.alias, named.specifier
    consumer = package.installed_in or package.root
    lock = _lock(snapshot, consumer)
    if isinstance(lock, NotInstalled):
        return lock
    if package.installed_in:
        path = lock.dependencies.get(package.root.relative_to(consumer / INSTALLED).as_posix(), {}).get(alias)
    else:
        path = lock.roots.get(alias)
        if path is not None and lock.specifications.get(alias, specifier) != specifier:
            return NotInstalled(f"{LOCK} holds another version of it")
    if path is None:
        return NotInstalled(f"{LOCK} does not list it")
    return _installed_at(snapshot, consumer, path) or NotInstalled(f"it is missing from {INSTALLED}")


@query
def installed_packages(snapshot: Snapshot, package: Package) -> tuple[Package, ...]:
    """Every package in the lock that is there, direct or not."""
    lock = _lock(snapshot, package.root)
    if package.kind == "loose" or isinstance(lock, NotInstalled):
        return ()
    found = (_installed_at(snapshot, package.root, path) for path in lock.dependencies)
    return tuple(installed for installed in found if installed is not None)


@query
def folders_in_place(snapshot: Snapshot, package: Package) -> Mapping[Reference, InPlace]:
    """The package's direct dependencies that are not installed, and for which a folder stands in."""
    names = [(alias, False) for alias in declared_dependencies(snapshot, package.root)]
    # Only a program or a setting can give a URL a folder, so a library's files need not be read.
    if package.kind == "application" or settings(snapshot, package.root).dependencies:
        names += [(url, True) for path in source_tree(snapshot, package).modules for url in _urls(snapshot, path)]
    references = (reference(snapshot, package, name, quoted) for name, quoted in dict.fromkeys(names))
    return {
        named: folder
        for named in references
        if named and not isinstance(installed_copy(snapshot, package, named), Package)
        if (folder := in_place(snapshot, package, named.alias, named.specifier))
    }


@query
def all_dependencies(snapshot: Snapshot, package: Package) -> tuple[Package, ...]:
    """Every package that a project uses, direct or not: installed ones, and folders used in place."""
    projects = [package]
    for project in projects:
        folders = dict.fromkeys(folder.package for folder in folders_in_place(snapshot, project).values())
        projects += [folder for folder in folders if folder not in projects]
    return (*(copy for project in projects for copy in installed_packages(snapshot, project)), *projects[1:])


@query
def doubtful_folders(snapshot: Snapshot, package: Package) -> Mapping[Path, str]:
    """The roots of the folders in place that checking must not rely on, each with the reason."""
    folders = folders_in_place(snapshot, package).values()
    doubts = {folder.package.root: folder.doubt for folder in folders if folder.doubt}
    # The compiler installs one copy of a package, while the types of two copies would not fit each other here.
    homes: dict[str, Path] = {}
    for each in all_dependencies(snapshot, package) if folders else ():
        found, home = manifest(snapshot, each.root), each.installed_in or each.root
        if found and found.name and homes.setdefault(found.name, home) != home:
            reason = f"the project would have two copies of `{found.name}`"
            return {folder.package.root: reason for folder in folders} | doubts
    return doubts


def dependents(snapshot: Snapshot, package: Package, others: Iterable[Package] = ()) -> list[Package]:
    """The projects that use a package in place, among those inside its own folder and `others`."""
    projects = dict.fromkeys((*others, *packages_under(snapshot, package.root))) if package.kind == "library" else ()
    return [project for project in projects if package in all_dependencies(snapshot, project)]


@query
def _urls(snapshot: Snapshot, path: Path) -> tuple[str, ...]:
    items = module(snapshot, path).items
    return tuple(item.path[0].text for item in items if isinstance(item, nodes.Import) and item.quoted)


def _installed_at(snapshot: Snapshot, consumer: Path, path: str) -> Package | None:
    if not re.fullmatch(_LOCK_PATH, path) or {".", ".."} & set(path.split("/")):
        return None
    root = consumer / INSTALLED / path
    found = enclosing_package(snapshot, root)
    return found if found is not None and found.root == root else None


@query
def _lock(snapshot: Snapshot, root: Path) -> _Lock | NotInstalled:
    source = read(snapshot, root / LOCK)
    if not isinstance(source, Source):
        return NotInstalled(f"there is no {LOCK}" if source.missing else f"{LOCK} cannot be read: {source.reason}")
    parsed = parse(source)
    if parsed.problem and not parsed.problem.tolerated:
        return NotInstalled(f"{LOCK} is damaged: {parsed.problem.message}")
    lock = parsed.value
    try:
        if lock["format"] == 1:
            dependencies = {str(entry["path"]): _texts(entry["dependencies"]) for entry in lock["packages"]}
            return _Lock(_texts(lock["specifications"]), _texts(lock["roots"]), dependencies)
    except (KeyError, TypeError, AttributeError):
        return NotInstalled(f"{LOCK} is damaged")
    return NotInstalled(f"{LOCK} has a format that aug-lsp does not know")


def _texts(table: Any) -> dict[str, str]:
    return {key: value for key, value in table.items() if isinstance(value, str)}
