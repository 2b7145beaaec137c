"""A package's built libraries: named, or found where the August toolchain leaves them."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.manifest import ARTIFACTS, Artifact
from aug_lsp.contract.manifest_decoder import PROCESSORS, SYSTEMS
from aug_lsp.contract.packed_paths import file_on_disk, is_tarball
from aug_lsp.project.native import entries, is_native, manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.packed import file_stamp, is_present, packed_files, tarball
from aug_lsp.project.settings import settings, settings_file
from aug_lsp.project.snapshot import Snapshot, exists, is_file

if TYPE_CHECKING:
    from aug_lsp.contract.binary.model import Binary, Image
    from aug_lsp.contract.binary.tarball import Tarball

_BUILD_FOLDER = ".aug-build"


class Build(Struct, frozen=True):
    """What one artifact of the manifest says about its libraries. The target's fields come from its triple."""

    index: int
    triple: str
    os: str
    arch: str
    libc: str
    minimum_libc: str | None
    link_kind: str | None
    files: tuple[str, ...]
    sha256: str | None
    id: str | None = None
    runtime_files: tuple[str, ...] = ()
    file_manifest: str | None = None
    minimum_os: str | None = None
    cxx_runtime: str | None = None

    def fits(self, image: "Image") -> bool:
        return (image.os, image.arch) == (self.os, self.arch) and image.libc in (None, self.libc)

    def pointer(self, *keys: str | int) -> Pointer:
        """Where one of the artifact's keys is in the manifest."""
        return (*ARTIFACTS, self.index, *keys)

    @property
    def is_for_host(self) -> bool:
        return (self.os, self.arch) == host_target()


_Place: TypeAlias = tuple[Literal["built", "cached"], Path, Path, Build]
"""Where a library may be: its origin, its folder, its file and its artifact."""


class Library(Struct, frozen=True):
    path: Path
    """Inside an artifact's `.tar.gz`, it goes on from that file as from a folder."""
    origin: Literal["named", "built", "cached"]
    builds: tuple[Build, ...]
    """The artifacts that it may stand for."""
    folder: Path | None = None
    """Where it was found. The libraries of one folder provide the symbols together."""

    @property
    def tarball(self) -> Path | None:
        """The `.tar.gz` that holds it."""
        return file if (file := file_on_disk(self.path)) != self.path else None


class Loadable(Struct, frozen=True):
    """The libraries that this host can load. With neither libraries nor a reason, the package has none at all."""

    libraries: tuple[Library, ...] = ()
    """In the order in which they are named, or listed in the manifest."""
    reason: str | None = None
    """Why none of the package's libraries can be loaded here."""
    named: bool = False


@query
def builds(snapshot: Snapshot, root: Path) -> tuple[Build, ...]:
    """The artifacts whose triple is valid."""
    found = manifest(snapshot, root)
    return tuple(filter(None, map(_build, found.artifacts))) if found else ()


@query
def libraries(snapshot: Snapshot, package: Package, user: Path | None = None) -> tuple[Library, ...]:
    """A package's libraries: those named in the settings, else those found, best first.

    `user` is the root of a project that depends on the package. What that names for it comes before all else.
    """
    if package.kind != "library" or not is_native(snapshot, package.root):
        return ()
    if user is not None:
        return named_by_user(snapshot, package, user) or libraries(snapshot, package)
    project, listed = package.installed_in or package.root, builds(snapshot, package.root)
    paths = dict.fromkeys(settings(snapshot, project).libraries)
    named = [library for path in paths for library in _named_libraries(snapshot, package, path)]
    if package.installed_in:
        named = [library for library in named if _may_serve(snapshot, package, library)]
    if named:
        return tuple(named)
    found: dict[Path, Library] = {}
    for origin, folder, path, build in _places(snapshot, project, listed):
        if is_file(snapshot, file_on_disk(path)):
            earlier = found[path].builds if path in found else ()
            found[path] = Library(path, origin, (*earlier, build), folder)
    return tuple(found.values())


