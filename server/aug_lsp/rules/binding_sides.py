"""Builds notes and fixes on either side of a binding: the extern's declaration or its descriptor entry."""

from collections.abc import Callable, Iterable
from typing import Any

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Location, Span
from aug_lsp.codegen.august import set_clause
from aug_lsp.codegen.entries import EntryWriter, NotDescribable
from aug_lsp.codegen.imports import imports_for
from aug_lsp.contract.entries import Pointer, View
from aug_lsp.contract.json.edits import set_value
from aug_lsp.rules.context import Context
from aug_lsp.rules.json_files import descriptor_document, entry_note
from aug_lsp.semantics.native.bindings import Binding


class Sides:
    """Create this only for a finding: it reads the descriptor's text, so the check then reruns on any edit there."""

    def __init__(self, context: Context, binding: Binding) -> None:
        self.context = context
        self.declaration = binding.declaration
        self.source = context.source
        self.document = descriptor_document(context.snapshot, context.package)
        self.entry = binding.entry
        self.name = binding.entry.name
        self.signature = binding.declaration.signature

    def at(self, span: Span) -> Location:
        return self.source.locate(span)

    def pointer(self, *steps: str | int) -> Pointer:
        return (*self.entry.pointer, *steps)

    def note(self, message: str, *steps: str | int) -> Note:
        return entry_note(self.document, self.entry, message, *steps)

    def fix_declaration(self, title: str, edits: Iterable[Edit], needs: Iterable[str | None] = ()) -> Fix | None:
        """A fix of the declaration that also imports `needs`, given as `module.Name`. None if it cannot."""
        imports = imports_for(self.context.snapshot, self.context.path, filter(None, needs))
        return None if imports is None else Fix(title, (*imports, *edits))

    def fix_clause(self, keyword: str, clause: str | None, needs: str | None = None) -> Fix | None:
        """A fix that gives the declaration this clause, or takes it away."""
        title = f"Declare `{clause}`" if clause else f"Remove the `{keyword}` clause"
        return self.fix_declaration(title, [set_clause(self.source, self.signature, keyword, clause)], [needs])

    def fix_entry(self, title: str, edits: Callable[[EntryWriter], Iterable[Edit]]) -> Fix | None:
        """A fix of the entry, or None if no entry can describe the declaration."""
        try:
            return Fix(title, tuple(edits(EntryWriter(self.context.snapshot, self.context.path))))
        except NotDescribable:
            return None

    def replace_view(self, old: View, new: dict[str, Any], *steps: str | int) -> tuple[Edit, ...]:
        """Replaces a parameter or result in the entry, keeping its label and any bounds that still apply."""
        bounds = {"minimum": old.minimum, "maximum": old.maximum} if new["kind"] in ("i32", "i64") else {}
        kept = {key: value for key, value in {"name": old.name or None, **bounds}.items() if value is not None}
        return set_value(self.document, self.pointer(*steps), new | kept)
