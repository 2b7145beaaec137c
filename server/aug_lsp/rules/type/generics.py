"""The type arguments of a call or a `catch`, and results that cannot be inferred."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import code_listing, counted
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, shown, shown_beside
from aug_lsp.semantics.types.model import GenericProblem, TypingFault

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


def finding(site: Site, fault: TypingFault, problem: GenericProblem) -> Diagnostic:
    actual, wanted, words, place = fault.actual, fault.wanted, fault.words, site.at(fault.node)
    match problem:
        case "argument-count":
            name, (due, given) = fault.name.text, map(int, words)
            takes = counted(due, "type argument") if due else "no type arguments"
            message = f"`{name}` takes {takes}{' here' * (name == 'Tuple')}, but is given {given or 'none'}"
            return TYPE_ARGUMENTS.at(place, message, related=site.other_side(fault))
        case "not-inferred":
            message = f"no argument shows what {code_listing(words)} {'are' if words[1:] else 'is'} in this call"
            help_ = f"write the type arguments, as in `{fault.name.text}<…>(…)`"
            return TYPE_ARGUMENTS.at(place, message, related=site.other_side(fault), help=help_)
        case "conflict":
            message = f"`{words[0]}` is {shown(wanted)} elsewhere in this call, but {shown_beside(actual, wanted)} here"
            help_ = "pass values of one type, or write the type arguments"
            return TYPE_ARGUMENTS.at(place, message, related=site.other_side(fault), help=help_)
        case "bound":
            message = f"`{fault.name.text}` needs `{words[0]}` to fit {shown(wanted)}, but it is {shown(actual)}"
            return TYPE_ARGUMENTS.at(place, message, related=site.other_side(fault, "the bound is declared here"))
        case "not-catchable":
            part = "it" if wanted == actual else shown(wanted)
            message = f"{shown(actual)} cannot be caught, because {part} {_OBSTACLES[words[0]]}"
            help_ = "drop `optional`" if actual.optional else "catch `Error`, or throw an error that is not generic"
            return CATCH.at(place, message, help=help_)
        case "recursive-result":
            message = f"the result of `{fault.name.text}` depends only on itself, so it cannot be inferred"
            return RECURSIVE_RESULT.at(place, message, help="write the result with `returns`")
