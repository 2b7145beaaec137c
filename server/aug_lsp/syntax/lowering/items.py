"""Declarations, tests and the other top-level items."""

from collections.abc import Callable
from typing import Any

from tree_sitter import Node as Tree

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis
from aug_lsp.syntax.lowering.expressions import lower_argument, lower_expression, lower_parameters
from aug_lsp.syntax.lowering.statements import lower_block, lower_body, lower_statement

_URL_SCHEMES = ("https://", "git+https://", "git+file://")


def lower_item(cx: Context, tree: Tree) -> n.Item:
    lower = _ITEMS.get(tree.type)
    return lower(cx, tree) if lower else lower_statement(cx, tree)


# Modules and bindings


def _import(cx: Context, tree: Tree) -> n.Import:
    *names, source = cx.parts(tree)
    first, *rest = cx.parts(source)
    head, quoted = cx.word_or_string(first), first.type == "string"
    if not quoted:
        head = cx.bound_name(first)
    elif not head.text.startswith(_URL_SCHEMES):
        cx.report(
            head,
            "a quoted import source begins with `https://`, `git+https://` or `git+file://`; "
            "a module is named without quotes",
        )
    return n.Import(*tree.byte_range, cx.names(names), (head, *cx.names(rest)), quoted)


def _export(cx: Context, tree: Tree) -> n.Export:
    name, *sibling = cx.parts(tree)
    if not sibling:
        return n.Export(*tree.byte_range, "folder", cx.bound_name(name), None)
    form: Any = "export" if cx.text.startswith("export", tree.start_byte) else "internal"
    return n.Export(*tree.byte_range, form, cx.bound_name(name), cx.bound_name(sibling[0]))


def _binding(cx: Context, tree: Tree) -> n.Implement:
    key, implementation, *rest = cx.parts(tree)
    modifiers = list(cx.names(rest))
    mutable = modifiers.pop() if modifiers and modifiers[-1].text == "mutable" else None
    lifetime = modifiers[0] if modifiers else None
    return n.Implement(*tree.byte_range, cx.type(key), cx.type(implementation), lifetime, mutable)


def _include(cx: Context, tree: Tree) -> n.Include:
    return n.Include(*tree.byte_range, cx.bound_name(cx.parts(tree)[0]))


def _composition(cx: Context, tree: Tree) -> n.Composition:
    name, body = cx.parts(tree)
    bindings = tuple([_binding(cx, part) for part in cx.intact(body)])
    return n.Composition(*tree.byte_range, cx.bound_name(name), bindings)


# Functions


def _function(cx: Context, tree: Tree) -> n.Function:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    body = lower_block(cx, parts.pop()) if parts[-1].type == "block" else None
    *before, name, signature = parts
    form: Any = tree.type.removesuffix("_declaration")
    return n.Function(start, end, cx.name(name), _signature(cx, signature), body, _annotations(cx, before), form)


def _endpoint(cx: Context, tree: Tree) -> n.Function:
    cx.bound_name(next(part for part in cx.parts(tree) if part.type == "http_method"))
    return _function(cx, tree)


def _top_level_function(cx: Context, tree: Tree) -> n.Function:
    function = _function(cx, tree)
    signature = function.signature
    if function.body is None and signature.end == signature.parameters.end and cx.source.path.name == "main.aug":
        cx.report(function.name, f"`{function.name.text}` needs a body, in braces or after `:`")
    return function


def _extern(cx: Context, tree: Tree) -> n.Extern:
    start, end = tree.byte_range
    *before, name, signature = cx.parts(tree)
    value, pure, *_ = [*(cx.name(part) for part in before if part.type == "modifier"), None, None]
    return n.Extern(start, end, cx.name(name), _signature(cx, signature), _annotations(cx, before), value, pure)


def _forward(cx: Context, tree: Tree) -> n.Forward:
    name, target = cx.parts(tree)
    return n.Forward(*tree.byte_range, cx.name(name), cx.bound_name(target))


def _annotations(cx: Context, trees: list[Tree]) -> tuple[n.Annotation, ...]:
    return tuple([_annotation(cx, tree) for tree in trees if tree.type == "annotation"]) if trees else ()


