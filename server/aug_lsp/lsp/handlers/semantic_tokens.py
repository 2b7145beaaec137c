"""Semantic tokens."""

from lsprotocol import types

from aug_lsp.ide.semantic_tokens import MODIFIERS, TYPES, semantic_tokens
from aug_lsp.lsp.connection import Encoded
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server

LEGEND = {"tokenTypes": list(TYPES), "tokenModifiers": list(MODIFIERS)}


@routes.on(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensParams)
def all_tokens(server: Server, params: types.SemanticTokensParams) -> Encoded:
    """Five numbers for each token, whose place is relative to that of the one before."""
    data: list[int] = []
    previous = types.Position(0, 0)
    for token in semantic_tokens(server.snapshot, server.path(params.text_document)):
        span = server.places.range(token.location)
        lines = span.start.line - previous.line
        columns = span.start.character - (0 if lines else previous.character)
        modifiers = sum(1 << MODIFIERS.index(name) for name in token.modifiers)
        data += (lines, columns, span.end.character - span.start.character, TYPES.index(token.type), modifiers)
        previous = span.start
    return Encoded(data=data)
