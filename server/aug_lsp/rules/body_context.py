"""The state and helpers that the rules about function bodies share while they report on one file."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from aug_lsp.base.diagnostics import Note
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Location, Span
from aug_lsp.codegen.imports import import_edit
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_document, entry_note
from aug_lsp.semantics.flow.error_chains import ErrorChains
from aug_lsp.semantics.flow.inference import Inference
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.bindings import function_entry
from aug_lsp.semantics.types.definitions import defining_name
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

_LONGEST_QUOTE = 40


class Context:
    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.snapshot = snapshot
        self.path = path
        self.module = module(snapshot, path)
        self.source = self.module.source
        self.inference = Inference(snapshot, path)
        self.chains = ErrorChains(snapshot)
        self.undefined: set[str] = set()
        """The undefined names that have been reported."""

    @cached_property
    def has_broken_import(self) -> bool:
        return any(isinstance(item, nodes.Broken) and item.words & {"import", "from"} for item in self.module.items)

    @cached_property
    def type_words(self) -> frozenset[str]:
        return frozenset(written.name.text for written in self.module.type_names)

    def at(self, span: Span) -> Location:
        return self.source.locate(span)

    def note(self, span: Span | None, message: str) -> list[Note]:
        return [Note(self.at(span), message)] if span else []

    def quote(self, span: Span, otherwise: str = "this value") -> str:
        """The code in backticks, if it is short and plain."""
        text = self.source.text(span)
        return f"`{text}`" if len(text) <= _LONGEST_QUOTE and text.isprintable() and "`" not in text else otherwise

    def declared(self, what: Key | Signature | None, message: str, label: str | None = None) -> list[Note]:
        """A note on the declaration of a function, member or parameter. Empty for a built-in."""
        key = what.key if isinstance(what, Signature) else what
        name = defining_name(self.snapshot, key, label) if key else None
        return [Note(Location(key.symbol.path, name.start, name.end), message)] if key and name else []

    def described(self, extern: Symbol, message: str, *keys: str | int) -> list[Note]:
        """A note on a value in an extern's descriptor entry; on the entry itself if the value is not written."""
        entry = function_entry(self.snapshot, extern)
        package = package_of(self.snapshot, extern.path)
        return [entry_note(descriptor_document(self.snapshot, package), entry, message, *keys)] if entry else []


def after_gap(skipped: int, message: str) -> str:
    """Prefixes a note in a call chain with the number of calls that were left out before it."""
    return f"{skipped:,} {'call' if skipped == 1 else 'calls'} further on, {message}" if skipped else message


def imports_to_name(context: Context, types: Iterable[Type], path: Path | None = None) -> list[Edit] | None:
    """The imports that `path` (by default the checked file) needs to write `types`. None if one is impossible."""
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
