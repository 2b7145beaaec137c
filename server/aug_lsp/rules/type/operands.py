"""Operators, conditions and other constructs that are given a value of the wrong type."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, shown, shown_beside
from aug_lsp.semantics.types.model import OperandProblem, TypingFault
from aug_lsp.semantics.types.types import NULL, NUMBERS, SCALARS
from aug_lsp.syntax import nodes

CONDITION = Rule(
    "type/condition",
    Severity.ERROR,
    """
    ## What it finds
    A condition, or an operand of `and`, `or` or `not`, is not a `bool`.

    ## Why it matters
    No other value counts as true or false in August, so the compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     isBusy() returns bool:
    -    if _live():
    +    if _live() != 0:
             return true
         return false
    ```

    ## Fix
    Unsafe. The fix compares a number with zero, a string with the empty one, or an optional value with `null`.
    """,
)

OPERAND = Rule(
    "type/operand",
    Severity.ERROR,
    """
    ## What it finds
    An operator, an interpolation, `with`, `wait for`, `lock` or `Json` is given a type that it does not take.

    `+` takes two numbers or two strings, `%` two integers, and the other arithmetic and ordering operators two numbers.
    `==`, `!=` and `otherwise` need sides of which one fits the other, so a value that cannot be `null` is not compared
    with `null`. Only scalars can be interpolated.

    ## Why it matters
    August converts nothing but numbers by itself, so the compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     report() returns string:
    -    return "live: " + _live()
    +    return $"live: {_live()}"
    ```

    ## Fix
    None. The finding's help names the usual remedy.
    """,
)


_TAKES = {
    "interpolation": "only a number, a `bool` or a string can be interpolated",
    "not-a-task": "`wait for` takes tasks, or one list of tasks",
    "not-shared": "`lock` takes a `Shared`",
    "not-a-record": "`with` copies a record",
}


def finding(site: Site, fault: TypingFault, problem: OperandProblem) -> Diagnostic:
    node, actual, wanted, place = fault.node, fault.actual, fault.wanted, site.at(fault.node)
    match problem:
        case "condition":
            return _not_bool(site, fault, "a condition is")
        case "operand":
            assert isinstance(fault.related, nodes.Unary | nodes.Binary)
            if fault.related.operator == "-":
                return OPERAND.at(place, f"`-` takes a number, but this is {shown(actual)}")
            return _not_bool(site, fault, f"`{fault.related.operator}` takes")
        case "operands":
            return _operands(site, fault)
        case "comparison":
            return _comparison(site, fault)
        case "fallback":
            assert isinstance(node, nodes.Binary)
            present = actual.with_optional(False)
            message = f"`otherwise` needs a value that can stand for {shown(present)}, but this is {shown(wanted)}"
            return OPERAND.at(site.at(node.right), message)
        case "not-json":
            holder = "" if wanted == actual else f", which {shown(actual)} holds,"
            help_ = "JSON holds scalars, lists, sets, tuples, maps with string keys, and records without private fields"
            return OPERAND.at(place, f"{shown(wanted)}{holder} cannot be JSON", help=help_)
        case "interpolation" | "not-a-task" | "not-shared" | "not-a-record":
            return OPERAND.at(place, f"{_TAKES[problem]}, but this is {shown(actual)}")


def _not_bool(site: Site, fault: TypingFault, expectation: str) -> Diagnostic:
    actual, node = fault.actual, fault.node
    test: str | None
    if actual.optional:
        test = " otherwise false" if actual.builtin == "bool" else " != null"
    else:
        test = " != 0" if actual.builtin in NUMBERS else ' != ""' if actual.builtin == "string" else None
    # Elsewhere the added operator could bind in another way than is meant.
    is_simple = isinstance(node, nodes.Name | nodes.Member | nodes.Call | nodes.Index)
    can_append = test is not None and is_simple and not isinstance(fault.related, nodes.Unary)
    fix = site.context.insertion(f"Add `{test.strip()}`", node.end, test) if test and can_append else None
    return CONDITION.at(site.at(node), f"{expectation} a `bool`, but this is {shown(actual)}", fixes=[fix])


def _operands(site: Site, fault: TypingFault) -> Diagnostic:
    node, sides = fault.node, (fault.actual.builtin, fault.wanted.builtin)
    assert isinstance(node, nodes.Binary)
    takes = {"+": "two numbers or two strings", "%": "two integers"}.get(node.operator, "two numbers")
    help_ = None
    if node.operator == "+" and "string" in sides and SCALARS.issuperset(sides):
        help_ = 'put a value into a string with `$"… {value}"`'
    elif node.operator[0] in "<>" and sides == ("string", "string"):
        help_ = "order strings with `left.compare(other=right)`"
    message = f"`{node.operator}` takes {takes}, but these are {shown(fault.actual)} and {shown(fault.wanted)}"
    return OPERAND.at(site.at(node), message, help=help_)


def _comparison(site: Site, fault: TypingFault) -> Diagnostic:
    node, left, right = fault.node, fault.actual, fault.wanted
    assert isinstance(node, nodes.Binary)
    if left is not NULL and right is not NULL:
        return OPERAND.at(site.at(node), f"{shown(left)} cannot be compared with {shown_beside(right, left)}")
    tested, type_ = (node.left, left) if right is NULL else (node.right, right)
    reason = "is already known not to be `null`" if _is_narrowed(site, tested) else f"is {shown(type_)}, never `null`"
    return OPERAND.at(site.at(node), f"{site.quote(tested)} {reason}, so it cannot be compared with `null`")


def _is_narrowed(site: Site, node: nodes.Node) -> bool:
    binding = site.context.binding(node)
    return binding is not None and site.body.type_of(binding.name).optional
