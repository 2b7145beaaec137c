"""Operators, conditions and other constructs that are given a value of the wrong type."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, Wordings, shown, shown_beside
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.semantics.types.types import NULL, NUMBERS, SCALARS, Type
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


def _condition(site: Site, fault: TypingFault) -> Diagnostic:
    return _not_bool(site, fault, "a condition is")


def _operand(site: Site, fault: TypingFault) -> Diagnostic:
    operation = fault.related
    assert isinstance(operation, nodes.Unary | nodes.Binary)
    if operation.operator == "-":
        return OPERAND.at(site.at(fault.node), f"`-` takes a number, but this is {shown(fault.actual)}")
    return _not_bool(site, fault, f"`{operation.operator}` takes")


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
    fix = Fix(f"Add `{test.strip()}`", (insert(site.context.source, node.end, test),)) if test and can_append else None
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
    binding = site.scopes.bindings.get(node) if isinstance(node, nodes.Name) else None
    return binding is not None and site.body.type_of(binding.name).optional


def _fallback(site: Site, fault: TypingFault) -> Diagnostic:
    node, present = fault.node, fault.actual.with_optional(False)
    assert isinstance(node, nodes.Binary)
    message = f"`otherwise` needs a value that can stand for {shown(present)}, but this is {shown(fault.wanted)}"
    return OPERAND.at(site.at(node.right), message)


def _not_json(site: Site, fault: TypingFault) -> Diagnostic:
    part: Type = fault.wanted
    holder = "" if part == fault.actual else f", which {shown(fault.actual)} holds,"
    help_ = "JSON holds scalars, lists, sets, tuples, maps with string keys, and records without private fields"
    return OPERAND.at(site.at(fault.node), f"{shown(part)}{holder} cannot be JSON", help=help_)


_TAKES = {
    "interpolation": "only a number, a `bool` or a string can be interpolated",
    "not-a-task": "`wait for` takes tasks, or one list of tasks",
    "not-shared": "`lock` takes a `Shared`",
    "not-a-record": "`with` copies a record",
}


def _wrong_subject(site: Site, fault: TypingFault) -> Diagnostic:
    return OPERAND.at(site.at(fault.node), f"{_TAKES[fault.problem]}, but this is {shown(fault.actual)}")


WORDINGS: Wordings = {
    "condition": _condition,
    "operand": _operand,
    "operands": _operands,
    "comparison": _comparison,
    "fallback": _fallback,
    "not-json": _not_json,
    "interpolation": _wrong_subject,
    "not-a-task": _wrong_subject,
    "not-shared": _wrong_subject,
    "not-a-record": _wrong_subject,
}
