"""Which files may be a package's C headers. Every check asks this, so it imports no reader."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST, is_skipped
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import FileKind, Snapshot, Unreadable, file_kind, is_file, list_folder, names_in

NATIVE_FOLDER = "native"
PUBLIC_FOLDER = "native/include"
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


@query
def header_files(snapshot: Snapshot, package: Package) -> HeaderFiles:
    """The files that may be a package's headers. An installed package has none, even with `--header`."""
    if package.kind != "library" or package.installed_in or not is_native(snapshot, package.root):
        return HeaderFiles()
    if named := settings(snapshot, package.root).headers:
        return HeaderFiles(named=tuple(dict.fromkeys(named)))
    return _headers_under(snapshot, package.root)


def expect_headers(snapshot: Snapshot, folder: Path) -> bool:
    """Starts libclang if the folder looks like a package with C, and says so. It reads no file."""
    if not is_file(snapshot, folder / DESCRIPTOR):
        return False
    names = (name for place in (NATIVE_FOLDER, f"{NATIVE_FOLDER}/src") for name in names_in(snapshot, folder / place))
    if _headers_under(snapshot, folder).public or any(name.endswith((".c", ".cc", ".cpp", ".m")) for name in names):
        from aug_lsp.contract.header.isolation import start_early

        start_early()
        return True
    return False


@query
def _headers_under(snapshot: Snapshot, root: Path) -> HeaderFiles:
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
