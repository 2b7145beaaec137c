"""A package's manifest and descriptor."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.contract.entries import Entries
from aug_lsp.contract.manifest import Manifest, read_manifest
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.snapshot import Snapshot, Unreadable, exists, read


@query
def manifest(snapshot: Snapshot, root: Path) -> Manifest | None:
    source = read(snapshot, root / MANIFEST)
    return None if isinstance(source, Unreadable) else read_manifest(source)


@query
def descriptor_file(snapshot: Snapshot, path: Path) -> Descriptor | None:
    """A descriptor on its own, whether or not a manifest names it."""
    source = read(snapshot, path)
    return None if isinstance(source, Unreadable) else read_descriptor(source, snapshot.previous_result())


@query
def package_name(snapshot: Snapshot, root: Path) -> str:
    """The name in the manifest, or else the folder's."""
    found = manifest(snapshot, root)
    return (found and found.name) or root.name


def is_native(snapshot: Snapshot, root: Path) -> bool:
    """Whether the compiler reads the descriptor. Where the manifest is too broken to say, having one decides."""
    found = manifest(snapshot, root)
    if found is not None and (found.is_native or found.document.get(("format",)) == 1):
        return found.is_native
    return exists(snapshot, root / MANIFEST) and exists(snapshot, root / DESCRIPTOR)


def descriptor(snapshot: Snapshot, root: Path) -> Descriptor | None:
    """It changes with every byte: prefer `entries`, and ask for this once there is something to locate."""
    return descriptor_file(snapshot, root / DESCRIPTOR) if is_native(snapshot, root) else None


@query
def entries(snapshot: Snapshot, root: Path) -> Entries:
    found = descriptor(snapshot, root)
    return found.entries if found else Entries(complete=not is_native(snapshot, root))
