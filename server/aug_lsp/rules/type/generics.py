"""The type arguments of a call or a `catch`, and results that cannot be inferred."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import code_listing, counted
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, Wordings, shown, shown_beside
from aug_lsp.semantics.types.model import TypingFault

TYPE_ARGUMENTS = Rule(
    "type/generic-call",
    Severity.ERROR,
    """
    ## What it finds
    A call's type arguments are too many or too few, cannot be inferred, or do not fit their bounds.

    They are inferred from the arguments alone, never from the result, and without widening: each argument must give a
    type parameter the same type.

    ## Why it matters
    The compiler rejects the call.

    ## Example
    ```diff
    --- src/extra.aug
     pair<T>(T left, T right) returns List<T>:
         return [left, right]

     limits() returns List<float>:
    -    return pair(left=0, right=0.5)
    +    return pair<float>(left=0, right=0.5)
    ```

    ## Fix
    None. Write the type arguments after the name.
    """,
)

CATCH = Rule(
    "type/generic-catch",
    Severity.ERROR,
    """
    ## What it finds
    A `catch` names a type that cannot be recognised at run time.

    That is a type parameter, an optional, or a generic error whose fields do not show its type arguments.
    A generic error can be caught if it is declared with `error`, each type argument is `Error` or a concrete error,
    and each type parameter is stored directly in a field that is not optional, `mutable`, `own` or `resolve`.

    ## Why it matters
    Type arguments are erased, so a `catch` tests the stored values instead. The compiler rejects one that cannot.

    ## Example
    ```diff
    --- src/extra.aug
     error Refused<T>(T value)

     attempt():
         try:
             throw Refused(value=1)
    -    catch Refused<int> error:
    +    catch Error error:
             pass
    ```

    ## Fix
    None. Catch `Error`, or throw an error that is not generic.
    """,
)
_OBSTACLES = {
    "variable": "is a type parameter",
    "optional": "is optional",
    "long-form": "is generic and is not declared with `error`",
    "argument": "is neither `Error` nor a concrete error",
    "not-stored": "does not keep each type parameter directly in a plain field",
}

RECURSIVE_RESULT = Rule(
    "type/recursive-result",
    Severity.ERROR,
    """
    ## What it finds
    A function has no `returns`, and what it returns depends only on calls of itself.

    ## Why it matters
    The compiler cannot infer the result, and rejects the function.

    ## Example
    ```diff
    --- src/extra.aug
    -depth(int level):
    +depth(int level) returns int:
         return depth(level=level + 1)
    ```

    ## Fix
    None. Write the result, or add a `return` that ends the recursion.
    """,
)


def _argument_count(site: Site, fault: TypingFault) -> Diagnostic:
    wanted, given = map(int, fault.words)
    takes = counted(wanted, "type argument") if wanted else "no type arguments"
    return TYPE_ARGUMENTS.at(
        site.at(fault.node),
        f"`{fault.name.text}` takes {takes}{' here' * (fault.name.text == 'Tuple')}, but is given {given or 'none'}",
        related=site.other_side(fault, "declared here"),
    )


def _not_inferred(site: Site, fault: TypingFault) -> Diagnostic:
    return TYPE_ARGUMENTS.at(
        site.at(fault.node),
        f"no argument shows what {code_listing(fault.words)} {'are' if fault.words[1:] else 'is'} in this call",
        related=site.other_side(fault, "declared here"),
        help=f"write the type arguments, as in `{fault.name.text}<…>(…)`",
    )


def _conflict(site: Site, fault: TypingFault) -> Diagnostic:
    return TYPE_ARGUMENTS.at(
        site.at(fault.node),
        f"`{fault.words[0]}` is {shown(fault.wanted)} elsewhere in this call, "
        f"but {shown_beside(fault.actual, fault.wanted)} here",
        related=site.other_side(fault, "declared here"),
        help="pass values of one type, or write the type arguments",
    )


def _bound(site: Site, fault: TypingFault) -> Diagnostic:
    return TYPE_ARGUMENTS.at(
        site.at(fault.node),
        f"`{fault.name.text}` needs `{fault.words[0]}` to fit {shown(fault.wanted)}, but it is {shown(fault.actual)}",
        related=site.other_side(fault, "the bound is declared here"),
    )


def _not_catchable(site: Site, fault: TypingFault) -> Diagnostic:
    part = "it" if fault.wanted == fault.actual else shown(fault.wanted)
    return CATCH.at(
        site.at(fault.node),
        f"{shown(fault.actual)} cannot be caught, because {part} {_OBSTACLES[fault.words[0]]}",
        help="drop `optional`" if fault.actual.optional else "catch `Error`, or throw an error that is not generic",
    )


def _recursive_result(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"the result of `{fault.name.text}` depends only on itself, so it cannot be inferred"
    return RECURSIVE_RESULT.at(site.at(fault.node), message, help="write the result with `returns`")


WORDINGS: Wordings = {
    "argument-count": _argument_count,
    "not-inferred": _not_inferred,
    "conflict": _conflict,
    "bound": _bound,
    "not-catchable": _not_catchable,
    "recursive-result": _recursive_result,
}
