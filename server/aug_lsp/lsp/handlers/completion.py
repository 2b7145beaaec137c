"""Completion and signature help."""

from lsprotocol import types

from aug_lsp.base.text import Location
from aug_lsp.ide.completion import complete
from aug_lsp.ide.results import SignatureHelp, SignatureParameter
from aug_lsp.ide.signature_help import signature_help
from aug_lsp.lsp import markup
from aug_lsp.lsp.connection import Encoded
from aug_lsp.lsp.edits import text_edit
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server

_SIGNATURE = "textDocument.signatureHelp.signatureInformation"


@routes.on(types.TEXT_DOCUMENT_COMPLETION, types.TextDocumentPositionParams)
def completions(server: Server, params: types.TextDocumentPositionParams) -> Encoded:
    """Builds the list as plain JSON: lsprotocol's classes would take longer than finding the items."""
    path, offset = server.cursor(params)
    has_snippets = server.client.capabilities.has("textDocument.completion.completionItem.snippetSupport")
    found = complete(server.snapshot, path, offset, templates=has_snippets)
    as_markdown = server.client.capabilities.renders_markdown(
        "textDocument.completion.completionItem.documentationFormat"
    )
    encode = server.connection.encode
    starts = {found.start, *(item.start for item in found.items if item.start is not None)}
    ranges = {start: encode(server.places.range(Location(path, start, found.end))) for start in starts}
    items = []
    for rank, item in enumerate(found.items):
        replaced = ranges[found.start if item.start is None else item.start]
        snippet = item.snippet if has_snippets else None
        text = snippet or (item.label if item.text is None else item.text)
        fields = {
            "label": item.label,
            "kind": markup.completion_kind(item.kind).value,
            "sortText": f"{rank:05}",
            "textEdit": {"range": replaced, "newText": text},
            "insertTextFormat": snippet and types.InsertTextFormat.Snippet.value,
            # Plain text carries its own indentation, to which an editor would add the line's.
            "insertTextMode": not snippet and "\n" in text and types.InsertTextMode.AsIs.value,
            "detail": item.detail,
            "filterText": item.filter_text,
            "documentation": item.documentation and encode(markup.content(item.documentation, as_markdown)),
            "additionalTextEdits": [encode(text_edit(server, edit)) for edit in item.other_edits],
        }
        items.append({key: value for key, value in fields.items() if value})
    return Encoded(isIncomplete=found.incomplete, items=items)


@routes.on(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.TextDocumentPositionParams)
def signature(server: Server, params: types.TextDocumentPositionParams) -> types.SignatureHelp | None:
    found = signature_help(server.snapshot, *server.cursor(params))
    if found is None:
        return None
    as_markdown = server.client.capabilities.renders_markdown(f"{_SIGNATURE}.documentationFormat")
    parameters = [
        types.ParameterInformation(_label(server, found, each), markup.documentation(each.documentation, as_markdown))
        for each in found.parameters
    ]
    information = types.SignatureInformation(
        found.label, markup.documentation(found.documentation, as_markdown), parameters
    )
    # With no active parameter, send an index out of range. Omitting it would highlight the first.
    return types.SignatureHelp([information], 0, len(parameters) if found.active is None else found.active)


def _label(server: Server, found: SignatureHelp, parameter: SignatureParameter) -> str | tuple[int, int]:
    if server.client.capabilities.has(f"{_SIGNATURE}.parameterInformation.labelOffsetSupport"):
        return server.places.width(found.label[: parameter.start]), server.places.width(found.label[: parameter.end])
    return found.label[parameter.start : parameter.end]
