"""What to build, as plain data. A recipe needs no snapshot, so any thread can build it."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.build.errors import CannotBuild
from aug_lsp.project.layout import MAIN, MANIFEST, PUBLIC_FOLDER, SETTINGS
from aug_lsp.project.settings import is_built_here, locate_word, settings
from aug_lsp.project.snapshot import Snapshot, is_file, read_or_empty
from aug_lsp.project.sources import matching_sources, source_files


class Variant(Struct, frozen=True):
    """A build with extra flags, such as a sanitizer's. Each has its own entry in the cache."""

    name: str = "plain"
    compile_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    allows_undefined: bool = False
    """Whether the library may use symbols that only the process which loads it defines."""


PLAIN = Variant()


class Recipe(Struct, frozen=True):
    """Either `command` or `sources` is set."""

    root: Path
    place: Location
    """Where to report a failure that has no line of C."""
    command: str | None = None
    sources: tuple[Path, ...] = ()
    include_folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    pkg_config: tuple[str, ...] = ()


def recipe_for(snapshot: Snapshot, root: Path) -> Recipe | None:
    """None if the project builds nothing. Raises `CannotBuild` for a glob that matches no source."""
    if not is_built_here(snapshot, root):
        return None
    chosen = settings(snapshot, root)
    if chosen.build_command:
        return Recipe(root, recipe_place(snapshot, root), chosen.build_command)
    for glob in chosen.sources:
        if not matching_sources(snapshot, root, glob):
            raise CannotBuild(f"`sources` has `{glob}`, which matches no C or C++ file of {root}")
    return Recipe(
        root,
        recipe_place(snapshot, root),
        sources=source_files(snapshot, root),
        include_folders=tuple(dict.fromkeys([*chosen.include_folders, root / PUBLIC_FOLDER])),
        defines=chosen.defines,
        link=chosen.link,
        pkg_config=chosen.pkg_config,
    )


def recipe_place(snapshot: Snapshot, root: Path) -> Location:
    """The key in the settings. For one that was given as an option, the top of one of the project's files."""
    key = "build" if settings(snapshot, root).build_command else "sources"
    path = next((root / name for name in (SETTINGS, MANIFEST) if is_file(snapshot, root / name)), root / MAIN)
    return locate_word(read_or_empty(snapshot, path), key) if path.name == SETTINGS else Location(path, 0, 0)
