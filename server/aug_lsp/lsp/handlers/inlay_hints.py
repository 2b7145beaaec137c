"""Inlay hints."""

from lsprotocol import types

from aug_lsp.host.live_values import obstacle_hints, value_hints
from aug_lsp.ide.inlay_hints import inlay_hints
from aug_lsp.lsp import markup
from aug_lsp.lsp.routing import Waiting, routes
from aug_lsp.lsp.server import Server


@routes.on(types.TEXT_DOCUMENT_INLAY_HINT, types.InlayHintParams, otherwise=[])
def hints(server: Server, params: types.InlayHintParams) -> Waiting[list[types.InlayHint]]:
    path = server.path(params.text_document)
    workspace, live = server.workspace, server.session.live
    if (arrival := live.arrival(path)) is not None:
        yield arrival
    start, end = (server.places.offset(path, place) for place in (params.range.start, params.range.end))
    found = list(value_hints(workspace, live.hinted_values(path), start, end))
    found += obstacle_hints(workspace.source(path), live.obstacles(path), start, end)
    if workspace.preferences.inferred_hints:
        found += inlay_hints(server.snapshot, path, start, end)
    as_markdown = server.client.capabilities.renders_markdown("textDocument.hover.contentFormat")
    return [
        types.InlayHint(
            server.places.position(path, hint.offset),
            hint.label,
            tooltip=markup.documentation(hint.tooltip, as_markdown),
            padding_left=True,
        )
        for hint in sorted(found, key=lambda hint: hint.offset)
    ]
