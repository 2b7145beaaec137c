"""Finds each project's earlier descriptor, in a git revision or in a copy on disk."""

from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.cli import git
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.inputs import existing_path, readable
from aug_lsp.cli.terminal import shown_path
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.contract.manifest import read_manifest
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, MANIFEST
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, is_scanned
from aug_lsp.project.snapshot import Snapshot, exists, read


def in_revision(
    snapshot: Snapshot, packages: list[Package], revision: str, names: list[str]
) -> dict[Package, Descriptor]:
    """Each package's descriptor in a git revision.

    The revision is looked up in the working directory's repository or, for a project outside it, in a named path's.
    """
    viewpoints = [existing_path(name) for name in (".", *names)]
    earlier = {}
    if not packages:
        git.resolve_revision(Path.cwd(), revision)
    # Each project is asked on its own, since they may lie in different repositories.
    for package in packages:
        tree = git.resolve_revision(package.root, revision, viewpoints)
        data = None if tree is None else git.read_at(tree, package.root / DESCRIPTOR)
        if tree is not None and data is None:
            _refuse_former_submodule(package, tree, revision)
            data = _before_its_move(snapshot, package, tree)
        if data is not None:
            earlier[package] = read_descriptor(Source(package.root / DESCRIPTOR, data))
    return earlier


def in_copy(snapshot: Snapshot, packages: list[Package], copy: Path, names: list[str]) -> dict[Package, Descriptor]:
    """Each package's descriptor in a copy of the working directory, of a named folder or of the only project."""
    packages = [package for package in packages if copy not in (package.root, *package.root.parents)] or packages
    if not copy.is_dir() and len(packages) > 1:
        raise CannotRun(f"{shown_path(copy)} is one file, but there are {len(packages)} projects; name one of them")
    tops = [existing_path(name) for name in (".", *names)]
    earlier = {}
    for package in packages:
        paths = [copy / package.root.relative_to(top) / DESCRIPTOR for top in tops if package.root.is_relative_to(top)]
        paths += [copy / DESCRIPTOR if copy.is_dir() else copy] if len(packages) == 1 else []
        path = next((path for path in paths if exists(snapshot, path)), None) or _elsewhere_in(snapshot, package, copy)
        if path is not None:
            earlier[package] = read_descriptor(readable(snapshot, path))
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


def _before_its_move(snapshot: Snapshot, package: Package, tree: git.Tree) -> bytes | None:
    """The old descriptor of a package that has moved. If the old folder still has it, this is a new copy."""
    paths = (path for path in git.files_named(tree, MANIFEST) if is_scanned(path, tree.top))
    manifests = (Source(path, git.read_at(tree, path) or b"") for path in paths if not exists(snapshot, path))
    folder = _folder_of_namesake(snapshot, package, manifests)
    return None if folder is None else git.read_at(tree, folder / DESCRIPTOR)


def _elsewhere_in(snapshot: Snapshot, package: Package, copy: Path) -> Path | None:
    paths = (path for path in copy.rglob(MANIFEST) if is_scanned(path, copy))
    sources = (read(snapshot, path) for path in paths if path.parent != package.root)
    folder = _folder_of_namesake(snapshot, package, (source for source in sources if isinstance(source, Source)))
    return folder / DESCRIPTOR if folder is not None and exists(snapshot, folder / DESCRIPTOR) else None


def _folder_of_namesake(snapshot: Snapshot, package: Package, manifests: Iterable[Source]) -> Path | None:
    """The folder of the one manifest that has the package's name. None if there are none or several."""
    present = manifest(snapshot, package.root)
    if present is None or not present.name:
        return None
    folders = [source.path.parent for source in manifests if read_manifest(source).name == present.name]
    return folders[0] if len(folders) == 1 else None
