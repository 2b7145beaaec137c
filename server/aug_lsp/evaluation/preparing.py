"""Turns the chosen libraries into files that the system's loader takes. It writes only to the cache.

Most need nothing. The rest are unpacked from a `.tar.gz`, gathered in one folder as August does it, or linked.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.base.wording import listing
from aug_lsp.contract.binary.model import Damaged, Image, Linkage, Unsupported
from aug_lsp.evaluation.library_choice import Choice
from aug_lsp.ffi.errors import BrokenLibrary, Unavailable
from aug_lsp.ffi.library import Library, open_library
from aug_lsp.project.libraries import host_image
from aug_lsp.project.packed import file_stamp
from aug_lsp.project.snapshot import Snapshot, stamp

_CHUNK_BYTES = 2**20


class Prepared(Struct, frozen=True):
    origins: Mapping[Path, str] = {}
    """The files to load, in order, each with the path or name by which the user knows it."""
    failure: str | None = None
    is_broken: bool = False
    """Whether the failure is the library's fault, and not this machine's."""
    link_inputs: tuple[Path, ...] = ()
    """If static archives were made into a shared library: the chosen files themselves, unpacked."""


def open_choice(snapshot: Snapshot, choice: Choice, *, owns_process: bool = False) -> Library:
    """Loads the chosen libraries, which runs their code. Raises `Unavailable`."""
    ready = prepared(snapshot, choice)
    if ready.failure:
        raise (BrokenLibrary if ready.is_broken else Unavailable)(ready.failure)
    try:
        library = open_library(list(ready.origins), owns_process=owns_process)
    except BrokenLibrary as failure:
        message = str(failure)
        for path, origin in ready.origins.items():
            message = message.replace(f"`{path}`", f"`{origin}`")
        raise BrokenLibrary(message) from None
    library.code.origins = choice.origins
    library.code.link_inputs = ready.link_inputs or library.code.paths
    return library


@query
def prepared(snapshot: Snapshot, choice: Choice) -> Prepared:
    """It may run the linker on the files, so the caller must have the user's consent for them."""
    images = {path: host_image(snapshot, path) for path in choice.files}
    archives = [path for path, image in images.items() if image and image.linkage is Linkage.STATIC]
    needs_linker = bool(archives or choice.system)
    wants_linker = needs_linker or _has_cycle(images) or any(map(relies_on_programs_path, images.values()))
    if not (wants_linker or choice.gathered):
        return Prepared({path: str(path) for path in choice.files})

    from aug_lsp.build import cache
    from aug_lsp.build.errors import CannotBuild
    from aug_lsp.build.linking import LinkFailed, LinkInputs, link_library

    subject = f"the library {listing(path.name for path in choice.origins)}"
    folder = cache.cache_folder() / "linked" / cache.digest(choice.files, choice.system)
    version = cache.digest(choice, [file_stamp(snapshot, path).identity for path in (*choice.files, *choice.gathered)])
    try:
        with cache.locked(folder):
            _remove_others(folder, version)
            copies = _gather(choice.gathered, folder / version / "lib")
            origins = {copies.get(path, path): str(path) for path in choice.files if path not in archives}
            if wants_linker:
                first = (*archives, *choice.origins)[0]
                output = folder / version / f"{first.name}.so"
                offered = (name for name in choice.functions if any(_offers(images[path], name) for path in archives))
                placed = tuple(copies.get(path, path) for path in archives)
                wishes = choice.functions if choice.system else ()
                inputs = LinkInputs(placed, tuple(origins), choice.system, tuple(offered), wishes)
                # The loader may manage shared libraries by itself, so for those the compiler is optional.
                with suppress(*() if needs_linker else (CannotBuild, LinkFailed)):
                    # The system's libraries and a thin archive's members may have changed unseen.
                    if not output.exists() or choice.system or any(map(_is_thin, placed)):
                        link_library(inputs, output)
                    origins = {output: str(first), **origins}
    except CannotBuild as reason:
        return Prepared(failure=f"{subject} cannot be made ready to load: {reason}")
    except (LinkFailed, Damaged, Unsupported) as reason:
        return Prepared(failure=f"{subject} {reason}", is_broken=True)
    for path in origins:
        stamp(snapshot, path)  # So that an editor notices when the cache is emptied.
    link_inputs = tuple(copies.get(path, path) for path in choice.files) if archives and not choice.system else ()
    return Prepared(origins, link_inputs=link_inputs)


def _offers(image: Image | None, function: str) -> bool:
    return image is not None and image.offers(function)


def relies_on_programs_path(image: Image | None) -> bool:
    """Whether a Mach-O library finds others only by the search path that August gives a program, and Python lacks.

    A library that links it can stand in for the program, since dyld passes search paths on to dependencies.
    """
    if image is None or image.loading is None:
        return False
    has_own_path = any(path.startswith("@loader_path") for path in image.loading.search_paths)
    return not has_own_path and any(name.startswith("@rpath/") for name in image.loading.libraries)


def _has_cycle(images: Mapping[Path, Image | None]) -> bool:
    """Whether shared libraries need each other, so that no order would load them one by one."""
    shared = {path: (image, image.loading) for path, image in images.items() if image and image.loading}

    def needed_by(path: Path) -> list[Path]:
        needs = shared[path][1]
        return [
            other
            for other, (image, loading) in shared.items()
            if (loading.own_name or other.name) in needs.libraries or not image.symbols.keys().isdisjoint(needs.imports)
        ]

    return any(len(group) > 1 for group in components(shared, needed_by))


def _gather(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Copies each file into the folder under its last name. No path from inside an archive is ever written to."""
    from aug_lsp.contract.binary.reader import digest_of, open_binary

    folder.mkdir(parents=True, exist_ok=True)
    sources: dict[str, Path] = {}
    for path in files:
        if (first := sources.setdefault(path.name, path)) != path and digest_of(first) != digest_of(path):
            raise Damaged(f"comes with two different files named {path.name}, which August would copy to one place")
        if not (folder / path.name).exists():
            draft = folder.parent / "draft"
            with open_binary(path) as source, draft.open("wb") as copy:
                while chunk := source.read(_CHUNK_BYTES):
                    copy.write(chunk)
            os.replace(draft, folder / path.name)
    return {path: folder / path.name for path in files}


def _remove_others(folder: Path, version: str) -> None:
    """Keeps the cache to one version of each set of libraries."""
    for other in folder.iterdir():
        if other.name != version and other.is_dir():
            import shutil

            shutil.rmtree(other, ignore_errors=True)


def _is_thin(archive: Path) -> bool:
    from aug_lsp.contract.binary.archive import THIN_MAGIC

    with archive.open("rb") as file:
        return file.read(len(THIN_MAGIC)) == THIN_MAGIC