def named_by_user(snapshot: Snapshot, package: Package, user: Path | None) -> tuple[Library, ...]:
    """The libraries that a project's settings name for a dependency in place: those with one of its symbols."""
    if user is None or user == package.root or package.installed_in:
        return ()
    if package.root in settings(snapshot, user).build_options:
        return ()  # `--sources` or `--build` was given for it.
    found: list[Library] = []
    for path in dict.fromkeys(settings(snapshot, user).libraries):
        named, symbols = _named_libraries(snapshot, package, path), descriptor_symbols(snapshot, package.root)
        images = (image for library in named for image in binary(snapshot, library.path).images)
        if any(image.offers(symbol) for image in images for symbol in symbols):
            found += named
    return tuple(found)


@query
def unbuilt_libraries(snapshot: Snapshot, project: Path) -> tuple[Path, ...]:
    """The libraries that the project's settings name but that do not exist, as in a fresh clone."""
    in_force = settings(snapshot, project).libraries
    configured = dict.fromkeys(settings_file(snapshot, project).settings.libraries)
    return tuple(path for path in configured if path in in_force and not exists(snapshot, path))


@query
def binary(snapshot: Snapshot, path: Path) -> "Binary":
    """A library's format, targets and symbols."""
    from aug_lsp.contract.binary.reader import read_binary

    file_stamp(snapshot, path)
    if is_tarball(path):
        return _without_libraries(tarball(snapshot, path))
    return read_binary(path)


@query
def library_digest(snapshot: Snapshot, path: Path) -> str | None:
    from aug_lsp.contract.binary.reader import digest_of

    file_stamp(snapshot, path)
    return digest_of(path)


@query
def loadable(snapshot: Snapshot, package: Package, user: Path | None = None) -> Loadable:
    """The libraries that this host can load or link: all such named ones, else those of the first such folder."""
    candidates = libraries(snapshot, package, user)
    named = any(library.origin == "named" for library in candidates)
    obstacles = {
        library: None if host_image(snapshot, library.path) else loading_obstacle(binary(snapshot, library.path))
        for library in candidates
    }
    usable = [library for library, obstacle in obstacles.items() if obstacle is None]
    if usable or not candidates:
        return Loadable(tuple(library for library in usable if library.folder == usable[0].folder), named=named)
    return Loadable(reason=f"{candidates[0].path.name} {obstacles[candidates[0]]}", named=named)


@query
def descriptor_symbols(snapshot: Snapshot, root: Path) -> dict[str, Pointer]:
    """Each C symbol that the descriptor names, with the first place where it does."""
    described = entries(snapshot, root)
    places: dict[str, Pointer] = {}
    for function in described.functions:
        if "symbol" not in function.faulty:
            places.setdefault(function.symbol, (*function.pointer, "symbol"))
        if function.result.release and "release" not in function.result.faulty:
            places.setdefault(function.result.release, (*function.pointer, "result", "release"))
    for resource in described.resources:
        if "release" not in resource.faulty:
            places.setdefault(resource.release, (*resource.pointer, "release"))
    return places


def triple_of(system: str, arch: str, libc: str) -> str | None:
    """The triple of a target that is given in the manifest's words. None if August has no such target."""
    processor = next((name for name, word in PROCESSORS.items() if word == arch), None)
    rest = next((name for name, words in SYSTEMS.items() if words == (system, libc)), None)
    return f"{processor}-{rest}" if processor and rest else None


def host_target() -> tuple[str, str]:
    """The `os` and `arch` of this process, in the manifest's words."""
    from platform import machine

    processor = machine().lower().replace("amd64", "x86_64")
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    return system, PROCESSORS.get(processor, processor)


def host_image(snapshot: Snapshot, path: Path) -> "Image | None":
    """A shared library's or a static archive's code for this machine."""
    from aug_lsp.contract.binary.model import Linkage

    usable = (image for image in binary(snapshot, path).images if image.linkage is not Linkage.IMPORT)
    return next((image for image in usable if (image.os, image.arch) == host_target()), None)


def loading_obstacle(found: "Binary") -> str | None:
    """Why this host cannot load the file. It continues a sentence that begins with the file's name."""
    from aug_lsp.contract.binary.model import Linkage

    if found.problem:
        return found.problem
    image: Image | None = next((image for image in found.images if (image.os, image.arch) == host_target()), None)
    if image is None:
        return f"is built for {found.images[0].target}, which this machine is not"
    if (linkage := image.linkage) is not Linkage.SHARED:
        return f"is {'an' if linkage is Linkage.IMPORT else 'a'} {linkage.value}, which can be linked but not loaded"
    return None


