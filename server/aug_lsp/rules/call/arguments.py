"""The type and the value of an argument."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import advice, conversion, shown, shown_beside
from aug_lsp.semantics.flow.results import Body
from aug_lsp.semantics.native.bindings import function_entry
from aug_lsp.semantics.types.model import ArgumentFault

ARGUMENT_TYPE = Rule(
    "call/argument-type",
    Severity.ERROR,
    """
    ## What it finds
    An argument's type is not that of its parameter.

    `c_int` widens to `int`, and both widen to `float`. Nothing narrows by itself: even a literal becomes a `c_int` only
    through `c_int(value=n)`. A `List<int>` is no `List<float>`, though a literal of whole numbers is. An optional value
    has to be tested before it goes to a parameter that is not optional.

    ## Why it matters
    The compiler rejects the call.

    ## Example
    ```diff
    --- src/extra.aug
     level(c_int n) returns c_int:
         return n

     firstLevel() returns c_int:
    -    return level(n=1)
    +    return level(n=c_int(value=1))
    ```

    ## Fix
    Unsafe. Where a `c_int` is wanted, the fix converts the value, which can throw `ConversionError`.
    """,
)

BOUNDS = Rule(
    "call/bounds",
    Severity.WARNING,
    """
    ## What it finds
    A literal argument lies outside the `minimum` and `maximum` of the extern that receives it, or outside `c_int`.

    An entry's bounds also hold for a wrapper's parameter that is always handed on unchanged. A test that makes such a
    call inside `try` is left alone.

    ## Why it matters
    This compiles, and then C is never called. The call throws the entry's error with code -1, or `NativeContractError`
    if the entry is `direct`; `c_int` throws `ConversionError`.

    ## Example
    ```diff
    --- src/api.aug
     largestCount() returns c_int:
    -    return c_int(value=2147483648)
    +    return c_int(value=2147483647)
    ```

    ## Fix
    None. Pass a value within the bounds, or widen them if C allows it.
    """,
)


def findings(context: Context, fault: ArgumentFault) -> Iterator[Diagnostic]:
    argument, name = fault.argument, fault.callee.key or fault.callee.name
    actual, wanted = fault.actual, fault.wanted
    label = "" if argument.label else f"{fault.label}="
    yield ARGUMENT_TYPE.at(
        context.at(argument.value),
        f"`{name}` takes {shown(wanted)} as `{fault.label}`, but this is {shown_beside(actual, wanted)}",
        related=context.declared(fault.callee, f"`{fault.label}` is declared here", fault.label),
        fixes=[conversion(context, argument.value if argument.label else argument, actual, wanted, label)],
        help=advice(actual, wanted),
    )


def check_bounds(context: Context, body: Body) -> Iterator[Diagnostic]:
    for literal in body.literals:
        if literal.callee.key is None and not -(2**31) <= literal.value < 2**31:
            yield BOUNDS.at(context.at(literal.node), f"{literal.value} does not fit a `c_int`, so this always fails")
        bounds = context.inference.bounds_of(literal.callee, literal.label)
        limit = bounds.broken_by(literal.value) if bounds else None
        entry = function_entry(context.snapshot, limit.extern) if limit else None
        if limit is None or entry is None:
            continue
        side, key = ("below", "minimum") if literal.value < limit.value else ("above", "maximum")
        index = next(index for index, view in enumerate(entry.params) if view.name == limit.label)
        through = "" if literal.callee.is_extern else f"`{literal.callee.key}` hands `{literal.label}` on, and "
        yield BOUNDS.at(
            context.at(literal.node),
            f"{through}{literal.value} is {side} the {key} of {limit.value} for `{limit.label}` of "
            f"`{limit.extern.name}`, so this call always fails",
            related=context.described(limit.extern, f"the {key} is set here", "params", index, key),
        )
