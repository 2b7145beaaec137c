"""The default values of parameters."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import replace_range
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.literals import computed_part, misfit
from aug_lsp.semantics.declarations.uses import defaulted_parameters

DEFAULT = Rule(
    "declaration/default",
    Severity.ERROR,
    """
    ## What it finds
    A default value is computed, does not fit its type, or belongs to a parameter that cannot have one.

    A default is a number, a string, a boolean, `null` or a collection of these. A parameter with `own`, `borrow` or
    `resolve` has none.

    ## Why it matters
    A default is part of the signature and is copied to each call, so the compiler takes only literal data.

    ## Example
    ```diff
    --- src/extra.aug
    -repeat(int times = 2 * 3):
    +repeat(int times = 6):
         pass
    ```

    ## Fix
    Unsafe. The fix removes the default, so that callers must pass the argument.
    """,
)


def check_defaults(context: Context) -> Iterator[Diagnostic]:
    for parameter, default in defaulted_parameters(context.snapshot, context.path):
        name, wanted = parameter.name.text, context.resolve(parameter.type)
        if word := parameter.resolve or parameter.ownership:
            place, message = context.at(default), f"`{name}` is `{word.text}`, so it cannot have a default"
        elif part := computed_part(default):
            place, message = context.at(part), f"a default must be a literal, and {context.quote(part)} is computed"
        elif found := misfit(context.lookup, default, wanted):
            place = context.at(found[0])
            message = f"{context.quote(found[0])} does not fit `{found[1]}` in the default of `{wanted} {name}`"
            if found[0] is default:
                message = f"`{name}` is `{wanted}`, which the default {context.quote(default, 'value')} does not fit"
        else:
            continue
        removal = replace_range(context.source, (parameter.storage or parameter.name).end, parameter.end, "")
        yield DEFAULT.at(place, message, fixes=[Fix("Remove the default", (removal,))])
