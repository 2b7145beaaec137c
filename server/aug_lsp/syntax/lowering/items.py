"""Declarations, tests and the other top-level items."""

from typing import Any, Literal

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.builders import AS_TUPLE, Builder, Table, Takes, of_type
from aug_lsp.syntax.lowering.context import Context, intact

_URL_SCHEMES = ("https://", "git+https://", "git+file://")


def _as_name(written: n.Name | n.Constant) -> n.Name:
    """A word, or a string that stands in place of one."""
    return written if isinstance(written, n.Name) else n.Name(written.start, written.end, str(written.value))


# Modules and bindings


def _import(cx: Context, start: int, end: int, *parts: Any) -> n.Import:
    names, path = cx.all_bound(parts[:-1]), cx.all_bound(parts[-1])
    head, quoted = _as_name(path[0]), isinstance(path[0], n.Constant)
    if quoted and not head.text.startswith(_URL_SCHEMES):
        cx.report(
            head,
            "a quoted import source begins with `https://`, `git+https://` or `git+file://`; "
            "a module is named without quotes",
        )
    return n.Import(start, end, names, (head, *path[1:]), quoted)


def _export(cx: Context, start: int, end: int, name: n.Name, sibling: n.Name | None = None) -> n.Export:
    if sibling is None:
        return n.Export(start, end, "folder", cx.bound(name), None)
    form: Any = "export" if cx.text.startswith("export", start) else "internal"
    return n.Export(start, end, form, cx.bound(name), cx.bound(sibling))


def _binding(
    _cx: Context, start: int, end: int, key: n.TypeName, implementation: n.TypeName, *modifiers: n.Name
) -> n.Implement:
    mutable = next((word for word in modifiers if word.text == "mutable"), None)
    lifetime = next((word for word in modifiers if word.text != "mutable"), None)
    return n.Implement(start, end, key, implementation, lifetime, mutable)


# Functions


def _function(form: Literal["function", "fixture", "endpoint"]) -> Builder:
    def build(_cx: Context, start: int, end: int, *parts: Any) -> n.Function:
        header, body = (parts[:-1], parts[-1]) if isinstance(parts[-1], n.Block) else (parts, None)
        *before, name, signature = header
        return n.Function(start, end, name, signature, body, of_type(n.Annotation, before) if before else (), form)

    return build


def _extern(_cx: Context, start: int, end: int, *parts: Any) -> n.Extern:
    *before, name, signature = parts
    if not before:
        return n.Extern(start, end, name, signature)
    return n.Extern(start, end, name, signature, of_type(n.Annotation, before), *of_type(n.Name, before))


# Classes, records and interfaces


class _Supertypes(n.Node, frozen=True):
    """An `implements` or `extends` clause."""

    types: tuple[n.TypeName, ...]


class _Initializer(n.Node, frozen=True):
    body: n.Block


class _Members(n.Node, frozen=True):
    fields: tuple[n.Field, ...] = ()
    initialize: n.Block | None = None
    methods: tuple[n.Function, ...] = ()
    broken: tuple[n.Broken, ...] = ()


def _class(form: Literal["class", "record", "error", "interceptor"]) -> Builder:
    def build(cx: Context, start: int, end: int, *parts: Any) -> n.Class:
        by_type = {type(part): part for part in parts}
        header, members = by_type.get(n.Parameters), by_type.get(_Members) or _Members(end, end)
        if header and form == "error":
            _check_error_fields(cx, header)
        return n.Class(
            start,
            end,
            form,
            cx.name_of(by_type[n.TypeName]),
            type_parameters=by_type.get(tuple, ()),
            header=header,
            unless=by_type.get(n.Unless),
            implements=by_type[_Supertypes].types if _Supertypes in by_type else (),
            fields=members.fields,
            initialize=members.initialize,
            methods=members.methods,
            annotations=of_type(n.Annotation, parts),
            broken=members.broken,
        )

    return build


def _check_error_fields(cx: Context, header: n.Parameters) -> None:
    for field in header.items:
        if modifier := field.resolve or field.mutable or field.ownership:
            cx.report(modifier, f"the fields of an `error` are plain data, so they cannot be `{modifier.text}`")


