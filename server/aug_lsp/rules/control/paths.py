"""Paths that leave a function without its result, and jumps that have no loop."""

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, shown
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.syntax import nodes

MISSING_RETURN = Rule(
    "control/missing-return",
    Severity.ERROR,
    """
    ## What it finds
    A function has a result, but a path reaches its end without `return` or `throw`.

    Only a literal `true` or `false` decides a condition, so any loop but `while true` may end. An optional result needs
    its `return null`.

    ## Why it matters
    The compiler rejects the function.

    ## Example
    ```diff
    --- src/extra.aug
     sign(int number) returns int:
         if number < 0:
             return -1
    +    return 1
    ```

    ## Fix
    None. The finding shows the path that needs a `return`.
    """,
)

OUTSIDE_LOOP = Rule(
    "control/outside-loop",
    Severity.ERROR,
    """
    ## What it finds
    `break` or `continue` is not inside a `for` or a `while`.

    An `always` block cannot leave a loop that is around its `try`.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
     skip(bool done):
         if done:
    -        break
    +        return
    ```

    ## Fix
    None.
    """,
)


def missing_return(site: Site, fault: TypingFault) -> Diagnostic:
    function = site.body.node
    assert isinstance(function, nodes.Function)
    return MISSING_RETURN.at(
        site.at(fault.node),
        f"`{fault.name.text}` returns {shown(fault.wanted)}, but can reach its end without `return`",
        related=_way_out(site, function.body) if function.body else [],
    )


def _way_out(site: Site, block: nodes.Block) -> list[Note]:
    """A note on the last statement of a path that falls through."""
    last = block.statements[-1] if block.statements else None
    inner: list[nodes.Block] = []
    match last:
        case None:
            return []
        case nodes.If(otherwise=None):
            return [Note(site.context.keyword(last, "if"), "this `if` has no `else`")]
        case nodes.For() | nodes.While():
            return [
                Note(site.context.keyword(last, "for" if isinstance(last, nodes.For) else "while"), "this loop can end")
            ]
        case nodes.If(otherwise=nodes.Block() as otherwise):
            inner = [*(branch.body for branch in last.branches), otherwise]
        case nodes.Match():
            inner = [arm.body for arm in last.arms]
        case nodes.Try():
            inner = [last.body, *(catch.body for catch in last.catches)]
        case nodes.Scope() | nodes.Unsafe() | nodes.Borrow() | nodes.Lock():
            inner = [last.body]
    open_end = next(filter(site.body.falls_through, inner), None)
    return _way_out(site, open_end) if open_end else site.context.note(last, "nothing is returned after this")
