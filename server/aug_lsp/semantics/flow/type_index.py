"""Records the type of each name and expression for the editor, in a second walk that checking never needs."""

from collections.abc import Sequence
from pathlib import Path

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.bodies import units, walk_loose_items, walk_unit
from aug_lsp.semantics.flow.inference import consult_result, walked
from aug_lsp.semantics.flow.walk import FileContext, FileIndex
from aug_lsp.semantics.names.scopes import resolve_names
from aug_lsp.semantics.names.symbols import Symbol, form_of
from aug_lsp.semantics.types.outline import OutlineReader
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes


def index_of(snapshot: Snapshot, path: Path, items: Sequence[nodes.Item]) -> FileIndex:
    """Walk items in a file's scope. They need not be the file's own, so an example or a repaired line works."""

    def inferred_result(key: Key) -> Type:
        if key.symbol.path != path:
            return consult_result(snapshot, path, key)
        body = walked(snapshot, path).bodies.get(key)
        return body.result if body else UNTYPED

    file, reader = FileContext(snapshot, path, resolve_names(items), inferred_result), OutlineReader(snapshot, path)
    file.index = index = FileIndex()
    for item in items:
        if isinstance(item, nodes.Function | nodes.Class | nodes.Interface):
            symbol = Symbol(path, item.name.text, form_of(item))
            file.lookup.assume(symbol, reader.entry(symbol, item))
            for unit in units(file, symbol, item):
                walk_unit(file, unit)
    walk_loose_items(file, items)
    return index
