"""`workspace/executeCommand`, and our own requests."""

import msgspec
from lsprotocol import types

from aug_lsp.host.libraries import status_of
from aug_lsp.lsp import extensions
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.routing import Refused, commands, routes
from aug_lsp.lsp.server import Server


@routes.on(types.WORKSPACE_EXECUTE_COMMAND, types.ExecuteCommandParams)
def execute(server: Server, params: types.ExecuteCommandParams) -> object:
    if params.command not in commands:
        raise Refused(f"There is no command `{params.command}`.", types.ErrorCodes.InvalidParams)
    handler, wanted, _ = commands[params.command]
    try:
        argument = msgspec.convert((params.arguments and params.arguments[0]) or {}, wanted)
    except msgspec.ValidationError as error:
        raise Refused(f"Wrong argument for `{params.command}`: {error}.", types.ErrorCodes.InvalidParams) from error
    server.workspace.poll()
    return handler(server, argument)


@routes.on("augLsp/belongs", types.TextDocumentIdentifier)
def belongs(server: Server, document: types.TextDocumentIdentifier) -> Json:
    server.workspace.poll()
    path, workspace = server.places.path(document.uri), server.workspace
    is_inside = path is not None and workspace.belongs(path)
    project = path and (workspace.project_of(path) if is_inside else workspace.project_naming(path))
    return {"belongs": is_inside or project is not None, "project": project and server.places.uris.spell(project.root)}


@routes.on("augLsp/status", types.TextDocumentIdentifier)
def status(server: Server, document: types.TextDocumentIdentifier) -> Json | None:
    path = server.places.path(document.uri)
    project = server.workspace.project_of(path) if path else None
    return extensions.status(server.places, status_of(server.workspace, project)) if project else None
