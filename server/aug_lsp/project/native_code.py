"""The files that hold a package's native code, in any language."""

import re
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.layout import MANIFEST, NATIVE_FOLDER, is_skipped
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.project.sources import CPP_SUFFIXES, source_files

CODE_SUFFIXES = frozenset(
    {".h", ".hh", ".hpp", ".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".rs", ".zig", ".def", ".map"}
)
LANGUAGES = {".c": "c", ".m": "objective-c", ".mm": "objective-c++"} | dict.fromkeys(CPP_SUFFIXES, "c++")
"""The sources that Clang reads, by suffix."""
_BUILD_FOLDERS = ("build", "target")
_TEST_CODE = re.compile(r"[/_-](?:tests?|examples?|bench(?:marks?)?|fuzz|mocks?|fakes?)[/_.-]")
_MOST_FOLDERS = 500


@query
def code_files(snapshot: Snapshot, root: Path) -> tuple[Path, ...]:
    """The adapter's files: those under native/, and those that `sources` names."""
    return tuple(dict.fromkeys([*_code_under(snapshot, root, root / NATIVE_FOLDER), *source_files(snapshot, root)]))


@query
def all_code_files(snapshot: Snapshot, root: Path) -> tuple[Path, ...]:
    """The adapter's files, then any others in the package, which a build of its own may compile."""
    return tuple(dict.fromkeys([*code_files(snapshot, root), *_code_under(snapshot, root, root)]))


@query
def adapter_sources(snapshot: Snapshot, package: Package) -> tuple[Path, ...]:
    """The sources that Clang may read: those that `sources` names, else those under native/ that are not tests."""
    root = package.root
    if package.kind != "library" or package.installed_in or not is_native(snapshot, root):
        return ()
    return source_files(snapshot, root) or tuple(
        path for path in code_files(snapshot, root) if path.suffix in LANGUAGES and not is_test_code(root, path)
    )


def is_test_code(root: Path, path: Path) -> bool:
    return path.is_relative_to(root) and bool(_TEST_CODE.search(f"/{path.relative_to(root).as_posix()}"))


def _code_under(snapshot: Snapshot, root: Path, top: Path) -> list[Path]:
    """Leaves out build folders and other packages."""
    found, folders = [], [top]
    for folder in folders:
        listing = names_in(snapshot, folder)
        for name, kind in () if MANIFEST in listing and folder != root else listing.items():
            if is_skipped(name) or name in _BUILD_FOLDERS:
                continue
            if kind is FileKind.FILE and Path(name).suffix in CODE_SUFFIXES:
                found.append(folder / name)
            elif kind is FileKind.FOLDER and len(folders) < _MOST_FOLDERS:
                folders.append(folder / name)
    return found
