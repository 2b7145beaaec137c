"""What August would put beside a program: an artifact's libraries and runtime files, all in one `lib/`."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from aug_lsp.base.grouping import grouped
from aug_lsp.base.memo import query
from aug_lsp.contract.binary.platforms import version_numbers
from aug_lsp.project.libraries import Build, Library, binary, libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.packed import is_present
from aug_lsp.project.snapshot import Snapshot

if TYPE_CHECKING:
    from aug_lsp.contract.binary.model import Image


class Deployment(Struct, frozen=True):
    """One build of a package for one target."""

    build: Build
    linked: tuple[Path, ...]
    runtime: tuple[Path, ...]
    """Those of `runtime.files` that exist and are not linked."""
    folder: Path | None
    """Where the paths of the manifest start from, if the libraries lie as it says."""
    is_artifact: bool
    """Whether it lies in an artifact's folder or archive. Anything else is a development build."""

    @property
    def files(self) -> dict[str, Path]:
        """By the names that they get beside a program."""
        return {path.name: path for path in (*self.runtime, *self.linked)}


@query
def deployments(snapshot: Snapshot, package: Package, user: Path | None = None) -> tuple[Deployment, ...]:
    """Leaves out a library that cannot be read, or that is for none of the manifest's targets."""
    fitting = [
        (library, build)
        for library in libraries(snapshot, package, user)
        for build in library.builds
        if image_for(snapshot, library.path, build)
    ]
    found = []
    for pairs in grouped(fitting, lambda pair: (_home(pair[0]), pair[1].triple)).values():
        linked = tuple(dict.fromkeys(library.path for library, _ in pairs))
        build = max((build for _, build in pairs), key=lambda build: _suitability(build, linked))
        folder = next(filter(None, (_top_folder(path, build) for path in linked)), None)
        places = (folder / file if folder else linked[0].with_name(Path(file).name) for file in build.runtime_files)
        runtime = tuple(path for path in dict.fromkeys(places) if path not in linked and is_present(snapshot, path))
        is_artifact = any(_is_in_artifact(snapshot, library, build) for library, _ in pairs)
        found.append(Deployment(build, linked, runtime, folder, is_artifact))
    return tuple(found)


def image_for(snapshot: Snapshot, path: Path, build: Build) -> "Image | None":
    """The file's code for the artifact's target."""
    return next((image for image in binary(snapshot, path).images if build.fits(image)), None)


def _home(library: Library) -> Path | None:
    """What the libraries that are used together have in common."""
    return library.tarball or library.folder


def _suitability(build: Build, linked: tuple[Path, ...]) -> tuple[bool, tuple[int, ...]]:
    """Among artifacts of one target: one that lists these files, and then the one that demands the newest system."""
    is_listed = any(_top_folder(path, build) for path in linked)
    return is_listed, version_numbers(build.minimum_libc or build.minimum_os or "")


def _top_folder(path: Path, build: Build) -> Path | None:
    """The folder that the artifact's paths start from, if `path` ends like one of its libraries."""
    endings = (tuple(file.split("/")) for file in build.files)
    return next((path.parents[len(parts) - 1] for parts in endings if path.parts[-len(parts) :] == parts), None)


def _is_in_artifact(snapshot: Snapshot, library: Library, build: Build) -> bool:
    if library.tarball:
        return True
    if any(above.match(".aug-build/native*/artifact") or above.name == build.sha256 for above in library.path.parents):
        return True
    folder = _top_folder(library.path, build)
    return bool(folder and build.file_manifest and is_present(snapshot, folder / build.file_manifest))
