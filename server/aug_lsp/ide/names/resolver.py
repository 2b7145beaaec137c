"""Lists every name in one declaration with its target: a variable, a member, a label or a top-level declaration."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from aug_lsp.ide.names.in_imports import names_in_export, names_in_import
from aug_lsp.ide.names.in_markup import component_tags
from aug_lsp.ide.names.targets import (
    Input,
    Local,
    Member,
    Occurrence,
    Role,
    Target,
    field_target,
    key_of,
    labels_of,
)
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.type_index import FileIndex, index_of
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.scopes import resolve_names
from aug_lsp.semantics.names.symbols import UNKNOWN, Builtin, Symbol, form_of
from aug_lsp.semantics.names.variables import Binding, BindingKind
from aug_lsp.semantics.types.arguments import match_arguments
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import doc_comment
from aug_lsp.syntax.walk import children

_DOC_REFERENCE = re.compile(rb"(?:@(param|throws|exception|see)|\{@link)[ \t]+(\w+)")


class Resolver:
    """Reads items that share a scope: one declaration, the statements of main.aug, or an example.

    The module need not be the snapshot's own version of its file.
    """

    def __init__(self, snapshot: Snapshot, parsed: nodes.Module, items: Sequence[nodes.Item]) -> None:
        self.occurrences: list[Occurrence] = []
        self.variables: dict[Binding, Local | Input | Member] = {}
        """The target of each variable, field and type parameter."""
        self.unmatched_calls: list[nodes.Call] = []
        """Calls of methods that could not be identified."""
        self.unmatched_copies: list[nodes.With] = []
        """Copies of records that could not be identified."""
        self.owner: Symbol | None = None
        self.parsed = parsed
        self.items = items
        self.lookup = Lookup(snapshot)
        self._snapshot = snapshot
        self._path = parsed.source.path
        self._names = scope(snapshot, self._path)
        self._scopes = resolve_names(items)
        self._method: str | None = None
        """The name of the method being visited."""
        self._visit_all(items)

    @cached_property
    def types(self) -> FileIndex:
        """The typed model of the items, which is built when first asked for."""
        return index_of(self._snapshot, self._path, self.items)

    def binding_of(self, target: Target | None) -> Binding | None:
        return next((binding for binding, meant in self.variables.items() if meant == target), None)

    def variables_at(self, offset: int) -> dict[str, Binding]:
        return {item.name.text: item for item in self._scopes.visible_at(offset) if item.kind is not BindingKind.SELF}

    def _visit_all(self, found: Iterable[nodes.Node]) -> None:
        for node in found:
            self._visit(node)

    def _visit(self, node: nodes.Node) -> None:
        match node:
            # Any other `Name` is a keyword or a title, or is noted with the node that holds it.
            case nodes.Name() if node in self._scopes.bindings or node in self._scopes.free:
                self._value(node)
            case nodes.TypeName():
                self._note(node.name, Role.TYPE, self._target(node.name))
                self._visit_all(node.arguments)
            case nodes.Member():
                self._member(node)
            case nodes.Call():
                self._call(node)
            case nodes.With():
                self._visit(node.record)
                record = self.types.of(node.record).symbol
                self.unmatched_copies += [] if record else [node]
                self._arguments(node.replacements, record)
            case nodes.Markup():
                self._markup(node)
            case nodes.RecordPattern():
                self._record_pattern(node, self.types.of(node).symbol)
            case nodes.Import():
                self.occurrences += names_in_import(self._snapshot, self._path, node)
            case nodes.Export():
                self.occurrences += names_in_export(self._snapshot, self._path, node)
            case nodes.Include():
                self._note(node.name, Role.TYPE, self._global(node.name))
            case nodes.Annotation():
                self._annotation(node)
            case nodes.EffectPath():
                self._effect(node.parts)
            case nodes.Parameter(storage=nodes.Name()) if self.owner:
                self._note(node.name, Role.DECLARATION, field_target(self.owner, node))
                self._visit_all(children(node))
            case nodes.Function() if self.owner:
                self._method = node.name.text
                self._declaration(node, Member(self.owner, node.name.text))
                self._method = None
            case _ if isinstance(node, nodes.Declaration):
                self.owner = Symbol(self._path, node.name.text, form_of(node))
                self._declaration(node, self.owner)
            case _:
                self._visit_all(children(node))

    # Declarations

    def _declaration(self, node: nodes.Declaration, target: Symbol | Member) -> None:
        self._note(node.name, Role.DECLARATION, target)
        if isinstance(node, nodes.Forward):
            self._note(node.target, Role.CALLEE, self._global(node.target))
        self._visit_all(children(node))
        self._documentation(node, target)

    def _effect(self, parts: Sequence[nodes.Name]) -> None:
        first, second = parts[0], parts[1] if parts[1:] else None
        if first.text == "C":
            if second:
                self._note(second, Role.EFFECT, self._global(second))
            return
        variable = self._scopes.bindings.get(first)
        if first.text != "self":
            self._note(first, Role.EFFECT, self._target(first))
        holder: Target | None = self._global(first)
        if first.text == "self":
            holder = self.owner
        elif variable is not None and variable.written_type is not None:
            holder = self._global(variable.written_type.name)
        for part in parts[1:]:
            self._note(part, Role.MEMBER, self._member_in(_instance(holder), part.text))
            field = self.lookup.field(_instance(holder), part.text)
            holder = field.type.symbol if field else None

    def _annotation(self, node: nodes.Annotation) -> None:
        interceptor = self._global(node.name)
        self._note(node.name, Role.TYPE, interceptor)
        self._visit_all(node.type_arguments)
        self._arguments(node.arguments, self._member_in(_instance(interceptor), "around"))

    def _documentation(self, node: nodes.Node, callee: Symbol | Member) -> None:
        doc = doc_comment(self.parsed, node)
        if doc is None:
            return
        for found in _DOC_REFERENCE.finditer(self.parsed.source.data, doc.comment.start, doc.comment.end):
            name = nodes.Name(*found.span(2), found[2].decode())
            if found[1] == b"param":
                target: Target | None = self._labels(callee).get(name.text)
            else:
                target = self._global(name)
            if target is not None:
                self._note(name, Role.DOCUMENTATION, target)

    # Expressions

    def _value(self, name: nodes.Name, shorthand: str | None = None) -> None:
        binding = self._scopes.bindings.get(name)
        is_declaration = binding is not None and binding.name is name
        role = Role.DECLARATION if is_declaration else Role.ASSIGNED if name in self._scopes.writes else Role.VALUE
        self._note(name, role, self._target(name), shorthand)

    def _member(self, node: nodes.Member) -> Member | Builtin | None:
        self._visit(node.receiver)
        target = self._member_in(self.types.of(node.receiver), node.name.text)
        self._note(node.name, Role.MEMBER, target)
        return target

    def _member_in(self, type_: Type, name: str) -> Member | Builtin | None:
        """A member of a built-in type is a `Builtin` such as `List.get`."""
        method = self.lookup.method(type_, name)
        found = self.lookup.field(type_, name) or (method and method[0])
        if found is None:
            return None
        return Member(found.key.symbol, name) if found.key else Builtin(f"{type_.name}.{name}")

    def _call(self, node: nodes.Call) -> None:
        callee: Target | None = None
        if isinstance(node.callee, nodes.Name):
            callee = self._global(node.callee)
            self._note(node.callee, Role.CALLEE, callee)
            callee = self.lookup.follow_forwards(callee) if isinstance(callee, Symbol) else callee
            if node.callee.text == "next" and self.owner:
                callee = self._member_in(_instance(self.owner), "around")
        elif isinstance(node.callee, nodes.Member):
            callee = self._member(node.callee)
            self.unmatched_calls += [] if callee else [node]
        else:
            self._visit(node.callee)
        self._visit_all(node.type_arguments)
        self._arguments(node.arguments, callee)

    def _markup(self, node: nodes.Markup) -> None:
        for tag, attributes in component_tags(self.parsed.source, node):
            component = self._global(tag)
            self._note(tag, Role.TAG, component)
            labels = self._labels(self.lookup.follow_forwards(component)) if isinstance(component, Symbol) else {}
            for attribute in attributes:
                self._note(attribute, Role.LABEL, labels.get(attribute.text))
        self._visit_all(node.holes)

    def _arguments(self, arguments: Sequence[nodes.Argument], callee: Target | None) -> None:
        if isinstance(callee, Member):
            signature = self.lookup.signature(key_of(callee))
        else:
            signature = self.lookup.function(callee) if isinstance(callee, Symbol | Builtin) else None
        labels, parameters = self._labels(callee), signature.parameters if signature else ()
        for argument in match_arguments(arguments, parameters).arguments:
            label, value = argument.label, argument.node.value
            if label is value and (argument.parameter or not parameters):
                self._value(label, "=")
                self._note(label, Role.LABEL, labels.get(label.text), "=")
                continue
            if label is not None and label is not value:
                built_in = Builtin(f"{callee.name}.{label.text}") if isinstance(callee, Builtin) else None
                self._note(label, Role.LABEL, built_in or labels.get(label.text))
            self._visit(value)

    def _labels(self, callee: Target | None) -> dict[str, Input | Member]:
        if not isinstance(callee, Symbol | Member):
            return {}
        return {label: target for label, (target, _) in labels_of(self._snapshot, callee).items()}

    # Variables

    def _record_pattern(self, pattern: nodes.RecordPattern, record: Symbol | None) -> None:
        for field in pattern.fields:
            if field.pattern is None:
                self._value(field.name, ":")
            else:
                self._visit(field.pattern)
            member = self._member_in(_instance(record), field.name.text)
            self._note(field.name, Role.MEMBER, member, None if field.pattern else ":")

    def _target(self, name: nodes.Name) -> Target | None:
        binding = self._scopes.bindings.get(name)
        if binding is None or binding.kind is BindingKind.SELF:
            return self._global(name)
        target: Local | Input | Member = Local(self._path, binding.name.start, name.text)
        if self.owner and binding.kind is BindingKind.FIELD:
            target = Member(self.owner, name.text)
        elif self.owner and binding.kind is BindingKind.PARAMETER:
            target = Input(self.owner, self._method, name.text)
        self.variables[binding] = target
        return target

    def _global(self, name: nodes.Name) -> Symbol | Builtin | None:
        meaning = lookup(self._names, name.text)
        return None if meaning is UNKNOWN else meaning

    def _note(self, name: nodes.Name, role: Role, target: Target | None, shorthand: str | None = None) -> None:
        self.occurrences.append(Occurrence(name.start, name.end, name.text, role, target, shorthand))


def _instance(declaration: Target | None) -> Type:
    return Type(declaration.name, declaration) if isinstance(declaration, Symbol) else UNTYPED
