"""Tells whether a saved file has changed, for work that is too costly to repeat on mere suspicion.

A `Stamp` will not do. One that is taken just after a write differs from every later one, although the file does not.
"""

import zlib
from pathlib import Path
from typing import TypeAlias

from aug_lsp.base.memo import query
from aug_lsp.evaluation.linked_files import linked_stamps
from aug_lsp.host.consent import Grant
from aug_lsp.project.snapshot import FileKind, Snapshot, read_or_empty, stamp

Versions: TypeAlias = dict[Path, tuple[int, ...]]


@query
def file_version(snapshot: Snapshot, path: Path) -> tuple[int, ...]:
    """Empty for a missing file. The checksum tells apart two writes within one tick of the file system's clock."""
    found = stamp(snapshot, path)
    return (*found.metadata, zlib.crc32(read_or_empty(Snapshot(), path).data)) if found.kind is FileKind.FILE else ()


@query
def library_versions(snapshot: Snapshot, given: Grant | None) -> Versions:
    """Of the libraries that a consent covers, and of those that they link to."""
    libraries = given.library + given.dependencies if given else ()
    return {path: file_version(snapshot, path) for library in libraries for path in linked_stamps(snapshot, library)}
