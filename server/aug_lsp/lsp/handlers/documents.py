"""Notifications about open files and about changes on disk."""

import os

from lsprotocol import types

from aug_lsp.base.text import Position, Source, Unit
from aug_lsp.host.documents import Document
from aug_lsp.lsp.handlers.lifecycle import begin_serving
from aug_lsp.lsp.repinning import repin
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server


@routes.on(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams)
def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    # Some clients never send `initialized`.
    begin_serving(server, None)
    item = params.text_document
    path = server.places.uris.learn(item.uri)
    if path is not None and not os.path.isdir(path):
        server.workspace.open(Document(path, item.uri, item.version, _encoded(item.text)))


@routes.on(types.TEXT_DOCUMENT_DID_CHANGE, types.DidChangeTextDocumentParams)
def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if document := server.places.document(params.text_document.uri):
        for change in params.content_changes:
            document.edit(params.text_document.version, _after(change, document.shown, server.places.unit))
        server.workspace.update(document)


@routes.on(types.TEXT_DOCUMENT_DID_SAVE, types.DidSaveTextDocumentParams)
def saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if document := server.places.document(params.text_document.uri):
        document.mark_saved()
        server.session.builds.note_save(document.path)
        repin(server, document.path)
    server.workspace.doubt_disk()


@routes.on(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams)
def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if document := server.places.document(params.text_document.uri):
        server.workspace.close(document)
        server.session.live.close(document.path)


@routes.on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
@routes.on(types.WORKSPACE_DID_CREATE_FILES)
@routes.on(types.WORKSPACE_DID_RENAME_FILES)
@routes.on(types.WORKSPACE_DID_DELETE_FILES)
def files_changed(server: Server, _: object) -> None:
    server.workspace.doubt_disk()


def _after(change: types.TextDocumentContentChangeEvent, before: Source, unit: Unit) -> bytes:
    """The text after a change. The server asks for whole texts, but some clients send ranges anyway."""
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return _encoded(change.text)
    ends = (change.range.start, change.range.end)
    start, end = (before.editor_lines.offset(Position(place.line, place.character), unit) for place in ends)
    return before.data[:start] + _encoded(change.text) + before.data[end:]


def _encoded(text: str) -> bytes:
    # Half a surrogate pair becomes `?`, which is as wide in UTF-16.
    return text.encode("utf-8", "replace")