def _members(cx: Context, start: int, end: int, *parts: n.Node) -> _Members:
    methods, initialize = of_type(n.Function, parts), None
    for part in of_type(_Initializer, parts):
        keyword = n.Node(part.start, part.start + len("initialize"))
        if initialize:
            cx.report(keyword, "there is already an `initialize` block; merge the two")
            cx.drop_types_in(part)
        elif methods and methods[0].start < part.start:
            cx.report(keyword, "`initialize` must come before every method")
        initialize = initialize or part.body
    return _Members(start, end, of_type(n.Field, parts), initialize, methods, of_type(n.Broken, parts))


def _field(cx: Context, start: int, end: int, *parts: Any) -> n.Field:
    *mutable, type_name, name, value = parts
    return n.Field(start, end, mutable[0] if mutable else None, type_name, cx.bound(name), value)


def _interface(cx: Context, start: int, end: int, name: n.TypeName, *rest: Any) -> n.Interface:
    form: Any = "interface" if cx.text.startswith("interface", start) else "capability"
    by_type = {type(part): part for part in rest}
    generics, members = by_type.get(tuple, ()), by_type[_Members]
    extends = by_type[_Supertypes].types if _Supertypes in by_type else ()
    return n.Interface(start, end, form, cx.name_of(name), generics, extends, members.methods, members.broken)


# Tests


def _suite(cx: Context, start: int, end: int, *parts: Any) -> n.TestSuite:
    endpoint = isinstance(parts[0], n.Name)
    subject, *variable, groups = parts[endpoint:]
    return n.TestSuite(start, end, subject, cx.bound(variable[0]) if variable else None, endpoint, intact(groups))


def _group(cx: Context, start: int, end: int, title: n.Name | n.Constant, body: tuple[Any, ...]) -> n.TestGroup:
    bindings: list[n.Implement | n.Include] = []
    setup: list[n.Statement] = []
    cases: list[n.TestCase] = []
    for part in body:
        if isinstance(part, n.TestCase):
            cases.append(part)
        elif isinstance(part, n.Implement | n.Include):
            bindings.append(part)
            if cases or (setup and not isinstance(setup[-1], n.Broken)):
                cx.report(part, "a group's bindings must come before its statements and cases")
        else:
            setup.append(part)
            if cases and not isinstance(part, n.Broken):
                cx.report(part, "a group's statements must come before its `it` cases")
    return n.TestGroup(start, end, _as_name(title), tuple(bindings), tuple(setup), tuple(cases))


def _case(cx: Context, start: int, end: int, title: n.Name | n.Constant, *rest: Any) -> n.TestCase:
    *table, body = rest
    if not table:
        return n.TestCase(start, end, _as_name(title), (), None, body)
    names, rows = table[0][:-1], table[0][-1]
    if not (isinstance(rows, n.Collection) and rows.shape == "list"):
        cx.report(rows, "the rows of a case must be written here as a list, such as `[(1, 2), (3, 4)]`")
    return n.TestCase(start, end, _as_name(title), cx.all_bound(names), rows, body)


ITEMS: Table = {
    "import_declaration": _import,
    "import_path": AS_TUPLE,
    "export_declaration": _export,
    "binding": _binding,
    "include": lambda cx, start, end, name: n.Include(start, end, cx.bound(name)),
    "composition_declaration": lambda cx, start, end, name, body: n.Composition(
        start, end, cx.name_of(name), intact(body)
    ),
    "composition_body": AS_TUPLE,
    "function_declaration": _function("function"),
    "fixture_declaration": _function("fixture"),
    "endpoint_declaration": _function("endpoint"),
    "http_method": (lambda cx, start, end, text: cx.bound(n.Name(start, end, text)), Takes.TEXT),
    "forward_declaration": lambda cx, start, end, name, target: n.Forward(start, end, name, cx.bound(target)),
    "resource_declaration": lambda cx, start, end, name: n.Resource(start, end, cx.name_of(name)),
    "extern_declaration": _extern,
    "class_declaration": _class("class"),
    "record_declaration": _class("record"),
    "error_declaration": _class("error"),
    "interceptor_declaration": _class("interceptor"),
    "implements_clause": (_Supertypes, Takes.TUPLE_OF_PARTS),
    "extends_clause": (_Supertypes, Takes.TUPLE_OF_PARTS),
    "class_body": _members,
    "initializer": _Initializer,
    "field_declaration": _field,
    "interface_declaration": _interface,
    "choice_declaration": lambda cx, start, end, name, *options: n.Choice(start, end, cx.name_of(name), options),
    "test_suite": _suite,
    "suite_body": AS_TUPLE,
    "test_group": _group,
    "group_body": AS_TUPLE,
    "test_case": _case,
    "test_rows": AS_TUPLE,
}
