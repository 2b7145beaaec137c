"""A declaration that reuses the name of a visible variable."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.variables import BindingKind

REDECLARED = Rule(
    "name/redeclared",
    Severity.ERROR,
    """
    ## What it finds
    A new variable has the name of a local, parameter or field that is still visible.

    ## Why it matters
    The compiler refuses it. A typed declaration, a pattern, a loop name, a `match` binding, `freeze … as` and
    `wait for` with several names all declare, and never assign. Only a parameter, a `catch` name or a `lock` name may
    hide another variable.

    ## Example
    ```diff
    --- src/api.aug
    -        float tensor = _sum(tensor)
    -        return tensor
    +        return _sum(tensor)
    ```

    ## Fix
    None. Choose another name, or assign the existing variable with `name = value`.
    """,
)

_KINDS = {
    BindingKind.LOCAL: "a local",
    BindingKind.PARAMETER: "a parameter",
    BindingKind.FIELD: "a field",
    BindingKind.SELF: "the method's own object",
}


def check_redeclarations(context: Context) -> Iterator[Diagnostic]:
    # After a syntax error, two blocks may only seem to be one.
    if context.module.problems:
        return
    for name, earlier in file_scopes(context.snapshot, context.path).redeclarations:
        yield REDECLARED.at(
            context.at(name),
            f"`{name.text}` is already {_KINDS[earlier.kind]}, so it cannot be declared again here",
            related=context.note(earlier.name, "first declared here"),
            help=f"choose another name; to change the existing variable, write `{name.text} = …`",
        )
