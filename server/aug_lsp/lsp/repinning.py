"""Has the editor re-pin the digest. The server writes no file itself, since the manifest may have unsaved changes."""

from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lsprotocol import types

from aug_lsp.host.repinning import repin_after_saving
from aug_lsp.lsp.edits import workspace_edit
from aug_lsp.lsp.server import Server


def repin(server: Server, saved: Path) -> None:
    capabilities = server.client.capabilities
    if not capabilities.has("workspace.applyEdit") or (fix := repin_after_saving(server.workspace, saved)) is None:
        return
    manifest = fix.edits[0].path
    document, uri = server.workspace.documents.get(manifest), server.places.uri(manifest)
    # Saving would also write the user's own unsaved changes.
    may_save = capabilities.has("experimental.augLspSave") and (document is None or not document.is_edited)

    def save(answer: Future[Any]) -> None:
        result = None if answer.cancelled() or answer.exception() else answer.result()
        if may_save and isinstance(result, dict) and result.get("applied"):
            server.connection.tell("augLsp/save", {"uri": uri})

    params = types.ApplyWorkspaceEditParams(workspace_edit(server, fix.edits), fix.title)
    server.connection.ask(types.WORKSPACE_APPLY_EDIT, params).add_done_callback(save)
