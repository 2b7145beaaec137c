"""Moving and lending."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert, replace
from aug_lsp.rules.body_context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import HoldFault, Local, Raise
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes

USE_AFTER_MOVE = Rule(
    "ownership/use-after-move",
    Severity.ERROR,
    """
    ## What it finds
    An owned value is used after it may have moved.

    A value moves to an `own` parameter, local or field, into `Shared`, and out through `return` or `throw`. One path to
    the use is enough: a branch that continues, an earlier turn of a loop, or any part of a `try` before its `always`.

    ## Why it matters
    The new owner may have released the value, so the compiler rejects the use.

    ## Example
    ```diff
    --- src/api.aug
     handOver(own Tensor first) returns float:
         own Tensor second = first
    -    return sum(tensor=first)
    +    return sum(tensor=second)
    ```

    ## Fix
    None. Use the new owner, or use the value before it moves.
    """,
)

USE_IN_CATCH = Rule(
    "ownership/use-in-catch",
    Severity.WARNING,
    """
    ## What it finds
    A `catch` uses a value that its `try` had given away when it threw.

    There is no finding when every error that the clause catches comes before the move.

    ## Why it matters
    The compiler checks a `catch` as if the `try` had not begun, so this compiles. But a callee owns what it was given
    even when it fails, and the use then ends in a `NativeContractError`.

    ## Example
    ```diff
    --- src/api.aug
     finish(own Tensor t) returns float:
         return sum(tensor=t)

     finishOrCount(own Tensor t) returns float:
    +    count = values(tensor=t).length()
         try:
             return finish(t)
         catch TensorError error:
    -        return values(tensor=t).length()
    +        return count
    ```

    ## Fix
    None. Read what you need before the `try`.
    """,
)

CONSUMED_FIELD = Rule(
    "ownership/consumed-field",
    Severity.WARNING,
    """
    ## What it finds
    A resource in an `own` field is given to an `own` parameter.

    There is no finding in `drop`, or when the same function goes on to store a new resource in the field.

    ## Why it matters
    This compiles, and leaves the object with a dead handle: the field's next use ends in a `NativeContractError`.

    ## Example
    ```diff
    --- src/api.aug
     finish(own Tensor t) returns float:
         return sum(tensor=t)

     interface Totalled:
         total() returns float unless TensorError

     Column(own Tensor cells) implements Totalled:
         total() returns float:
    -        return finish(t=cells)
    +        return sum(tensor=cells)
    ```

    ## Fix
    None. Lend the field instead, or make it `mutable own` and store a new resource in it.
    """,
)

NOT_OWNED = Rule(
    "ownership/not-owned",
    Severity.ERROR,
    """
    ## What it finds
    A value is moved by code that does not own it.

    Only an `own` local or parameter, or the owned result of a call, can go to a new owner. An `own` field keeps its
    value: it cannot be returned or moved to a local.

    ## Why it matters
    The value would have two owners and be released twice, so the compiler rejects the move.

    ## Example
    ```diff
    --- src/api.aug
    -keep(Tensor t) returns own Tensor:
    +keep(own Tensor t) returns own Tensor:
         return t
    ```

    ## Fix
    Unsafe. The fix adds `own` where the name is declared. Callers then lose the value.
    """,
)

READ_ONLY = Rule(
    "ownership/read-only",
    Severity.ERROR,
    """
    ## What it finds
    A value that may only be read is lent for change.

    A plain parameter and a field without `mutable` are read-only. An owned local, a `borrow` parameter and an owned
    result can all go to a `borrow` parameter, with no `borrow` block.

    ## Why it matters
    Whoever passed the value relies on it not changing, so the compiler rejects the call.

    ## Example
    ```diff
    --- src/api.aug
     touch(borrow Tensor t):
         pass

    -touchAgain(Tensor t):
    +touchAgain(borrow Tensor t):
         touch(t)
    ```

    ## Fix
    Unsafe. The fix adds `borrow` to the parameter. Callers must then be able to lend the value.
    """,
)

ALIASED = Rule(
    "ownership/aliased",
    Severity.ERROR,
    """
    ## What it finds
    One value is given twice in a call, at least once to a `borrow` or `own` parameter.

    Reading it twice is fine. An object counts as the resources in its fields.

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
    A value is moved, changed or released while it is lent.

    A `borrow` block holds its value until the block ends. A task holds its arguments until it is waited for or its
    `scope` ends, and nothing else may even read one that it borrows.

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

PROBLEMS = frozenset({
    "moved", "moved-last-turn", "used-in-catch", "field-consumed", "not-owned", "field-taken", "read-only", "aliased",
    "moved-in-borrow", "borrowed-twice", "lent-to-task", "lent-last-turn", "outlived-by-task",
})  # fmt: skip
_STILL_HELD = {
    "lent-to-task": "here",
    "lent-last-turn": "on the next turn of the loop",
    "outlived-by-task": "when its block ends",
}


