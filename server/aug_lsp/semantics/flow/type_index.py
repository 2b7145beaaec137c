"""Types and walks one declaration, example or repaired line for the editor."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.bodies import walk_body, walk_loose_items
from aug_lsp.semantics.names.scopes import resolve_names
from aug_lsp.semantics.names.symbols import Symbol, form_of
from aug_lsp.semantics.types.infer.bodies import infer_body, infer_loose_items, units
from aug_lsp.semantics.types.infer.files import inferred_result
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.outline import OutlineReader
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes


class FileIndex(Struct, frozen=True):
    types: dict[nodes.Node, Type]
    """The known types of the expressions, and of the names that declare variables."""
    owned: set[nodes.Name]
    """The names that declare owned variables."""
    moves: set[tuple[int, int]]
    """The start and end of each expression that moves an owned variable."""

    def of(self, node: nodes.Node) -> Type:
        return self.types.get(node, UNTYPED)


def index_of(snapshot: Snapshot, path: Path, items: Sequence[nodes.Item]) -> FileIndex:
    """Analyses items in a file's scope. They need not be the file's own, so an example or a repaired line works."""
    file = FileContext(snapshot, path, resolve_names(items), partial(inferred_result, snapshot, path))
    reader, bodies = OutlineReader(snapshot, path), []
    for item in items:
        if isinstance(item, nodes.Function | nodes.Class | nodes.Interface):
            symbol = Symbol(path, item.name.text, form_of(item))
            file.lookup.assume(symbol, reader.entry(symbol, item))
            bodies += [walk_body(file, infer_body(file, unit)) for unit in units(file, symbol, item)]
    bodies += walk_loose_items(file, items, infer_loose_items(file, items))
    types = {node: type_ for body in bodies for node, type_ in body.typed.types.items() if type_.is_known}
    moves = {(node.start, node.end) for body in bodies for node in body.moves}
    return FileIndex(types, {name for body in bodies for name in body.owned}, moves)
