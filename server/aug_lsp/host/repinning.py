"""Decides whether saving a descriptor re-pins its digest in the manifest."""

from pathlib import Path

from aug_lsp.base.diagnostics import Fix
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.packages import package_of
from aug_lsp.rules.manifest.digest import check_digest


def repin_after_saving(workspace: Workspace, path: Path) -> Fix | None:
    """The edit of the manifest. None if the digest is right, or must be left to the user."""
    if path.name != DESCRIPTOR or not workspace.preferences.repin_on_save:
        return None
    workspace.doubt_disk()
    workspace.poll()
    package, document = package_of(workspace.snapshot, path), workspace.documents.get(path)
    if not package.is_editable or path.parent != package.root or (document is not None and document.is_edited):
        return None
    # The editor or a checkout may have made these line ends, and then the digest would fit this copy alone.
    if b"\r\n" in workspace.source(path).data:
        return None
    return next((fix for finding in check_digest(workspace.snapshot, package) for fix in finding.fixes), None)
