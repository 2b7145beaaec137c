"""Text and icons, in the forms that the client can show."""

from lsprotocol import types
from lsprotocol.types import CompletionItemKind, SymbolKind

from aug_lsp.ide.results import ItemKind, Text

_ICONS = {
    ItemKind.FUNCTION: (SymbolKind.Function, CompletionItemKind.Function),
    ItemKind.METHOD: (SymbolKind.Method, CompletionItemKind.Method),
    ItemKind.CLASS: (SymbolKind.Class, CompletionItemKind.Class),
    ItemKind.STRUCT: (SymbolKind.Struct, CompletionItemKind.Struct),
    ItemKind.INTERFACE: (SymbolKind.Interface, CompletionItemKind.Interface),
    ItemKind.ENUM: (SymbolKind.Enum, CompletionItemKind.Enum),
    ItemKind.FIELD: (SymbolKind.Field, CompletionItemKind.Field),
    ItemKind.VARIABLE: (SymbolKind.Variable, CompletionItemKind.Variable),
    ItemKind.PROPERTY: (SymbolKind.Property, CompletionItemKind.Property),
    ItemKind.VALUE: (SymbolKind.Constant, CompletionItemKind.Value),
    ItemKind.KEYWORD: (SymbolKind.Constant, CompletionItemKind.Keyword),
    ItemKind.MODULE: (SymbolKind.Module, CompletionItemKind.Module),
    ItemKind.FOLDER: (SymbolKind.Package, CompletionItemKind.Folder),
    ItemKind.SNIPPET: (SymbolKind.Constant, CompletionItemKind.Snippet),
    ItemKind.TEST: (SymbolKind.Method, CompletionItemKind.Method),
}


def content(text: Text, as_markdown: bool) -> types.MarkupContent:
    if as_markdown:
        return types.MarkupContent(types.MarkupKind.Markdown, text.markdown)
    return types.MarkupContent(types.MarkupKind.PlainText, text.plain)


def documentation(text: Text | None, as_markdown: bool) -> types.MarkupContent | None:
    return None if text is None else content(text, as_markdown)


def symbol_kind(kind: ItemKind) -> SymbolKind:
    return _ICONS[kind][0]


def completion_kind(kind: ItemKind) -> CompletionItemKind:
    return _ICONS[kind][1]
