"""Classifies each name in a source file for highlighting, and marks ownership and calls into C."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.ide.names.in_source import resolvers_mentioning
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import Input, Member, ModulePath, Occurrence, Role, Target, node_of
from aug_lsp.ide.outline import KIND_OF_FORM
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.names.variables import Binding, BindingKind
from aug_lsp.syntax import nodes

_TYPE_OF_FORM = {form: kind.value for form, kind in KIND_OF_FORM.items()}
_TYPE_OF_FORM |= {Form.INTERCEPTOR: "decorator", Form.COMPOSITION: "namespace"}
_TYPE_OF_BINDING = {
    BindingKind.LOCAL: "variable",
    BindingKind.PARAMETER: "parameter",
    BindingKind.FIELD: "property",
    BindingKind.TYPE_PARAMETER: "typeParameter",
}
TYPES = tuple(dict.fromkeys([*_TYPE_OF_FORM.values(), *_TYPE_OF_BINDING.values(), "method"]))
MODIFIERS = ("declaration", "owned", "borrowed", "moved", "native")


class SemanticToken(Struct, frozen=True):
    location: Location
    type: str
    modifiers: tuple[str, ...]


def semantic_tokens(snapshot: Snapshot, path: Path) -> list[SemanticToken]:
    """In the order of the text. Built-in and unknown names are left to the editor's grammar."""
    if path.suffix != ".aug":
        return []
    tokens: dict[int, SemanticToken] = {}
    for resolver in resolvers_mentioning(snapshot, path, ""):
        for token in _tokens_in(snapshot, path, resolver):
            # The shorthand `f(x)` is a variable and then a label. The variable says more.
            tokens.setdefault(token.location.start, token)
    return [tokens[start] for start in sorted(tokens)]


def _tokens_in(snapshot: Snapshot, path: Path, resolver: Resolver) -> Iterator[SemanticToken]:
    bindings: dict[Target, Binding] = {target: binding for binding, target in resolver.variables.items()}
    for item in resolver.occurrences:
        if item.target is None or item.role is Role.DOCUMENTATION or item.start == item.end:
            continue
        modifiers = ["declaration"] if item.role is Role.DECLARATION else []
        binding = None if item.role is Role.LABEL else bindings.get(item.target)
        type_ = _TYPE_OF_BINDING.get(binding.kind) if binding else _type_of(snapshot, item)
        if binding and (held := _held_as(snapshot, path, resolver, binding)):
            modifiers.append(held)
            if held == "owned" and (item.start, item.end) in resolver.types.moves:
                modifiers.append("moved")
        elif isinstance(item.target, Symbol) and item.target.form is Form.EXTERN:
            modifiers.append("native")
        if type_:
            yield SemanticToken(Location(path, item.start, item.end), type_, tuple(modifiers))


def _type_of(snapshot: Snapshot, item: Occurrence) -> str | None:
    match item.target:
        case Symbol():
            return _TYPE_OF_FORM[item.target.form]
        case Input():
            return "parameter"
        case Member():
            return "method" if isinstance(node_of(snapshot, item.target), nodes.Function) else "property"
        case ModulePath() if item.text.isidentifier():
            return "namespace"
    return None


def _held_as(snapshot: Snapshot, path: Path, resolver: Resolver, binding: Binding) -> str | None:
    if binding.modifier and binding.modifier.text in ("own", "borrow"):
        return "owned" if binding.modifier.text == "own" else "borrowed"
    if binding.kind is BindingKind.PARAMETER and binding.written_type:
        # A resource that is passed without `own` stays the caller's.
        declared = scope(snapshot, path).get(binding.written_type.name.text)
        return "borrowed" if isinstance(declared, Symbol) and declared.form is Form.RESOURCE else None
    return "owned" if binding.name in resolver.types.owned else None