def _annotation(cx: Context, tree: Tree) -> n.Annotation:
    name, *rest = cx.parts(tree)
    types = cx.types(rest.pop(0)) if rest and rest[0].type == "type_arguments" else ()
    return n.Annotation(*tree.byte_range, cx.name(name), types, tuple([lower_argument(cx, part) for part in rest]))


def _signature(cx: Context, tree: Tree) -> n.Signature:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    type_parameters = _type_parameters(cx, parts.pop(0)) if cx.text[start] == "<" else ()
    clauses: dict[str, Any] = {}
    for part in parts[1:]:
        slot, lower = _CLAUSES[part.type]
        if slot in clauses:
            raise NeedsDiagnosis
        if slot:
            clauses[slot] = lower(cx, part)
    return n.Signature(start, end, type_parameters, lower_parameters(cx, parts[0]), **clauses)


def _type_parameters(cx: Context, tree: Tree) -> tuple[n.TypeParameter, ...]:
    parameters = []
    for parameter in cx.parts(tree):
        parts = cx.parts(parameter)
        variance = cx.name(parts.pop(0)) if parts[0].type == "modifier" else None
        bounds = tuple([cx.type(bound) for bound in parts[1:]])
        parameters.append(n.TypeParameter(*parameter.byte_range, cx.bound_name(parts[0]), variance, bounds))
    return tuple(parameters)


def _returns(cx: Context, tree: Tree) -> n.Returns:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    own = cx.name(parts[0]) if len(parts) == 2 else None
    return n.Returns(start, end, cx.type(parts[-1]), own, cx.text[start] == "s")


def _unless(cx: Context, tree: Tree) -> n.Unless:
    start, end = tree.byte_range
    return n.Unless(start, end, cx.types(tree))


def _effects(cx: Context, tree: Tree) -> n.Effects:
    paths = [n.EffectPath(*path.byte_range, cx.names(cx.parts(path))) for path in cx.parts(tree)]
    return n.Effects(*tree.byte_range, tuple(paths))


def _uses(cx: Context, tree: Tree) -> n.Effects:
    effects = _effects(cx, tree)
    if any(len(path.parts) == 1 for path in effects.paths):
        raise NeedsDiagnosis
    return effects


_CLAUSES: dict[str, tuple[str, Callable[[Context, Tree], object]]] = {
    "returns_clause": ("returns", _returns),
    "streams_clause": ("returns", _returns),
    "unless_clause": ("unless", _unless),
    "uses_clause": ("uses", _uses),
    "changes_clause": ("changes", _effects),
    "status_clause": ("", lambda _, __: None),
}

# Classes, records and interfaces


def _class(cx: Context, tree: Tree) -> n.Class:
    form: Any = tree.type.removesuffix("_declaration")
    parts = cx.parts(tree)
    by_kind = {part.type: part for part in parts}
    given: dict[str, Any] = _members(cx, by_kind["class_body"]) if "class_body" in by_kind else {}
    for kind, slot, lower in (
        ("type_parameters", "type_parameters", _type_parameters),
        ("parameters", "header", lower_parameters),
        ("unless_clause", "unless", _unless),
        ("implements_clause", "implements", Context.types),
    ):
        if kind in by_kind:
            given[slot] = lower(cx, by_kind[kind])
    if form == "error":
        _check_error_fields(cx, given["header"])
    name = cx.bound_name(by_kind["type_identifier"])
    return n.Class(*tree.byte_range, form, name, annotations=_annotations(cx, parts), **given)


def _check_error_fields(cx: Context, header: n.Parameters) -> None:
    for field in header.items:
        if modifier := field.resolve or field.mutable or field.ownership:
            cx.report(modifier, f"the fields of an `error` are plain data, so they cannot be `{modifier.text}`")


def _members(cx: Context, body: Tree) -> dict[str, Any]:
    """Lowers a class body to keyword arguments for `Class`."""
    fields, methods, broken = [], [], []
    initialize = None
    for part in cx.parts(body):
        kind = part.type
        if kind == "function_declaration":
            methods.append(_function(cx, part))
        elif kind == "field_declaration":
            fields.append(_field(cx, part))
        elif kind == "skipped":
            broken.append(cx.skipped(part))
        elif kind == "initializer":
            if initialize:
                cx.report(cx.keyword(part), "there is already an `initialize` block; merge the two")
            elif methods:
                cx.report(cx.keyword(part), "`initialize` must come before every method")
            initialize = initialize or lower_body(cx, part)
    return {"fields": tuple(fields), "initialize": initialize, "methods": tuple(methods), "broken": tuple(broken)}


