"""lsprotocol refuses a whole message over any flaw, even in a part that we never read. These hooks forgive some."""

from typing import TYPE_CHECKING, Any

from lsprotocol import types
from lsprotocol.converters import get_converter

if TYPE_CHECKING:
    from cattrs import Converter

_LARGEST_INTEGER = 2**31 - 1


def lenient_converter() -> "Converter":
    converter = get_converter()
    converter.register_structure_hook(types.Position, _position)
    converter.register_structure_hook(types.TextDocumentItem, _document)
    converter.register_structure_hook(types.CodeActionContext, _action_context)
    return converter


def _position(value: Any, _: type) -> types.Position:
    """Clamps a position, since clients write "the end" as the largest number of their own language."""
    return types.Position(*(min(max(int(value[key]), 0), _LARGEST_INTEGER) for key in ("line", "character")))


def _document(value: Any, _: type) -> types.TextDocumentItem:
    return types.TextDocumentItem(value["uri"], "", value.get("version") or 0, value["text"])


def _action_context(value: Any, _: type) -> types.CodeActionContext:
    """Keeps only `only`. The diagnostics are not needed, and may be another server's and malformed."""
    return types.CodeActionContext([], [str(kind) for kind in value.get("only") or ()])
