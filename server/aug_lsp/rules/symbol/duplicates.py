"""Names that a file declares twice."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, declarations, is_declaration
from aug_lsp.syntax import nodes

DUPLICATE = Rule(
    "symbol/duplicate-declaration",
    Severity.ERROR,
    """
    ## What it finds
    A file declares one name twice, or declares the name of a built-in.

    The first declaration is the one that is checked.

    ## Why it matters
    August has no overloading, so the compiler rejects the second declaration.

    ## Example
    ```diff
    --- src/api.aug
     extern C _liveTensors() returns int
    -extern C _liveTensors() returns int
    ```

    ## Fix
    None. Remove or rename one of them.
    """,
)


def check_duplicates(context: Context) -> Iterator[Diagnostic]:
    first = declarations(context.snapshot, context.path)
    if context.package.kind == "standard":
        return
    for item in context.module.items:
        if not is_declaration(item):
            continue
        name = item.name.text
        if name in BUILTIN_NAMES:
            yield DUPLICATE.at(context.at(item.name), f"`{name}` is built in, so it cannot be declared")
        # After a syntax error, a method may only seem to be at the top level.
        elif first[name] is not item and (not context.module.problems or not isinstance(item, nodes.Function)):
            note = context.note(first[name].name, "first declared here")
            yield DUPLICATE.at(context.at(item.name), f"`{name}` is declared twice", related=note)
