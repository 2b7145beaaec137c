"""Finds the headers under native/ by their names alone.

It imports little, so that a command can start libclang before it imports the rest.
"""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST, NATIVE_FOLDER, PUBLIC_FOLDER, is_skipped
from aug_lsp.project.snapshot import FileKind, Snapshot, Unreadable, file_kind, is_file, list_folder, names_in

_MAY_HOLD_FILES = (FileKind.FOLDER, FileKind.OTHER)
"""`OTHER` includes a link that cannot be followed."""
_MOST_FOLDERS = 500
"""The search goes level by level, so what this leaves out lies deep in vendored code."""


class HeaderFiles(Struct, frozen=True):
    """A package's candidate headers. Unreadable files and folders are included, so that they are reported."""

    named: tuple[Path, ...] = ()
    public: tuple[Path, ...] = ()
    """Directly in native/, or anywhere under native/include/."""
    private: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.named or self.public or self.private)


def expect_headers(snapshot: Snapshot, folder: Path) -> bool:
    """Starts libclang if the folder looks like a package with C, and says so. It reads no file."""
    if not is_file(snapshot, folder / DESCRIPTOR):
        return False
    names = (name for place in (NATIVE_FOLDER, f"{NATIVE_FOLDER}/src") for name in names_in(snapshot, folder / place))
    if headers_under(snapshot, folder).public or any(name.endswith((".c", ".cc", ".cpp", ".m")) for name in names):
        from aug_lsp.contract.header.isolation import start_early

        start_early()
        return True
    return False


@query
def headers_under(snapshot: Snapshot, root: Path) -> HeaderFiles:
    top, public_folder = root / NATIVE_FOLDER, root / PUBLIC_FOLDER
    public: list[Path] = []
    private: list[Path] = []
    folders = [top]
    for folder in folders:
        listing = names_in(snapshot, folder)
        found = public if folder == top or folder.is_relative_to(public_folder) else private
        if isinstance(list_folder(snapshot, folder), Unreadable) and file_kind(snapshot, folder) in _MAY_HOLD_FILES:
            found.append(folder)
        for name, kind in () if MANIFEST in listing else listing.items():
            if is_skipped(name):
                continue
            if name.endswith(".h") and (
                kind is FileKind.FILE or file_kind(snapshot, folder / name) is not FileKind.FOLDER
            ):
                found.append(folder / name)
            elif (kind is FileKind.FOLDER and len(folders) < _MOST_FOLDERS) or folder / name == public_folder:
                folders.append(folder / name)
    return HeaderFiles((), tuple(public), tuple(private))
