"""Hover, navigation, symbols and folding."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from lsprotocol import types

from aug_lsp.base.text import Location
from aug_lsp.host.live_values import value_hover
from aug_lsp.ide import navigation, outline
from aug_lsp.ide.folding import folding_ranges
from aug_lsp.ide.hover.hover import hover
from aug_lsp.ide.results import OutlineItem, Text
from aug_lsp.lsp import markup
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server
from aug_lsp.project.snapshot import Snapshot


@routes.on(types.TEXT_DOCUMENT_HOVER, types.TextDocumentPositionParams)
def describe(server: Server, params: types.TextDocumentPositionParams) -> types.Hover | None:
    path, offset = server.cursor(params)
    live = value_hover(server.workspace, server.session.live.values(path), offset)
    parts = [part for part in (hover(server.snapshot, path, offset), live) if part is not None]
    if not parts:
        return None
    text = Text(
        "\n\n---\n\n".join(part.text.markdown for part in parts), "\n\n".join(part.text.plain for part in parts)
    )
    as_markdown = server.client.capabilities.renders_markdown("textDocument.hover.contentFormat")
    return types.Hover(markup.content(text, as_markdown), server.places.range(parts[0].location))


def _go_to(method: str, find: Callable[[Snapshot, Path, int], Iterable[Location]]) -> None:
    @routes.on(method, types.TextDocumentPositionParams, otherwise=[])
    def go(server: Server, params: types.TextDocumentPositionParams) -> list[types.Location]:
        return [server.places.location(found) for found in find(server.snapshot, *server.cursor(params))]


_go_to(types.TEXT_DOCUMENT_DEFINITION, navigation.definition)
_go_to(types.TEXT_DOCUMENT_DECLARATION, navigation.declaration)
_go_to(types.TEXT_DOCUMENT_IMPLEMENTATION, navigation.implementation)


@routes.on(types.TEXT_DOCUMENT_REFERENCES, types.ReferenceParams, otherwise=[])
def references(server: Server, params: types.ReferenceParams) -> list[types.Location]:
    path, offset = server.cursor(params)
    others = tuple(server.workspace.projects())
    found = navigation.references(server.snapshot, path, offset, params.context.include_declaration, others)
    return [server.places.location(location) for location in found]


@routes.on(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, types.TextDocumentPositionParams, otherwise=[])
def highlights(server: Server, params: types.TextDocumentPositionParams) -> list[types.DocumentHighlight]:
    path, offset = server.cursor(params)
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(server.places.range(found.location), kinds.Write if found.writes else kinds.Read)
        for found in navigation.highlights(server.snapshot, path, offset)
    ]


@routes.on(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams, otherwise=[])
def document_symbols(
    server: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    items = outline.document_symbols(server.snapshot, server.path(params.text_document))
    if server.client.capabilities.has("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"):
        return [_nested(server, item) for item in items]
    return list(_flattened(server, items, None))


@routes.on(types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams)
def workspace_symbols(server: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(
            server.places.location(found.location),
            found.name,
            markup.symbol_kind(found.kind),
            container_name=found.container,
        )
        for found in outline.workspace_symbols(server.snapshot, tuple(server.workspace.projects()), params.query)
    ]


@routes.on(types.TEXT_DOCUMENT_FOLDING_RANGE, types.FoldingRangeParams, otherwise=[])
def folds(server: Server, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    path = server.path(params.text_document)
    lines = server.workspace.source(path).editor_lines
    return [
        types.FoldingRange(lines.line_at(fold.start), lines.line_at(fold.end), kind=fold.kind)
        for fold in folding_ranges(server.snapshot, path)
    ]


def _nested(server: Server, item: OutlineItem) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        item.name,
        markup.symbol_kind(item.kind),
        server.places.range(item.location),
        server.places.range(item.name_location),
        detail=item.detail or None,
        children=[_nested(server, child) for child in item.children] or None,
    )


def _flattened(
    server: Server, items: Iterable[OutlineItem], container: str | None
) -> Iterator[types.SymbolInformation]:
    for item in items:
        location = server.places.location(item.location)
        yield types.SymbolInformation(location, item.name, markup.symbol_kind(item.kind), container_name=container)
        yield from _flattened(server, item.children, item.name)
