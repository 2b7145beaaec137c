"""Files that may lie inside an artifact's `.tar.gz`. Such a path goes on from the archive as from a folder."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from aug_lsp.base.memo import query
from aug_lsp.contract.packed_paths import file_on_disk
from aug_lsp.project.snapshot import Snapshot, Stamp, is_file, stamp

if TYPE_CHECKING:
    from aug_lsp.contract.binary.model import Binary
    from aug_lsp.contract.binary.tarball import Tarball


def file_stamp(snapshot: Snapshot, path: Path) -> Stamp:
    """The stamp of the file, or of the archive that holds it."""
    return stamp(snapshot, file_on_disk(path))


@query
def tarball(snapshot: Snapshot, path: Path) -> "Tarball | Binary":
    """The digest and the files of an artifact's `.tar.gz`, or a `Binary` that says why it cannot be read."""
    from aug_lsp.contract.binary.reader import or_problem
    from aug_lsp.contract.binary.tarball import read_tarball

    stamp(snapshot, path)
    return or_problem(lambda: read_tarball(path))


def packed_files(snapshot: Snapshot, path: Path) -> Collection[str]:
    """The regular files in a `.tar.gz`. Empty if it cannot be read."""
    from aug_lsp.contract.binary.tarball import Tarball

    found = tarball(snapshot, path)
    return found.files if isinstance(found, Tarball) else ()


def is_present(snapshot: Snapshot, path: Path) -> bool:
    """Like `is_file`, for a path that may lead into a `.tar.gz`."""
    if (file := file_on_disk(path)) == path:
        return is_file(snapshot, path)
    return path.relative_to(file).as_posix() in packed_files(snapshot, file)
