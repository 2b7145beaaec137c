"""What may not happen to a value while it is lent."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import AccessFault, Body
from aug_lsp.syntax import nodes

ALIASED = Rule(
    "ownership/aliased",
    Severity.ERROR,
    """
    ## What it finds
    One value is given twice in a call, at least once to a `borrow` or `own` parameter.

    Reading it twice is fine. An object counts as what it holds, a call's result as the arguments that it may be or
    hold, and all reference fields of `self` as one object. The receiver of a method counts as an argument.

    ## Why it matters
    The callee could change or release it through one name while it reads the other.

    ## Example
    ```diff
    --- src/api.aug
     absorb(own Tensor part, Tensor whole) returns own Tensor:
         return add(left=part, right=whole)

     doubled(own Tensor t) returns own Tensor:
    -    return absorb(part=t, whole=t)
    +    return add(left=t, right=t)
    ```

    ## Fix
    None. Pass two separate values, or call a function that only reads.
    """,
)

STILL_LENT = Rule(
    "ownership/still-lent",
    Severity.ERROR,
    """
    ## What it finds
    A value is moved, changed or released while it is lent, or is read through another name.

    A `borrow` block or parameter holds its value to the end, and a method that changes `self` holds all its fields. A
    task holds its arguments until it is waited for or its `scope` ends, and nothing else may even read one that it
    borrows. A task that starts in a loop keeps its hold to the end of the `scope`.

    ## Why it matters
    The borrower could see the value change or be freed, so the compiler rejects the code.

    ## Example
    ```diff
    --- src/api.aug
     sumAside(own Tensor t):
         scope:
             pending = start sum(tensor=t)
    +        wait for pending
             own Tensor kept = t
    ```

    ## Fix
    None. Wait for the task, or end the `borrow` block first.
    """,
)

LOAN_ESCAPES = Rule(
    "ownership/loan-escapes",
    Severity.ERROR,
    """
    ## What it finds
    A borrowed value, or one that may hold it, is returned or stored.

    It cannot go into a field, a literal, a constructor or a variable that outlives the loan. A call's result counts as
    the reference arguments that it was given. Records, `Bytes`, `Json` and frozen values can still be returned.

    ## Why it matters
    The value would have a second name after the loan has ended, so the compiler rejects the code.

    ## Example
    ```diff
    --- src/extra.aug
     padded(borrow List<int> sizes) returns List<int>:
         sizes.append(value=0)
    -    return sizes
    +    return [size for size in sizes]
    ```

    ## Fix
    None. Keep a copy, or take the value as `own`.
    """,
)

_HELD_BY_TASK = {
    "lent-to-task": ("here", "wait for the task first"),
    "lent-last-turn": ("on the next turn of the loop", "put a `scope` inside the loop; a wait does not end this hold"),
    "outlived-by-task": ("when its block ends", "wait for the task first"),
}
_IN_LOAN = {
    "moved-in-borrow": "{name} cannot move while {lent} is borrowed",
    "moved-from-self": "the field {name} cannot move in a method that changes `self`",
    "borrowed-twice": "{name} cannot be borrowed again while {lent} is borrowed",
    "assigned-in-loan": "{name} cannot be assigned while {lent} is borrowed",
    "read-in-loan": "{name} may be or hold {lent}, so it cannot be read while that is borrowed",
}


def finding(context: Context, body: Body, fault: AccessFault) -> Diagnostic | None:
    place, name, related = context.at(fault.node), context.quote(fault.node), fault.related
    if fault.problem == "aliased" and fault.callee is not None:
        callee = fault.callee.key or fault.callee.name
        message = f"{name} reaches `{callee}` through two arguments, and one of them is borrowed or moved"
        return ALIASED.at(place, message, related=context.note(related, "also given here"))
    if fault.problem in _HELD_BY_TASK:
        when, advice = _HELD_BY_TASK[fault.problem]
        notes = context.note(related, "the task starts here")
        return STILL_LENT.at(place, f"a task still holds {name} {when}", related=notes, help=advice)
    if related is None or (fault.problem not in _IN_LOAN and fault.problem != "loan-escapes"):
        return None
    is_self = isinstance(body.node, nodes.Function) and related is body.node.name
    lent = (
        "a part of `self`" if is_self else context.quote(related.name if isinstance(related, nodes.Lock) else related)
    )
    notes = context.note(related, "this method changes `self`, and so borrows it" if is_self else "borrowed here")
    if fault.problem in _IN_LOAN:
        lent = "it" if lent == name else lent
        return STILL_LENT.at(place, _IN_LOAN[fault.problem].format(name=name, lent=lent), related=notes)
    what = f"{name} is borrowed" if name == lent else f"{name} may be or hold {lent}, which is borrowed"
    return LOAN_ESCAPES.at(place, f"{what}, so it cannot be kept or returned", related=notes)
