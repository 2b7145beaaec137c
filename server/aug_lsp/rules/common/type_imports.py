"""What a fix must import before it can write a type."""

from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.edits import Edit
from aug_lsp.codegen.imports import import_edit
from aug_lsp.rules.common.body_context import Context
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.types.types import Type


def imports_to_name(context: Context, types: Iterable[Type], path: Path | None = None) -> list[Edit] | None:
    """None when the file cannot name them all. `path` is the file being checked, unless given."""
    path = path or context.path
    known = scope(context.snapshot, path).known
    needed: dict[str, Symbol] = {}
    pending = list(types)
    while pending:
        type_ = pending.pop()
        pending += type_.arguments
        if not type_.is_known:
            return None
        if type_.symbol is None or known.get(type_.name) == type_.symbol:
            continue
        if type_.name in known or needed.setdefault(type_.name, type_.symbol) != type_.symbol:
            return None
    edits = [import_edit(context.snapshot, path, symbol) for _, symbol in sorted(needed.items())]
    return None if None in edits else list(filter(None, edits))