def _named_libraries(snapshot: Snapshot, package: Package, path: Path) -> list[Library]:
    """A named file, or the libraries inside it if it is an artifact's archive."""
    listed = builds(snapshot, package.root)
    if is_tarball(path) and listed and packed_files(snapshot, path):
        build = max(listed, key=lambda build: _likeness(snapshot, path, build))
        inside = [Library(path / file, "named", (build,)) for file in dict.fromkeys(build.files)]
        if package.installed_in and not any(is_present(snapshot, library.path) for library in inside):
            return []
        return inside
    return [Library(path, "named", listed)]


def _likeness(snapshot: Snapshot, path: Path, build: Build) -> tuple[bool, ...]:
    """How surely an archive is this artifact's, by the strongest evidence first. It may not be pinned yet."""
    images = [image for file in build.files for image in binary(snapshot, path / file).images]
    is_pinned = getattr(tarball(snapshot, path), "sha256", "") == build.sha256
    return any(map(build.fits, images)), is_pinned, bool(build.id and build.id in path.name), bool(images)


def _without_libraries(found: "Tarball | Binary") -> "Binary":
    """What to say of a `.tar.gz` that did not give way to the libraries inside it."""
    from aug_lsp.contract.binary.model import Binary

    return found if isinstance(found, Binary) else Binary(problem="holds no artifact of this package", damaged=True)


def _may_serve(snapshot: Snapshot, package: Package, library: Library) -> bool:
    """Whether a library may belong to this package. An application lists those of all its packages together."""
    if library.tarball and len(library.builds[0].files) > 1:
        return True
    images, symbols = binary(snapshot, library.path).images, descriptor_symbols(snapshot, package.root)
    return not images or any(image.gap or not symbols.keys().isdisjoint(image.symbols) for image in images)


def _places(snapshot: Snapshot, project: Path, listed: tuple[Build, ...]) -> list[_Place]:
    """The maintainer's builds, the artifacts that the manifest pins, and the copies beside a built application."""
    cache = os.environ.get("AUG_NATIVE_ARTIFACT_CACHE") or os.path.expanduser("~/.cache/augscript/native-artifacts")
    top = project / _BUILD_FOLDER
    built: list[_Place] = []
    cached: list[_Place] = []
    copies: list[_Place] = []
    for build in listed:
        if exists(snapshot, top):
            for folder in (top / f"native-{build.os}-{build.arch}/artifact", top / "native/artifact"):
                built += [("built", folder, folder / file, build) for file in build.files]
            # August's starter leaves only the archive. Where there is a folder too, that is quicker to read.
            if not any(is_file(snapshot, path) for _, _, path, other in built if other is build):
                packed = top / "native" / f"{build.id}.tar.gz"
                built += [("built", packed, packed / file, build) for file in build.files]
            copies += [("built", top / "lib", top / "lib" / file.rpartition("/")[2], build) for file in build.files]
        if build.sha256:
            folder = Path(os.path.abspath(cache), build.sha256)
            cached += [("cached", folder, folder / file, build) for file in build.files]
    # August links the pinned artifact and copies it afresh, so any copy is left over from an earlier build.
    pinned = {path.name for _, _, path, build in cached if copies and is_file(snapshot, path) and build.is_for_host}
    return [*built, *cached, *(copy for copy in copies if copy[2].name not in pinned)]


def _build(artifact: Artifact) -> Build | None:
    triple, minimum_libc = artifact.target.triple or "", artifact.target.minimum_libc
    processor, _, rest = triple.partition("-")
    if processor not in PROCESSORS or rest not in SYSTEMS:
        return None
    (system, libc), arch = SYSTEMS[rest], PROCESSORS[processor]
    return Build(
        artifact.index,
        triple,
        system,
        arch,
        libc,
        minimum_libc,
        artifact.link_kind,
        artifact.libraries,
        artifact.sha256,
        id=artifact.id,
        runtime_files=artifact.runtime_files,
        file_manifest=artifact.file_manifest,
        minimum_os=artifact.target.minimum_os,
        cxx_runtime=artifact.target.cxx_runtime,
    )
