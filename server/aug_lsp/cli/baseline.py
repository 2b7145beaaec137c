"""Finds each project's earlier version, in a git revision or in a copy on disk."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.cli import git
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.inputs import existing_path, readable
from aug_lsp.cli.terminal import shown_path
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.contract.manifest import read_manifest
from aug_lsp.project.layout import CONFIGURATION, DESCRIPTOR, EXPORT, MANIFEST
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, is_scanned
from aug_lsp.project.snapshot import Snapshot, describe_os_error, exists, read, read_or_empty


class Earlier(Struct, frozen=True):
    descriptor: Descriptor | None
    root: Path | None
    """A folder with its manifest and its sources. None if only a descriptor was given."""


def in_revision(
    snapshot: Snapshot, packages: list[Package], revision: str, names: list[str], scratch: Path
) -> dict[Package, Earlier]:
    """Each package as it was in a git revision. Its sources are written under `scratch`.

    The revision is looked up in the working directory's repository or, for a project outside it, in a named path's.
    """
    viewpoints = [existing_path(name) for name in (".", *names)]
    earlier: dict[Package, Earlier] = {}
    if not packages:
        git.resolve_revision(Path.cwd(), revision)
    # Each project is asked on its own, since they may lie in different repositories.
    for package in packages:
        tree = git.resolve_revision(package.root, revision, viewpoints)
        folder = None if tree is None else _folder_in(snapshot, package, tree, revision)
        if tree is not None and folder is not None:
            data = git.read_at(tree, folder / DESCRIPTOR)
            described = None if data is None else read_descriptor(Source(package.root / DESCRIPTOR, data))
            copy = None if package.only else _extract(snapshot, tree, folder, scratch / str(len(earlier)), data)
            earlier[package] = Earlier(described, copy)
    return earlier


def in_copy(snapshot: Snapshot, packages: list[Package], copy: Path, names: list[str]) -> dict[Package, Earlier]:
    """Each package as it is in a copy of the working directory, of a named folder or of the only project."""
    packages = [package for package in packages if copy not in (package.root, *package.root.parents)] or packages
    if not copy.is_dir() and len(packages) > 1:
        raise CannotRun(f"{shown_path(copy)} is one file, but there are {len(packages)} projects; name one of them")
    tops = [existing_path(name) for name in (".", *names)]
    earlier = {}
    for package in packages:
        folders = [copy / package.root.relative_to(top) for top in tops if package.root.is_relative_to(top)]
        folders += [copy] if len(packages) == 1 else []
        holding = (each for name in (DESCRIPTOR, MANIFEST) for each in folders if exists(snapshot, each / name))
        if not copy.is_dir():
            earlier[package] = Earlier(read_descriptor(readable(snapshot, copy)), None)
        elif folder := next(holding, None) or _elsewhere_in(snapshot, package, copy):
            path = folder / DESCRIPTOR
            described = read_descriptor(readable(snapshot, path)) if exists(snapshot, path) else None
            earlier[package] = Earlier(described, None if package.only else folder)
    if packages and not earlier and not any(copy.rglob(MANIFEST)) and not any(copy.rglob(EXPORT)):
        raise CannotRun(f"{shown_path(copy)} holds no August package to compare with")
    return earlier


def _refuse_former_submodule(package: Package, tree: git.Tree, revision: str) -> None:
    """Fails if the package was in a submodule then: its files are not in the tree, so it would pass as new."""
    for entry in git.submodules(tree):
        if package.root.is_relative_to(entry.path):
            raise CannotRun(
                f"{shown_path(entry.path)} was a submodule in `{revision}` and is none now; "
                f"give `--against` a folder with its commit {entry.id}"
            )


def _folder_in(snapshot: Snapshot, package: Package, tree: git.Tree, revision: str) -> Path | None:
    """Where the package was in the tree. If another folder had it and still does, this is a new copy."""
    if any(git.read_at(tree, package.root / name) is not None for name in (DESCRIPTOR, MANIFEST)):
        return package.root
    _refuse_former_submodule(package, tree, revision)
    paths = (path for path in git.files_named(tree, MANIFEST) if is_scanned(path, tree.top))
    manifests = (Source(path, git.read_at(tree, path) or b"") for path in paths if not exists(snapshot, path))
    return _folder_of_namesake(snapshot, package, manifests)


def _extract(snapshot: Snapshot, tree: git.Tree, folder: Path, target: Path, descriptor: bytes | None) -> Path:
    """Writes the files that the compiler would read under `target`."""
    files = {} if descriptor is None else {target / DESCRIPTOR: descriptor}
    for entry in git.files_under(tree, folder):
        is_read = entry.path.suffix == ".aug" or entry.path.name in (MANIFEST, CONFIGURATION)
        # `is_scanned` refuses every name that starts with a dot, so no path can lead out of the target.
        if is_read and is_scanned(entry.path, folder):
            present = read_or_empty(snapshot, entry.path).data
            files[target / entry.path.relative_to(folder)] = git.read_entry(tree, entry, present)
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise CannotRun(f"the earlier sources cannot be written to {target}: {describe_os_error(error)}") from None
    return target


def _elsewhere_in(snapshot: Snapshot, package: Package, copy: Path) -> Path | None:
    paths = (path for path in copy.rglob(MANIFEST) if is_scanned(path, copy))
    sources = (read(snapshot, path) for path in paths if path.parent != package.root)
    return _folder_of_namesake(snapshot, package, (source for source in sources if isinstance(source, Source)))


def _folder_of_namesake(snapshot: Snapshot, package: Package, manifests: Iterable[Source]) -> Path | None:
    """The folder of the one manifest that has the package's name. None if there are none or several."""
    present = manifest(snapshot, package.root)
    if present is None or not present.name:
        return None
    folders = [source.path.parent for source in manifests if read_manifest(source).name == present.name]
    return folders[0] if len(folders) == 1 else None
