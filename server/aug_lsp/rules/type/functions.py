"""Closures, and functions that are named as values."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, Wordings, advice, shown, shown_beside
from aug_lsp.semantics.types.model import TypingFault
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


def _subject(node: nodes.Node) -> str:
    return f"`{node.text}`" if isinstance(node, nodes.Name) else "this closure"


def _no_interface(site: Site, fault: TypingFault) -> Diagnostic:
    node, wanted = fault.node, fault.wanted
    expectation = f"{shown(wanted)} is expected here" if wanted.is_known else "no interface is expected here"
    help_, fix = "give it to a variable or a parameter whose type is an interface with one method", None
    if isinstance(node, nodes.Name):
        help_ = f"to call it, write `{node.text}(…)`"
        if not any(parameter.required for parameter in site.body.functions[node].parameters):
            fix = Fix(f"Call `{node.text}()`", (insert(site.context.source, node.end, "()"),))
    subject = f"`{node.text}` is a function" if isinstance(node, nodes.Name) else "this is a closure"
    return FUNCTION_VALUE.at(site.at(node), f"{subject}, but {expectation}", fixes=[fix], help=help_)


def _unfit_interface(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"a function value cannot be `{fault.wanted.name}`, because {fault.words[0]}"
    return FUNCTION_VALUE.at(site.at(fault.node), message, related=site.other_side(fault, "declared here"))


def _unfit_function(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"{_subject(fault.node)} {fault.words[0]}, so it cannot be a function value"
    return FUNCTION_VALUE.at(site.at(fault.node), message, related=site.other_side(fault, "declared here"))


def _parameters(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"{_subject(fault.node)} must take `({', '.join(fault.words)})`, as `{fault.related}` does"
    return FUNCTION_VALUE.at(site.at(fault.node), message, related=site.other_side(fault, "declared here"))


def _result(site: Site, fault: TypingFault) -> Diagnostic:
    return FUNCTION_VALUE.at(
        site.at(fault.node),
        f"`{fault.related}` returns {shown(fault.wanted)}, but this gives {shown_beside(fault.actual, fault.wanted)}",
        related=site.other_side(fault, "declared here"),
        help=advice(fault.actual, fault.wanted),
    )


def _not_data(site: Site, fault: TypingFault) -> Diagnostic:
    reason = "is not a concrete type" if fault.actual.variables() else "is not data"
    message = f"a function value takes and gives only concrete data, and {shown(fault.actual)} {reason}"
    return FUNCTION_VALUE.at(site.at(fault.node), message, related=site.other_side(fault, "declared here"))


WORDINGS: Wordings = {
    "no-interface": _no_interface,
    "unfit-interface": _unfit_interface,
    "unfit-function": _unfit_function,
    "function-parameters": _parameters,
    "function-result": _result,
    "function-data": _not_data,
}
