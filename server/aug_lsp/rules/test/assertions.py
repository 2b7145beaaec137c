"""Where `assert` and `assertEqual` may stand, and what `assertEqual` can compare."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.uses import assertions
from aug_lsp.semantics.types.types import NUMBERS, UNTYPED
from aug_lsp.syntax import nodes

ASSERTION = Rule(
    "test/assertion",
    Severity.ERROR,
    """
    ## What it finds
    `assert` or `assertEqual` is called outside a test, or `assertEqual` is given sides that can never be equal.

    ## Why it matters
    The compiler allows them only in a case or a group's setup. A function cannot use them, even if only tests call it.

    ## Example
    ```diff
    --- src/extra.aug
     isSmall(int size):
    -    assert(size < 10)
    +    return size < 10
    ```

    ## Fix
    None. Throw an error, or return a `bool` for the test to assert.
    """,
)


def check_assertions(context: Context) -> Iterator[Diagnostic]:
    lookup = context.lookup
    for body, call in assertions(context.snapshot, context.path):
        if not isinstance(body.node, nodes.TestSuite):
            advice = "throw an error here, or return a `bool` for a test to assert"
            yield ASSERTION.at(context.at(call.name), f"`{call.callee.name}` can be called only in a test", help=advice)
            continue
        sides = {parameter.label: body.type_of(argument.value) for argument, parameter in call.passed}
        actual, expected = sides.get("actual", UNTYPED), sides.get("expected", UNTYPED)
        are_numbers = actual.builtin in NUMBERS and expected.builtin in NUMBERS
        if not are_numbers and lookup.fits(actual, expected) is False and lookup.fits(expected, actual) is False:
            message = f"`actual` is `{actual}` and `expected` is `{expected}`, which cannot be compared"
            yield ASSERTION.at(context.at(call.name), message)
