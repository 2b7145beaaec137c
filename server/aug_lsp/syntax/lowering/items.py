"""Declarations, tests and the other top-level items."""

from collections.abc import Callable
from typing import Any, ClassVar

from tree_sitter import Node as Tree

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.base import NeedsDiagnosis
from aug_lsp.syntax.lowering.statements import StatementLowering

_URL_SCHEMES = ("https://", "git+https://", "git+file://")


class ItemLowering(StatementLowering):
    def item(self, tree: Tree) -> n.Item:
        lower = self._ITEMS.get(tree.type)
        return lower(self, tree) if lower else self.statement(tree)

    # Modules and bindings

    def _import(self, tree: Tree) -> n.Import:
        *names, source = self.parts(tree)
        first, *rest = self.parts(source)
        head, quoted = self.word_or_string(first), first.type == "string"
        if not quoted:
            head = self.bound_name(first)
        elif not head.text.startswith(_URL_SCHEMES):
            self.report(
                head,
                "a quoted import source begins with `https://`, `git+https://` or `git+file://`; "
                "a module is named without quotes",
            )
        return n.Import(*tree.byte_range, self.names(names), (head, *self.names(rest)), quoted)

    def _export(self, tree: Tree) -> n.Export:
        name, *sibling = self.parts(tree)
        if not sibling:
            return n.Export(*tree.byte_range, "folder", self.bound_name(name), None)
        form: Any = "export" if self.text.startswith("export", tree.start_byte) else "internal"
        return n.Export(*tree.byte_range, form, self.bound_name(name), self.bound_name(sibling[0]))

    def _binding(self, tree: Tree) -> n.Implement:
        key, implementation, *rest = self.parts(tree)
        modifiers = list(self.names(rest))
        mutable = modifiers.pop() if modifiers and modifiers[-1].text == "mutable" else None
        lifetime = modifiers[0] if modifiers else None
        return n.Implement(*tree.byte_range, self.type(key), self.type(implementation), lifetime, mutable)

    def _include(self, tree: Tree) -> n.Include:
        return n.Include(*tree.byte_range, self.bound_name(self.parts(tree)[0]))

    def _composition(self, tree: Tree) -> n.Composition:
        name, body = self.parts(tree)
        return n.Composition(*tree.byte_range, self.bound_name(name), tuple(map(self._binding, self.intact(body))))

    # Functions

    def _function(self, tree: Tree) -> n.Function:
        start, end = tree.byte_range
        parts = self.parts(tree)
        body = self.block(parts.pop()) if parts[-1].type == "block" else None
        *before, name, signature = parts
        form: Any = tree.type.removesuffix("_declaration")
        return n.Function(
            start, end, self.name(name), self._signature(signature), body, self._annotations(before), form
        )

    def _endpoint(self, tree: Tree) -> n.Function:
        self.bound_name(next(part for part in self.parts(tree) if part.type == "http_method"))
        return self._function(tree)

    def _top_level_function(self, tree: Tree) -> n.Function:
        function = self._function(tree)
        signature = function.signature
        if function.body is None and signature.end == signature.parameters.end and self.source.path.name == "main.aug":
            self.report(function.name, f"`{function.name.text}` needs a body, in braces or after `:`")
        return function

    def _extern(self, tree: Tree) -> n.Extern:
        start, end = tree.byte_range
        *before, name, signature = self.parts(tree)
        value, pure, *_ = [*(self.name(part) for part in before if part.type == "modifier"), None, None]
        return n.Extern(start, end, self.name(name), self._signature(signature), self._annotations(before), value, pure)

    def _forward(self, tree: Tree) -> n.Forward:
        name, target = self.parts(tree)
        return n.Forward(*tree.byte_range, self.name(name), self.bound_name(target))

    def _annotations(self, trees: list[Tree]) -> tuple[n.Annotation, ...]:
        return tuple([self._annotation(tree) for tree in trees if tree.type == "annotation"]) if trees else ()

    def _annotation(self, tree: Tree) -> n.Annotation:
        name, *rest = self.parts(tree)
        types = self.types(rest.pop(0)) if rest and rest[0].type == "type_arguments" else ()
        return n.Annotation(*tree.byte_range, self.name(name), types, tuple([self.argument(part) for part in rest]))

    def _signature(self, tree: Tree) -> n.Signature:
        start, end = tree.byte_range
        parts = self.parts(tree)
        type_parameters = self._type_parameters(parts.pop(0)) if self.text[start] == "<" else ()
        clauses: dict[str, Any] = {}
        for part in parts[1:]:
            slot, lower = self._CLAUSES[part.type]
            if slot in clauses:
                raise NeedsDiagnosis
            if slot:
                clauses[slot] = lower(self, part)
        return n.Signature(start, end, type_parameters, self.parameters(parts[0]), **clauses)

    def _type_parameters(self, tree: Tree) -> tuple[n.TypeParameter, ...]:
        parameters = []
        for parameter in self.parts(tree):
            parts = self.parts(parameter)
            variance = self.name(parts.pop(0)) if parts[0].type == "modifier" else None
            bounds = tuple([self.type(bound) for bound in parts[1:]])
            parameters.append(n.TypeParameter(*parameter.byte_range, self.bound_name(parts[0]), variance, bounds))
        return tuple(parameters)

    def _returns(self, tree: Tree) -> n.Returns:
        start, end = tree.byte_range
        parts = self.parts(tree)
        own = self.name(parts[0]) if len(parts) == 2 else None
        return n.Returns(start, end, self.type(parts[-1]), own, self.text[start] == "s")

    def _unless(self, tree: Tree) -> n.Unless:
        start, end = tree.byte_range
        return n.Unless(start, end, self.types(tree))

    def _effects(self, tree: Tree) -> n.Effects:
        paths = [n.EffectPath(*path.byte_range, self.names(self.parts(path))) for path in self.parts(tree)]
        return n.Effects(*tree.byte_range, tuple(paths))

    def _uses(self, tree: Tree) -> n.Effects:
        effects = self._effects(tree)
        if any(len(path.parts) == 1 for path in effects.paths):
            raise NeedsDiagnosis
        return effects

    _CLAUSES: ClassVar[dict[str, tuple[str, Callable[["ItemLowering", Tree], object]]]] = {
        "returns_clause": ("returns", _returns),
        "streams_clause": ("returns", _returns),
        "unless_clause": ("unless", _unless),
        "uses_clause": ("uses", _uses),
        "changes_clause": ("changes", _effects),
        "status_clause": ("", lambda _, __: None),
    }

    # Classes and their kin

    def _class(self, tree: Tree) -> n.Class:
        form: Any = tree.type.removesuffix("_declaration")
        parts = self.parts(tree)
        by_kind = {part.type: part for part in parts}
        given: dict[str, Any] = self._members(by_kind["class_body"]) if "class_body" in by_kind else {}
        for kind, slot, lower in (
            ("type_parameters", "type_parameters", self._type_parameters),
            ("parameters", "header", self.parameters),
            ("unless_clause", "unless", self._unless),
            ("implements_clause", "implements", self.types),
        ):
            if kind in by_kind:
                given[slot] = lower(by_kind[kind])
        if form == "error":
            self._check_error_fields(given["header"])
        name = self.bound_name(by_kind["type_identifier"])
        return n.Class(*tree.byte_range, form, name, annotations=self._annotations(parts), **given)

    def _check_error_fields(self, header: n.Parameters) -> None:
        for field in header.items:
            if modifier := field.resolve or field.mutable or field.ownership:
                self.report(modifier, f"the fields of an `error` are plain data, so they cannot be `{modifier.text}`")

    def _members(self, body: Tree) -> dict[str, Any]:
        """The fields of a `Class` that its body gives."""
        fields, methods, broken = [], [], []
        initialize = None
        for part in self.parts(body):
            kind = part.type
            if kind == "function_declaration":
                methods.append(self._function(part))
            elif kind == "field_declaration":
                fields.append(self._field(part))
            elif kind == "skipped":
                broken.append(self.skipped(part))
            elif kind == "initializer":
                if initialize:
                    self.report(self.keyword(part), "there is already an `initialize` block; merge the two")
                elif methods:
                    self.report(self.keyword(part), "`initialize` must come before every method")
                initialize = initialize or self.body(part)
        return {"fields": tuple(fields), "initialize": initialize, "methods": tuple(methods), "broken": tuple(broken)}

    def _field(self, tree: Tree) -> n.Field:
        *modifiers, type_name, name, value = self.parts(tree)
        mutable = self.name(modifiers[0]) if modifiers else None
        return n.Field(*tree.byte_range, mutable, self.type(type_name), self.bound_name(name), self.expression(value))

    def _interface(self, tree: Tree) -> n.Interface:
        form: Any = self.keyword(tree).text
        name, *rest, body = self.parts(tree)
        generics = self._type_parameters(rest.pop(0)) if rest and rest[0].type == "type_parameters" else ()
        extends = self.types(rest[0]) if rest else ()
        members = self._members(body)
        return n.Interface(
            *tree.byte_range, form, self.bound_name(name), generics, extends, members["methods"], members["broken"]
        )

    def _choice(self, tree: Tree) -> n.Choice:
        name, *options = self.parts(tree)
        return n.Choice(*tree.byte_range, self.name(name), tuple([self.type(option) for option in options]))

    # Tests

    def _suite(self, tree: Tree) -> n.TestSuite:
        parts = self.parts(tree)
        endpoint = parts[0].type == "modifier"
        subject, *variable, body = parts[endpoint:]
        groups = tuple([self._group(group) for group in self.intact(body)])
        name = self.bound_name(variable[0]) if variable else None
        return n.TestSuite(*tree.byte_range, self.type(subject), name, endpoint, groups)

    def _group(self, tree: Tree) -> n.TestGroup:
        title, body = self.parts(tree)
        bindings: list[n.Implement | n.Include] = []
        setup: list[n.Statement] = []
        cases: list[n.TestCase] = []
        for part in self.parts(body):
            if part.type == "test_case":
                cases.append(self._case(part))
            elif part.type in ("binding", "include"):
                bindings.append(self._binding(part) if part.type == "binding" else self._include(part))
                if cases or not all(isinstance(statement, n.Broken) for statement in setup[-1:]):
                    self.report(bindings[-1], "a group's bindings must come before its statements and cases")
            else:
                setup.append(self.statement(part))
                if cases and part.type != "skipped":
                    self.report(setup[-1], "a group's statements must come before its `it` cases")
        return n.TestGroup(*tree.byte_range, self.word_or_string(title), tuple(bindings), tuple(setup), tuple(cases))

    def _case(self, tree: Tree) -> n.TestCase:
        title, *table, body = self.parts(tree)
        names: tuple[n.Name, ...] = ()
        rows = None
        if table:
            *written, source = self.parts(table[0])
            names, rows = self.names(written), self.expression(source)
            if not (isinstance(rows, n.Collection) and rows.shape == "list"):
                self.report(rows, "the rows of a case must be written here as a list, such as `[(1, 2), (3, 4)]`")
        return n.TestCase(*tree.byte_range, self.word_or_string(title), names, rows, self.block(body))

    _ITEMS: ClassVar[dict[str, Callable[["ItemLowering", Tree], n.Item]]] = {
        "import_declaration": _import,
        "export_declaration": _export,
        "binding": _binding,
        "include": _include,
        "composition_declaration": _composition,
        "function_declaration": _top_level_function,
        "fixture_declaration": _function,
        "endpoint_declaration": _endpoint,
        "forward_declaration": _forward,
        "resource_declaration": lambda self, tree: n.Resource(*tree.byte_range, self.bound_name(self.parts(tree)[0])),
        "extern_declaration": _extern,
        "class_declaration": _class,
        "record_declaration": _class,
        "error_declaration": _class,
        "interceptor_declaration": _class,
        "interface_declaration": _interface,
        "choice_declaration": _choice,
        "test_suite": _suite,
    }
