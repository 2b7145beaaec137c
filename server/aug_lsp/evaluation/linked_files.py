"""The other files that loading a library loads. Rebuilding one of them changes results as much as its own build."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.libraries import host_image
from aug_lsp.project.snapshot import Snapshot, Stamp, is_file, stamp

_OWN_FOLDER = re.compile(r"^(\$ORIGIN|\$\{ORIGIN\}|@loader_path)")
_SEARCH_VARIABLE = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"


@query
def linked_stamps(snapshot: Snapshot, library: Path) -> dict[Path, Stamp]:
    """The stamps of a library and of what it needs, directly or not. The caller must have consent for it."""
    from aug_lsp.ffi.dependencies import dependency_files

    stamps = {library: stamp(snapshot, library)}
    found = dependency_files(library)
    files = [Path(file) for file in found.values() if file]
    # The loader cannot say where a missing file will appear, and only glibc's can be asked at all.
    if not found or None in found.values():
        files += _places_searched(snapshot, library)
    return stamps | {file: stamp(snapshot, file) for file in files}


def _places_searched(snapshot: Snapshot, library: Path) -> Iterator[Path]:
    """Each path at which the loader may look for a dependency, outside the system's folders."""
    folders = [folder for folder in os.environ.get(_SEARCH_VARIABLE, "").split(os.pathsep) if folder]
    users, seen = [library], {os.path.realpath(library)}
    for user in users:  # It grows meanwhile.
        image = host_image(snapshot, user)
        if image is None or image.loading is None:
            continue
        folders += (_from_folder_of(user, folder) for folder in image.loading.search_paths)
        for name in image.loading.libraries:
            relative = _from_folder_of(user, name).removeprefix("@rpath/")
            for place in dict.fromkeys(Path(folder, relative) for folder in (str(user.parent), *folders)):
                if not place.is_absolute():
                    continue
                yield place
                if is_file(snapshot, place) and (real := os.path.realpath(place)) not in seen:
                    seen.add(real)
                    users.append(place)


def _from_folder_of(user: Path, written: str) -> str:
    return _OWN_FOLDER.sub(lambda _: str(user.parent), written)
