"""The one argument of a check of a source file: what is known about the file, and ways to point into it and fix it."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.edits import Edit, insert, replace
from aug_lsp.base.text import Location, Span
from aug_lsp.project.layout import MAIN
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_document, entry_note
from aug_lsp.semantics.declarations.places import TypeScopes
from aug_lsp.semantics.flow.inference import Inference
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.symbols import Meaning, Symbol
from aug_lsp.semantics.names.variables import Binding
from aug_lsp.semantics.native.bindings import function_entry
from aug_lsp.semantics.types.definitions import defining_name
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

if TYPE_CHECKING:
    from aug_lsp.semantics.declarations.contracts import Contracts
    from aug_lsp.semantics.flow.error_chains import ErrorChains

Item = TypeVar("Item", bound=nodes.Node)
_LONGEST_QUOTE = 40


class Context:
    """Each check gets its own. The costly parts are made on first use."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.snapshot = snapshot
        self.path = path
        self.package = package_of(snapshot, path)
        self.module = module(snapshot, path)
        self.source = self.module.source
        self.is_loose = self.package.kind == "loose"
        """True outside any project, where it is not known which names a file can import."""
        self.is_main = path.name == MAIN and path.parent == self.package.root
        self._reported: set[Hashable] = set()

    @cached_property
    def inference(self) -> Inference:
        return Inference(self.snapshot, self.path)

    @property
    def lookup(self) -> Lookup:
        return self.inference.lookup

    @cached_property
    def contracts(self) -> "Contracts":
        from aug_lsp.semantics.declarations.contracts import Contracts

        return Contracts(self.inference)

    @cached_property
    def chains(self) -> "ErrorChains":
        from aug_lsp.semantics.flow.error_chains import ErrorChains

        return ErrorChains(self.snapshot)

    @cached_property
    def _type_scopes(self) -> TypeScopes:
        return TypeScopes(self.snapshot, self.path)

    def items(self, kind: type[Item]) -> list[Item]:
        """The file's top-level items of one kind."""
        return [item for item in self.module.items if type(item) is kind]

    def resolve(self, written: nodes.TypeName) -> Type:
        return self._type_scopes.at(written).resolve(written)

    def meaning(self, name: nodes.Name) -> Meaning | None:
        """What a name means at the top level of the file. None if it certainly means nothing."""
        return lookup(scope(self.snapshot, self.path), name.text)

    def binding(self, node: nodes.Node | None) -> Binding | None:
        """The variable or type parameter, if the node is the name of one."""
        return file_scopes(self.snapshot, self.path).bindings.get(node) if isinstance(node, nodes.Name) else None

    def is_first(self, *cause: Hashable) -> bool:
        """True if the check has not asked about this cause before, so that one cause gives one finding."""
        is_new = cause not in self._reported
        self._reported.add(cause)
        return is_new

    # Places and notes

    def at(self, span: Span) -> Location:
        return self.source.locate(span)

    def keyword(self, node: nodes.Node, word: str) -> Location:
        """The place of the keyword that begins a long statement or expression."""
        return Location(self.path, node.start, node.start + len(word))

    def quote(self, span: Span, otherwise: str = "this value") -> str:
        """The code in backticks, if it is short and plain."""
        text = self.source.text(span)
        return f"`{text}`" if len(text) <= _LONGEST_QUOTE and text.isprintable() and "`" not in text else otherwise

    def note(self, span: Span | None, message: str, path: Path | None = None) -> list[Note]:
        """A note on a part of this file, or of the one at `path`. Empty without a part."""
        return [Note(Location(path or self.path, span.start, span.end), message)] if span else []

    def declared(
        self, what: Symbol | Key | Signature | None, message: str = "declared here", label: str | None = None
    ) -> list[Note]:
        """A note on the name of a declaration, a member or a parameter. Empty for a built-in."""
        key = what.key if isinstance(what, Signature) else Key(what) if isinstance(what, Symbol) else what
        return self.note(defining_name(self.snapshot, key, label), message, key.symbol.path) if key else []

    def described(self, extern: Symbol, message: str, *keys: str | int) -> list[Note]:
        """A note on a value in an extern's descriptor entry; on the entry itself if the value is not written."""
        entry = function_entry(self.snapshot, extern)
        package = package_of(self.snapshot, extern.path)
        return [entry_note(descriptor_document(self.snapshot, package), entry, message, *keys)] if entry else []

    # Fixes

    def insertion(self, title: str, offset: int, text: str, *, safe: bool = False) -> Fix:
        return Fix(title, (insert(self.source, offset, text),), safe)

    def replacement(self, title: str, span: Span, text: str) -> Fix:
        return Fix(title, (replace(self.source, span, text),))

    def respell(self, name: nodes.Name, suggestion: str | None) -> Fix | None:
        return self.replacement(f"Change to `{suggestion}`", name, suggestion) if suggestion else None

    def fix_naming(self, types: Iterable[Type], title: str, *edits: Edit) -> Fix | None:
        """A fix whose edits write `types` into one file, with the imports for them. None if one is impossible."""
        from aug_lsp.codegen.imports import imports_to_name

        imports = imports_to_name(self.snapshot, edits[0].path, types) if edits else None
        return None if imports is None else Fix(title, (*imports, *edits))
