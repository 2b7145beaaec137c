"""The editor's settings, whether it sends them or has to be asked."""

from concurrent.futures import Future
from typing import Any

from lsprotocol import types

from aug_lsp.base.diagnostics import Severity
from aug_lsp.host.preferences import SECTION, read_preferences
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server


@routes.on(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def change_settings(server: Server, params: object) -> None:
    settings = params.get("settings") if isinstance(params, dict) else None
    if settings or not server.client.capabilities.has("workspace.configuration"):
        apply_settings(server, settings)
    else:
        fetch_settings(server)


def fetch_settings(server: Server) -> None:
    def apply(answer: Future[Any]) -> None:
        is_current = answer is server.awaited_settings and answer.exception() is None
        if is_current and isinstance(sections := answer.result(), list) and sections:
            apply_settings(server, sections[0])

    if server.client.capabilities.has("workspace.configuration"):
        asked = server.connection.ask(types.WORKSPACE_CONFIGURATION, {"items": [{"section": SECTION}]})
        server.awaited_settings = asked
        asked.add_done_callback(lambda answer: server.session.scheduler.post(lambda: apply(answer)))


def apply_settings(server: Server, settings: object) -> None:
    server.awaited_settings = None
    preferences, faults = read_preferences(server.initial_options, settings)
    for fault in faults:
        server.session.feedback.say_once(Severity.WARNING, fault)
    if preferences != server.workspace.preferences:
        server.workspace.set_preferences(preferences)
        server.client.refresh_hints()
        server.client.refresh_lenses()
