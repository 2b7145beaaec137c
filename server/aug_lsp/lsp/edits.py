"""Edits, as the client can apply them."""

from collections.abc import Iterable

from lsprotocol import types

from aug_lsp.base.edits import Edit
from aug_lsp.base.grouping import grouped
from aug_lsp.lsp.server import Server
from aug_lsp.project.snapshot import exists


def workspace_edit(server: Server, edits: Iterable[Edit]) -> types.WorkspaceEdit:
    ordered = grouped(sorted(edits, key=lambda edit: (edit.start, edit.end)), lambda edit: edit.path)
    by_file = {path: [text_edit(server, edit) for edit in own] for path, own in ordered.items()}
    capabilities = server.client.capabilities
    if not capabilities.has("workspace.workspaceEdit.documentChanges"):
        return types.WorkspaceEdit({server.places.uri(path): converted for path, converted in by_file.items()})
    changes: list[types.TextDocumentEdit | types.CreateFile] = []
    can_create = "create" in capabilities.listed("workspace.workspaceEdit.resourceOperations")
    for path, converted in by_file.items():
        uri, document = server.places.uri(path), server.workspace.documents.get(path)
        if can_create and not exists(server.snapshot, path):
            changes.append(types.CreateFile(uri))
        target = types.OptionalVersionedTextDocumentIdentifier(uri, document.version if document else None)
        changes.append(types.TextDocumentEdit(target, converted))
    return types.WorkspaceEdit(document_changes=changes)


def text_edit(server: Server, edit: Edit) -> types.TextEdit:
    return types.TextEdit(server.places.range(edit), edit.text)