def findings(context: Context, fault: HoldFault) -> Iterator[Diagnostic]:
    value, place = fault.value, context.at(fault.node)
    name = f"`{value.local.name}`" if value.local else context.quote(fault.node)
    callee = f"`{fault.callee.key or fault.callee.name}`" if fault.callee else ""
    match fault.problem:
        case "moved":
            related = context.note(fault.related, f"{name} moves here")
            yield USE_AFTER_MOVE.at(place, f"{name} is used after it was moved", related=related)
        case "moved-last-turn":
            related = context.note(fault.related, f"{name} moves here, and the loop goes on")
            yield USE_AFTER_MOVE.at(place, f"{name} was moved on an earlier turn of the loop", related=related)
        case "used-in-catch":
            yield from _used_in_catch(context, fault, name)
        case "field-consumed":
            message = f"{callee} consumes the field {name}, so its next use fails at run time"
            help_ = "store a new resource in the field afterwards, which needs `mutable own`"
            yield CONSUMED_FIELD.at(place, message, related=_origin(context, fault), help=help_)
        case "field-taken":
            yield NOT_OWNED.at(place, f"{name} cannot move out of its object", related=_origin(context, fault))
        case "not-owned":
            message = f"{callee} takes ownership of {name}, which is not owned here"
            message = message if callee else f"{name} is not owned here, so it cannot go to a new owner"
            yield NOT_OWNED.at(place, message, related=_origin(context, fault), fixes=[_modify(context, fault, "own")])
        case "read-only":
            message = f"{name} is read-only here, so {callee or 'this block'} cannot borrow it"
            advice = "declare the field `mutable`" if value.field else None
            fix = _modify(context, fault, "borrow")
            yield READ_ONLY.at(place, message, related=_origin(context, fault), fixes=[fix], help=advice)
        case "aliased":
            message = f"{name} reaches {callee} through two arguments, and one of them is borrowed or moved"
            yield ALIASED.at(place, message, related=context.note(fault.related, "also given here"))
        case "moved-in-borrow" | "borrowed-twice":
            action = "move" if fault.problem == "moved-in-borrow" else "be borrowed again"
            related = context.note(fault.related, "borrowed here")
            yield STILL_LENT.at(place, f"{name} cannot {action} inside its own `borrow` block", related=related)
        case "lent-to-task" | "lent-last-turn" | "outlived-by-task":
            when = _STILL_HELD[fault.problem]
            related = context.note(fault.related, "the task starts here")
            yield STILL_LENT.at(
                place, f"a task still holds {name} {when}", related=related, help="wait for the task first"
            )


def _used_in_catch(context: Context, fault: HoldFault, name: str) -> Iterator[Diagnostic]:
    site = next((site for site in fault.only_if if _ends_in_handler(context, site)), None)
    if site is None or site.history is None or fault.value.local is None:
        return
    thrower = f"`{site.source.key or site.source.name}`" if isinstance(site.source, Signature) else "this"
    yield USE_IN_CATCH.at(
        context.at(fault.node),
        f"{name} may already be gone here, because the `try` moved it before it threw",
        related=[
            *context.note(site.history[fault.value.local], f"{name} moves here"),
            *context.note(site.node, f"{thrower} can throw after that"),
        ],
        help="a callee owns what it was given even when it fails; read what you need before the `try`",
    )


def _ends_in_handler(context: Context, site: Raise) -> bool:
    inference = context.inference
    for original in inference.errors_of(site.source):
        error = inference.uncaught(site, original, site.caught[:-1])
        if error is not None and error.is_known and inference.uncaught(site, original, site.caught[-1:]) is None:
            return True
    return False


def _origin(context: Context, fault: HoldFault) -> list[Note]:
    value = fault.value
    if value.field is not None:
        return context.declared(value.field.key, "the field is declared here")
    return context.note(value.local.node, f"`{value.local.name}` is declared here") if value.local else []


def _modify(context: Context, fault: HoldFault, modifier: str) -> Fix | None:
    match fault.value.local:
        case Local(declaration=nodes.Parameter(resolve=None, ownership=nodes.Name() as written)) as local:
            edit = replace(context.source, written, modifier)
        # Only a new value can become an owned local.
        case (
            Local(declaration=nodes.Parameter(resolve=None) as declaration)
            | Local(declaration=nodes.Declare(value=nodes.Call() | nodes.Collection()) as declaration)
        ) as local:
            edit = insert(context.source, declaration.start, f"{modifier} ")
        case _:
            return None
    return Fix(f"Declare `{local.name}` as `{modifier}`", (edit,))
