"""Start, folders and shutdown."""

import os
from pathlib import Path

from lsprotocol import types

from aug_lsp import __version__
from aug_lsp.host.preferences import SECTION, asks_for_restriction
from aug_lsp.ide.completion import TRIGGERS
from aug_lsp.lsp.capabilities import Capabilities
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.handlers.configuration import apply_settings, fetch_settings
from aug_lsp.lsp.handlers.editing import ACTION_KINDS
from aug_lsp.lsp.handlers.semantic_tokens import LEGEND
from aug_lsp.lsp.routing import Refused, commands, routes
from aug_lsp.lsp.server import Phase, Server
from aug_lsp.project.native_code import CODE_SUFFIXES

_CODE = ",".join(sorted(suffix[1:] for suffix in CODE_SUFFIXES))
_WATCHED = f"**/*.{{aug,json,toml,yaml,so,dylib,dll,a,{_CODE}}}"


@routes.on(types.INITIALIZE)
def initialize(server: Server, params: object) -> Json:
    if server.phase is not Phase.STARTING:
        raise Refused("The server is already initialised.", types.ErrorCodes.InvalidRequest)
    given: Json = params if isinstance(params, dict) else {}
    server.client.capabilities = Capabilities(given.get("capabilities"))
    server.places.unit = server.client.capabilities.unit
    server.initial_options = given.get("initializationOptions")
    server.workspace.is_restricted = asks_for_restriction(server.initial_options)
    server.links.change_folders(_initial_folders(given))
    server.watch_parent(given.get("processId"))
    server.phase = Phase.SERVING
    return {"capabilities": _offer(server), "serverInfo": {"name": "aug-lsp", "version": __version__}}


@routes.on(types.INITIALIZED)
def begin_serving(server: Server, _: object) -> None:
    if server.session.is_active:
        return
    server.session.is_active = True
    apply_settings(server, None)
    fetch_settings(server)
    wanted = {
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: {"watchers": [{"globPattern": _WATCHED}]},
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: {"section": SECTION},
    }
    registrations = [
        {"id": method, "method": method, "registerOptions": options}
        for method, options in wanted.items()
        if server.client.capabilities.has(f"{method.replace('/', '.')}.dynamicRegistration")
    ]
    if registrations:
        server.connection.ask(types.CLIENT_REGISTER_CAPABILITY, {"registrations": registrations})


@routes.on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, types.DidChangeWorkspaceFoldersParams)
def change_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    event = params.event
    server.links.change_folders([each.uri for each in event.added], [each.uri for each in event.removed])


@routes.on(types.SHUTDOWN)
def shut_down(server: Server, _: object) -> None:
    server.phase = Phase.SHUT_DOWN
    server.session.is_active = False
    server.session.runner.close()


def _offer(server: Server) -> Json:
    moved = [{"glob": "**/*.aug", "matches": "file"}, {"glob": "**", "matches": "folder"}]
    file_filters = {"filters": [{"scheme": "file", "pattern": pattern} for pattern in moved]}
    can_prepare = server.client.capabilities.has("textDocument.rename.prepareSupport")
    return {
        "positionEncoding": server.places.unit.value,
        "textDocumentSync": {"openClose": True, "change": types.TextDocumentSyncKind.Full, "save": True},
        "hoverProvider": True,
        "definitionProvider": True,
        "declarationProvider": True,
        "implementationProvider": True,
        "referencesProvider": True,
        "documentHighlightProvider": True,
        "documentSymbolProvider": True,
        "workspaceSymbolProvider": True,
        "foldingRangeProvider": True,
        "callHierarchyProvider": True,
        "semanticTokensProvider": {"legend": LEGEND, "full": True},
        "inlayHintProvider": True,
        "codeLensProvider": {"resolveProvider": False},
        "completionProvider": {"triggerCharacters": list(TRIGGERS)},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "renameProvider": {"prepareProvider": True} if can_prepare else True,
        "codeActionProvider": {"codeActionKinds": ACTION_KINDS, "resolveProvider": True},
        "executeCommandProvider": {"commands": list(commands)},
        "workspace": {
            "workspaceFolders": {"supported": True, "changeNotifications": True},
            "fileOperations": {"willRename": file_filters, "didRename": file_filters, "didDelete": file_filters},
        },
    }


def _initial_folders(params: Json) -> list[object]:
    folders, root_path = params.get("workspaceFolders"), params.get("rootPath")
    if isinstance(folders, list) and folders:
        return [folder.get("uri") for folder in folders if isinstance(folder, dict)]
    if not params.get("rootUri") and isinstance(root_path, str) and os.path.isabs(root_path):
        return [Path(root_path).as_uri()]
    return [params.get("rootUri")]
