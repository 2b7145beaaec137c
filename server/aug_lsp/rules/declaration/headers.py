"""Repeated names and impossible modifiers in the headers of functions, classes and interfaces."""

from collections.abc import Iterable, Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.wording import with_article
from aug_lsp.codegen.august import remove_word, set_clause
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import type_parameters_of
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.headers import Callable, Owner, callables
from aug_lsp.syntax import nodes

DUPLICATE = Rule(
    "declaration/duplicate",
    Severity.ERROR,
    """
    ## What it finds
    Two parameters, fields or methods of one declaration have the same name.

    A method cannot share a field's name, nor a method's type parameter that of its class.

    ## Why it matters
    August has no overloading, so the compiler rejects the second one.

    ## Example
    ```diff
    --- src/extra.aug
    -record Size(int width, int width)
    +record Size(int width, int height)
    ```

    ## Fix
    None. Rename or remove one of them.
    """,
)
MODIFIER = Rule(
    "declaration/modifier",
    Severity.ERROR,
    """
    ## What it finds
    A field or a parameter has a modifier that it cannot have.

    No field is `borrow`, a record's fields have no modifiers at all, and `resolve` excludes `own` and `borrow`.

    ## Why it matters
    A loan ends with its call, a record never changes, and a dependency belongs to its binding. The compiler rejects
    the declaration.

    ## Example
    ```diff
    --- src/extra.aug
    -record Size(mutable int width)
    +record Size(int width)
    ```

    ## Fix
    Unsafe. The fix removes the modifier. Code that relied on it then needs a class, or an ordinary parameter.
    """,
)
DROP = Rule(
    "declaration/drop",
    Severity.ERROR,
    """
    ## What it finds
    `drop` has parameters, a result, `unless` or `uses`.

    Its interceptors cannot add errors or effects either.

    ## Why it matters
    `drop` runs by itself when its object is released, so nothing could pass an argument or handle an outcome. The
    compiler holds every function of that name to this.

    ## Example
    ```diff
    --- src/extra.aug
     interface Closing:
    -    drop() unless FileError
    +    drop()
    ```

    ## Fix
    Unsafe. The fix removes a clause. Put work that can fail in a method of its own, such as `close`.
    """,
)


def check_headers(context: Context) -> Iterator[Diagnostic]:
    for owner, function in callables(context.module):
        if function.name.text == "drop":
            yield from _check_drop(context, function)
        # `signature/forbidden` says all this of an extern.
        if type(function) is nodes.Function:
            parameters = function.signature.parameters.items
            if len({item.name.text for item in parameters}) < len(parameters):
                yield from _duplicates(context, function, (("parameter", item.name) for item in parameters))
            if owner is not None:
                yield from _check_type_parameters(context, owner, function)
            for item in parameters:
                if item.resolve and item.ownership:
                    yield _misplaced(context, item.ownership, "a `resolve` parameter")
    for node in context.module.items:
        if type(node) is nodes.Class or type(node) is nodes.Interface:
            yield from _duplicates(context, node, _members(node))
        if type(node) is nodes.Class:
            yield from _check_fields(context, node)


def _members(node: Owner) -> Iterator[tuple[str, nodes.Name]]:
    yield from (("field", item.storage or item.name) for item in parameters_in(node))
    if isinstance(node, nodes.Class):
        yield from (("field", item.name) for item in node.fields)
    yield from (("method", item.name) for item in node.methods)


def _duplicates(
    context: Context, node: Owner | Callable, names: Iterable[tuple[str, nodes.Name]]
) -> Iterator[Diagnostic]:
    seen: dict[str, tuple[str, nodes.Name]] = {}
    for kind, name in names:
        first_kind, first = seen.setdefault(name.text, (kind, name))
        if first is not name:
            message = f"`{node.name.text}` already has {with_article(first_kind)} called `{name.text}`"
            yield DUPLICATE.at(context.at(name), message, related=context.note(first, "declared here"))


def _check_type_parameters(context: Context, owner: Owner, function: nodes.Function) -> Iterator[Diagnostic]:
    if function.signature.type_parameters:
        both = {item.name.text: item.name for item in reversed(type_parameters_of(owner))}
        for item in function.signature.type_parameters:
            if first := both.get(item.name.text):
                yield from _duplicates(context, owner, [("type parameter", first), ("type parameter", item.name)])


def _check_fields(context: Context, node: nodes.Class) -> Iterator[Diagnostic]:
    if node.form == "interceptor":
        yield from _duplicates(context, node, (("type parameter", item.name) for item in node.type_parameters))
    for field in parameters_in(node):
        if node.form == "record":
            word, holder = field.resolve or field.mutable or field.ownership, "a record's field"
        elif field.resolve:
            word, holder = field.ownership, "a `resolve` field"
        else:
            is_loan = field.ownership is not None and field.ownership.text == "borrow" and node.form == "class"
            word, holder = field.ownership if is_loan else None, "a field"
        if word is None:
            continue
        # The ownership rules say where a resource may be kept, and know the right modifier.
        is_resource = context.resolve(field.type).is_resource
        if not is_resource or (node.form != "record" and word.text == "own"):
            yield _misplaced(context, word, holder)


def _misplaced(context: Context, word: nodes.Name, holder: str) -> Diagnostic:
    fix = Fix(f"Remove `{word.text}`", (remove_word(context.source, word),))
    return MODIFIER.at(context.at(word), f"{holder} cannot be `{word.text}`", fixes=[fix])


def _check_drop(context: Context, function: Callable) -> Iterator[Diagnostic]:
    header = function.signature
    advice = "`drop` runs by itself when its object is released; do other work in a method of another name"
    returns = header.returns if header.returns and header.returns.type.name.text != "void" else None
    if header.parameters.items:
        yield DROP.at(context.at(header.parameters), "`drop` cannot have parameters", help=advice)
    for keyword, clause in (("returns", returns), ("unless", header.unless), ("uses", header.uses)):
        if clause is not None:
            fix = Fix(f"Remove the `{keyword}` clause", (set_clause(context.source, header, keyword, None),))
            yield DROP.at(context.at(clause), f"`drop` cannot have `{keyword}`", fixes=[fix], help=advice)
