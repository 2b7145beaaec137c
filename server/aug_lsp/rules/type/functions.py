"""Closures, and functions that are named as values."""

from typing import assert_never

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, advice, shown, shown_beside
from aug_lsp.semantics.types.model import FunctionProblem, TypingFault
from aug_lsp.syntax import nodes

FUNCTION_VALUE = Rule(
    "type/function-value",
    Severity.ERROR,
    """
    ## What it finds
    A closure or a named function does not match the interface that its place expects, or no interface is expected.

    The interface has one public method, without a body, type parameters, errors, effects, defaults or ownership, which
    takes and gives data. A closure has that method's parameter names and types in order. A named function may
    have them in any order.

    ## Why it matters
    A function value is an object of that interface, so the compiler rejects any other use.

    ## Example
    ```diff
    --- src/api.aug
     isIdle() returns bool:
    -    return _live == 0
    +    return _live() == 0
    ```

    ## Fix
    Unsafe. Where no interface is expected and the function takes no argument, the fix calls it.
    """,
)


def finding(site: Site, fault: TypingFault, problem: FunctionProblem) -> Diagnostic:
    actual, wanted, help_ = fault.actual, fault.wanted, None
    subject = f"`{fault.node.text}`" if isinstance(fault.node, nodes.Name) else "this closure"
    match problem:
        case "no-interface":
            return _no_interface(site, fault)
        case "unfit-interface":
            message = f"a function value cannot be `{wanted.name}`, because {fault.words[0]}"
        case "unfit-function":
            message = f"{subject} {fault.words[0]}, so it cannot be a function value"
        case "function-parameters":
            message = f"{subject} must take `({', '.join(fault.words)})`, as `{fault.related}` does"
        case "function-result":
            message = f"`{fault.related}` returns {shown(wanted)}, but this gives {shown_beside(actual, wanted)}"
            help_ = advice(actual, wanted)
        case "function-data":
            reason = "is not a concrete type" if actual.variables() else "is not data"
            message = f"a function value takes and gives only concrete data, and {shown(actual)} {reason}"
        case _:
            assert_never(problem)
    return FUNCTION_VALUE.at(site.at(fault.node), message, related=site.other_side(fault), help=help_)


def _no_interface(site: Site, fault: TypingFault) -> Diagnostic:
    node, wanted = fault.node, fault.wanted
    expectation = f"{shown(wanted)} is expected here" if wanted.is_known else "no interface is expected here"
    help_, fix = "give it to a variable or a parameter whose type is an interface with one method", None
    if isinstance(node, nodes.Name):
        help_ = f"to call it, write `{node.text}(…)`"
        if not any(parameter.required for parameter in site.body.functions[node].parameters):
            fix = site.context.insertion(f"Call `{node.text}()`", node.end, "()")
    subject = f"`{node.text}` is a function" if isinstance(node, nodes.Name) else "this is a closure"
    return FUNCTION_VALUE.at(site.at(node), f"{subject}, but {expectation}", fixes=[fix], help=help_)