def _field(cx: Context, tree: Tree) -> n.Field:
    *modifiers, type_name, name, value = cx.parts(tree)
    mutable = cx.name(modifiers[0]) if modifiers else None
    return n.Field(*tree.byte_range, mutable, cx.type(type_name), cx.bound_name(name), lower_expression(cx, value))


def _interface(cx: Context, tree: Tree) -> n.Interface:
    form: Any = cx.keyword(tree).text
    name, *rest, body = cx.parts(tree)
    generics = _type_parameters(cx, rest.pop(0)) if rest and rest[0].type == "type_parameters" else ()
    extends = cx.types(rest[0]) if rest else ()
    members = _members(cx, body)
    return n.Interface(
        *tree.byte_range, form, cx.bound_name(name), generics, extends, members["methods"], members["broken"]
    )


def _choice(cx: Context, tree: Tree) -> n.Choice:
    name, *options = cx.parts(tree)
    return n.Choice(*tree.byte_range, cx.name(name), tuple([cx.type(option) for option in options]))


# Tests


def _suite(cx: Context, tree: Tree) -> n.TestSuite:
    parts = cx.parts(tree)
    endpoint = parts[0].type == "modifier"
    subject, *variable, body = parts[endpoint:]
    groups = tuple([_group(cx, group) for group in cx.intact(body)])
    name = cx.bound_name(variable[0]) if variable else None
    return n.TestSuite(*tree.byte_range, cx.type(subject), name, endpoint, groups)


def _group(cx: Context, tree: Tree) -> n.TestGroup:
    title, body = cx.parts(tree)
    bindings: list[n.Implement | n.Include] = []
    setup: list[n.Statement] = []
    cases: list[n.TestCase] = []
    for part in cx.parts(body):
        if part.type == "test_case":
            cases.append(_case(cx, part))
        elif part.type in ("binding", "include"):
            bindings.append(_binding(cx, part) if part.type == "binding" else _include(cx, part))
            if cases or not all(isinstance(statement, n.Broken) for statement in setup[-1:]):
                cx.report(bindings[-1], "a group's bindings must come before its statements and cases")
        else:
            setup.append(lower_statement(cx, part))
            if cases and part.type != "skipped":
                cx.report(setup[-1], "a group's statements must come before its `it` cases")
    return n.TestGroup(*tree.byte_range, cx.word_or_string(title), tuple(bindings), tuple(setup), tuple(cases))


def _case(cx: Context, tree: Tree) -> n.TestCase:
    title, *table, body = cx.parts(tree)
    names: tuple[n.Name, ...] = ()
    rows = None
    if table:
        *written, source = cx.parts(table[0])
        names, rows = cx.names(written), lower_expression(cx, source)
        if not (isinstance(rows, n.Collection) and rows.shape == "list"):
            cx.report(rows, "the rows of a case must be written here as a list, such as `[(1, 2), (3, 4)]`")
    return n.TestCase(*tree.byte_range, cx.word_or_string(title), names, rows, lower_block(cx, body))


_ITEMS: dict[str, Callable[[Context, Tree], n.Item]] = {
    "import_declaration": _import,
    "export_declaration": _export,
    "binding": _binding,
    "include": _include,
    "composition_declaration": _composition,
    "function_declaration": _top_level_function,
    "fixture_declaration": _function,
    "endpoint_declaration": _endpoint,
    "forward_declaration": _forward,
    "resource_declaration": lambda cx, tree: n.Resource(*tree.byte_range, cx.bound_name(cx.parts(tree)[0])),
    "extern_declaration": _extern,
    "class_declaration": _class,
    "record_declaration": _class,
    "error_declaration": _class,
    "interceptor_declaration": _class,
    "interface_declaration": _interface,
    "choice_declaration": _choice,
    "test_suite": _suite,
}
