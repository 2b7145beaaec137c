"""Which project a file belongs to, and which files a project holds."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.project.layout import EXPORT, INSTALLED, MAIN, MANIFEST, STANDARD_LIBRARY, is_skipped
from aug_lsp.project.native import manifest
from aug_lsp.project.snapshot import (
    FileKind,
    Snapshot,
    Unreadable,
    buffer,
    exists,
    file_kind,
    is_file,
    list_folder,
    names_in,
    read,
)
from aug_lsp.syntax.nodes import Module
from aug_lsp.syntax.parser import parse


class Package(Struct, frozen=True, cache_hash=True):
    kind: Literal["library", "application", "standard", "loose"]
    root: Path
    source_root: Path
    only: Path | None = None
    """The one file of a loose package, which stands for a file outside any project."""

    @property
    def installed_in(self) -> Path | None:
        """The root of the project that installed this package."""
        above = self.root.parents if INSTALLED in self.root.parts else ()
        return next((folder.parent for folder in above if folder.name == INSTALLED), None)

    @property
    def is_editable(self) -> bool:
        return self.kind != "standard" and INSTALLED not in self.root.parts

    def module_path(self, module_name: str) -> Path:
        """The file that a descriptor's `module` names."""
        return self.source_root / f"{module_name}.aug"

    def module_name(self, path: Path) -> str:
        return path.relative_to(self.source_root).with_suffix("").as_posix()


class SourceTree(Struct, frozen=True):
    modules: tuple[Path, ...]
    links: tuple[Path, ...] = ()
    """Symbolic links named `*.aug`, which the compiler refuses."""
    unreadable: tuple[Unreadable, ...] = ()
    """Folders that could not be listed."""


@query
def package_of(snapshot: Snapshot, path: Path) -> Package:
    """The nearest project that holds a file of any kind."""
    if path.is_relative_to(STANDARD_LIBRARY):
        return Package("standard", STANDARD_LIBRARY, STANDARD_LIBRARY)
    found = enclosing_package(snapshot, path.parent)
    if found is not None and (path.suffix != ".aug" or is_scanned(path, found.source_root)):
        return found
    return Package("loose", path.parent, path.parent, path)


@query
def enclosing_package(snapshot: Snapshot, folder: Path) -> Package | None:
    """The project whose root is `folder`, else the nearest one above it."""
    outer = None if folder.parent == folder else enclosing_package(snapshot, folder.parent)
    if exists(snapshot, folder / MANIFEST):
        return Package("library", folder, _declared_source_root(snapshot, folder))
    if outer is not None and folder == outer.source_root:
        return outer
    if exists(snapshot, folder / MAIN):
        return Package("application", folder, folder)
    # Inside a project's sources, export.aug marks a folder of that project and not a new one.
    if outer is not None and is_scanned(folder, outer.source_root):
        return outer
    for source_root in (folder, folder / "src"):
        if is_file(snapshot, source_root / EXPORT) and not _is_marked(snapshot, source_root):
            return Package("library", folder, source_root)
    return outer


@query
def source_tree(snapshot: Snapshot, package: Package) -> SourceTree:
    """The `.aug` files of a package, without those of projects nested in it."""
    if package.only is not None:
        return SourceTree((package.only,) if package.only.suffix == ".aug" else ())
    modules: list[Path] = []
    links: list[Path] = []
    unreadable = []
    folders = [package.source_root]
    while folders:
        folder = folders.pop()
        listing = list_folder(snapshot, folder)
        if isinstance(listing, Unreadable):
            unreadable += [] if listing.missing else [listing]
            continue
        if folder != package.source_root and (MANIFEST in listing or MAIN in listing):
            continue
        for name, kind in listing.items():
            if is_skipped(name):
                continue
            if kind is FileKind.FOLDER:
                folders.append(folder / name)
            elif name.endswith(".aug"):
                (links if kind is FileKind.LINK else modules).append(folder / name)
    return SourceTree(tuple(sorted(modules)), tuple(sorted(links)), tuple(unreadable))


@query
def module(snapshot: Snapshot, path: Path) -> Module:
    """A file's syntax tree, which differs after every edit. An unreadable file gives an empty one."""
    source = read(snapshot, path)
    if isinstance(source, Unreadable):
        return Module(Source(path, b""), (), (), ())
    return parse(source, snapshot.previous_result(), keep_tree=buffer(snapshot, path) is not None)


def may_be_module(snapshot: Snapshot, path: Path) -> bool:
    """Whether the path exists and is no folder. An unreadable file counts: its names are merely unknown."""
    return names_in(snapshot, path.parent).get(path.name, FileKind.FOLDER) is not FileKind.FOLDER


def _declared_source_root(snapshot: Snapshot, root: Path) -> Path:
    """The source folder that the manifest names. If that is no folder in the package, the likeliest one."""
    found = manifest(snapshot, root)
    if found is not None and found.source_folder and file_kind(snapshot, root / found.source_folder) is FileKind.FOLDER:
        declared = (root / found.source_folder).resolve()
        if declared.is_relative_to(root):
            return declared
    children = [root / name for name, kind in names_in(snapshot, root).items() if kind is FileKind.FOLDER]
    for folder in (root / "src", root, *sorted(child for child in children if not is_skipped(child.name))):
        if is_file(snapshot, folder / EXPORT) and (folder == root or not _is_marked(snapshot, folder)):
            return folder
    return root / "src" if file_kind(snapshot, root / "src") is FileKind.FOLDER else root


def _is_marked(snapshot: Snapshot, folder: Path) -> bool:
    """Whether a manifest or a main.aug makes the folder the root of a project."""
    return exists(snapshot, folder / MANIFEST) or exists(snapshot, folder / MAIN)


def is_scanned(path: Path, source_root: Path) -> bool:
    """Whether the compiler's search of `source_root` reaches the path."""
    return path.is_relative_to(source_root) and not any(map(is_skipped, path.parts[len(source_root.parts) :]))
