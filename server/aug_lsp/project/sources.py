"""A project's C and C++ source files, and whether a library is older than they are."""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import NATIVE_FOLDER, is_skipped
from aug_lsp.project.packages import Package
from aug_lsp.project.packed import file_stamp
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import FileKind, Snapshot, is_file, names_in

CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
SOURCE_SUFFIXES = (".c", *CPP_SUFFIXES)
_USUAL_SOURCES = (f"{NATIVE_FOLDER}/*", f"{NATIVE_FOLDER}/src/**")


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


@query
def newer_source(snapshot: Snapshot, package: Package, libraries: tuple[Path, ...]) -> Path | None:
    """The source or header that was saved last, if that was after all of the libraries were made.

    Without `sources`, the sources are taken to be those directly in native/, and those under native/src/.
    """
    if package.installed_in or not libraries:
        return None
    usual = (path for glob in _USUAL_SOURCES for path in matching_sources(snapshot, package.root, glob))
    headers = header_files(snapshot, package)
    files = [*(source_files(snapshot, package.root) or usual), *headers.named, *headers.public]
    folders = {file.parent for file in files}
    files += (path for path in headers.private if path.parent in folders)
    made, saved = _times(snapshot, libraries), _times(snapshot, files)
    return max(saved)[1] if made and saved and max(saved)[0] > max(made)[0] else None


def _times(snapshot: Snapshot, paths: Sequence[Path]) -> list[tuple[int, Path]]:
    stamps = ((file_stamp(snapshot, path), path) for path in paths)
    return [(found.modified_ns, path) for found, path in stamps if found.kind is FileKind.FILE]


def _expand(snapshot: Snapshot, start: Path, parts: tuple[str, ...]) -> Iterable[Path]:
    """Takes one part at a time, and keeps each path once: `**/**` and `*/..` reach a folder in many ways."""
    paths: Iterable[Path] = [start]
    for part in (*parts, "*") if parts[-1:] == ("**",) else parts:
        if part == "**":
            paths = _with_subfolders(snapshot, paths)
        else:
            paths = dict.fromkeys(found for path in paths for found in _matches(snapshot, path, part))
    return paths


def _with_subfolders(snapshot: Snapshot, folders: Iterable[Path]) -> Iterable[Path]:
    found: dict[Path, None] = {}
    pending = list(folders)[::-1]
    while pending:
        if (folder := pending.pop()) not in found:
            found[folder] = None
            names = [name for name, kind in names_in(snapshot, folder).items() if kind is FileKind.FOLDER]
            pending += (folder / name for name in reversed(names) if not is_skipped(name))
    return found


def _matches(snapshot: Snapshot, folder: Path, part: str) -> Iterator[Path]:
    if set(part).isdisjoint("*?["):
        yield folder.parent if part == ".." else folder / part
        return
    for name in names_in(snapshot, folder):
        # A real name may hold brackets. As in a shell, a star does not match a leading dot.
        if name == part or (fnmatchcase(name, part) and (part[0] == "." or name[0] != ".")):
            yield folder / name
