"""Names that mean nothing in their file."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import Vocabulary, did_you_mean
from aug_lsp.codegen.imports import import_edit, import_path
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.symbols import (
    BUILTIN_FUNCTIONS,
    BUILTIN_TYPES,
    CLASS_FORMS,
    FUNCTION_FORMS,
    Symbol,
    is_private,
    locate,
    symbols_by_name,
)
from aug_lsp.semantics.native.bindings import bindings
from aug_lsp.semantics.native.differences import WrongParameterType, WrongResultType, WrongUnless
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

UNDEFINED = Rule(
    "import/undefined",
    Severity.ERROR,
    """
    ## What it finds
    A name is neither a visible variable, nor declared in this file, imported or built in.

    Each type or function is reported once in a file, and each variable once in a body. Every block is a scope, so a
    local made inside `unsafe` ends with it.

    ## Why it matters
    The compiler rejects the name, and the code that uses it cannot be checked.

    ## Example
    ```diff
    --- src/api.aug
     import Tensor from bindings
    +import TensorError from contracts
    ```

    ## Fix
    Sometimes safe. Adding the import is a safe fix when only one declaration of that name can be reached. Changing to a
    similar name is unsafe.
    """,
)

_FOREIGN_TYPES = {
    **dict.fromkeys(("double", "f64", "f32", "Float"), "float"),
    **dict.fromkeys(("long", "i64", "int64", "int64_t", "Int", "integer"), "int"),
    **dict.fromkeys(("i32", "int32", "int32_t"), "c_int"),
    **dict.fromkeys(("str", "utf8"), "string"),
    "boolean": "bool",
}


def check_types(context: Context) -> Iterator[Diagnostic]:
    names, written = scope(context.snapshot, context.path), context.module.type_names
    absent = {word for word in {node.name.text for node in written} if lookup(names, word) is None}
    if not absent or context.is_loose:
        return
    uses = [node for node in written if node.name.text in absent and context.binding(node.name) is None]
    if not uses:
        return
    excused = mismatched_types(context)
    # The key of `implement` or `resolve` may be a plain name that is declared nowhere.
    excused.update(node.key for node in walk(context.module) if isinstance(node, nodes.Implement | nodes.Resolve))
    for node in sorted(uses, key=lambda node: node.name.start):
        if node not in excused and context.is_first(node.name.text):
            yield undefined_name(context, node.name, is_type=True)


def undefined_name(context: Context, name: nodes.Name, *, is_type: bool = False) -> Diagnostic:
    elsewhere = declared_elsewhere(context, name.text)
    if elsewhere:
        return _not_imported(context, name, elsewhere)
    if is_type and name.text in ("let", "var", "const", "auto", "val"):
        message = f"`{name.text}` is read as a type here; a new local needs no keyword, as in `count = 1`"
        return UNDEFINED.at(context.at(name), message)
    suggestion = (is_type and _FOREIGN_TYPES.get(name.text)) or similar_name(context, name.text, is_type)
    message = f"`{name.text}` is not declared or imported in this file{did_you_mean(suggestion)}"
    return UNDEFINED.at(context.at(name), message, fixes=[context.respell(name, suggestion)])


def similar_name(context: Context, name: str, is_type: bool) -> str | None:
    """The type, or else the function, that this file can see and that `name` is probably a misspelling of."""
    return _choices(context.snapshot, context.path, is_type).closest(name)


def declared_elsewhere(context: Context, name: str) -> list[Symbol]:
    """The declarations of a name in the project, its dependencies and the standard library."""
    snapshot, package = context.snapshot, context.package
    packages = (package, *all_dependencies(snapshot, package), package_of(snapshot, STANDARD_LIBRARY))
    found = (symbol for each in packages for symbol in symbols_by_name(snapshot, each).get(name, ()))
    return [symbol for symbol in found if symbol.path != context.path]


def _not_imported(context: Context, name: nodes.Name, symbols: list[Symbol]) -> Diagnostic:
    snapshot, path = context.snapshot, context.path
    edits = {symbol: edit for symbol in symbols if (edit := import_edit(snapshot, path, symbol))}
    fixes = [
        Fix(f"Import `{name.text}` from `{import_path(snapshot, path, symbol)}`", (edit,), safe=len(edits) == 1)
        for symbol, edit in edits.items()
    ]
    complaint = "is private to another file" if is_private(name.text) else "is not imported in this file"
    shown = [symbol for symbol in edits or symbols if not symbol.path.is_relative_to(STANDARD_LIBRARY)]
    related = [Note(locate(snapshot, symbol), "it is declared here") for symbol in shown]
    return UNDEFINED.at(context.at(name), f"`{name.text}` {complaint}", related=related, fixes=fixes)


@query
def _choices(snapshot: Snapshot, path: Path, is_type: bool) -> Vocabulary:
    symbols = scope(snapshot, path).symbols()
    if is_type:
        own = [symbol.name for symbol in symbols if symbol.form not in FUNCTION_FORMS]
    else:
        own = [symbol.name for symbol in symbols if symbol.form in (*FUNCTION_FORMS, *CLASS_FORMS)]
    return Vocabulary([*(BUILTIN_TYPES if is_type else BUILTIN_FUNCTIONS), *own])


def mismatched_types(context: Context) -> set[nodes.Node]:
    """A type that differs from its entry has a better finding, which knows the right type."""
    written: list[nodes.Node | None] = []
    for binding in bindings(context.snapshot, context.path).values():
        for difference in binding.differences:
            match difference:
                case WrongParameterType(parameter):
                    written.append(parameter.type)
                case WrongResultType():
                    written.append(binding.declaration.signature.returns)
                case WrongUnless():
                    written.append(binding.declaration.signature.unless)
    return {inner for node in written if node for inner in walk(node)}
