"""A project's C and C++ source files, as the `sources` setting names them."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.layout import is_skipped
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import FileKind, Snapshot, is_file, names_in

CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
SOURCE_SUFFIXES = (".c", *CPP_SUFFIXES)


@query
def source_files(snapshot: Snapshot, root: Path) -> tuple[Path, ...]:
    """Each file once, in the order of the globs."""
    globs = settings(snapshot, root).sources
    return tuple(dict.fromkeys(path for glob in globs for path in matching_sources(snapshot, root, glob)))


def matching_sources(snapshot: Snapshot, folder: Path, glob: str) -> list[Path]:
    """The C and C++ files that a glob matches. `**` stands for any folders, but not for hidden or linked ones."""
    pattern = Path(glob)
    start, parts = (Path(pattern.anchor), pattern.parts[1:]) if pattern.anchor else (folder, pattern.parts)
    found = (path for path in _expand(snapshot, start, parts) if path.suffix in SOURCE_SUFFIXES)
    return [Path(os.path.realpath(path)) for path in found if is_file(snapshot, path)]


def _expand(snapshot: Snapshot, path: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    if not parts:
        yield path
        return
    part, rest = parts[0], parts[1:]
    if part == "**":
        yield from _expand(snapshot, path, rest or ("*",))
        for name, kind in names_in(snapshot, path).items():
            if kind is FileKind.FOLDER and not is_skipped(name):
                yield from _expand(snapshot, path / name, parts)
    elif set(part).isdisjoint("*?["):
        yield from _expand(snapshot, path.parent if part == ".." else path / part, rest)
    else:
        for name in names_in(snapshot, path):
            # A real name may hold brackets. As in a shell, a star does not match a leading dot.
            if name == part or (fnmatchcase(name, part) and (part[0] == "." or name[0] != ".")):
                yield from _expand(snapshot, path / name, rest)
