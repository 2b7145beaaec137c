"""Moving an owned value."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert, replace
from aug_lsp.rules.context import Context
from aug_lsp.rules.ownership.changes import declaring_as
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.freshness import is_reference
from aug_lsp.semantics.flow.results import HoldFault, Local
from aug_lsp.semantics.types.arguments import label_of
from aug_lsp.semantics.types.definitions import defining_node, labelled_parameters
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
    None. Lend the field instead; or make it `mutable own`, pass it as `self.field`, and store a new resource in it.
    """,
)

NOT_OWNED = Rule(
    "ownership/not-owned",
    Severity.ERROR,
    """
    ## What it finds
    A value is moved by code that does not own it.

    Only an `own` local or parameter, the owned result of a call, or a new object can go to a new owner; so never a
    scalar, `null` or a plain local. An `own` field keeps its value: it cannot be returned or moved to a local.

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

PLAIN_PARAMETER = Rule(
    "ownership/plain-parameter",
    Severity.ERROR,
    """
    ## What it finds
    An owned value that is not itself a resource is passed to a parameter without `borrow` or `own`.

    That includes a class that holds a resource, the call of a `returns own` function, and a local set from one.

    ## Why it matters
    The callee could keep a plain parameter after its owner has released it, so the compiler rejects the call.

    ## Example
    ```diff
    --- src/extra.aug
    -countOf(List<int> sizes) returns int:
    +countOf(borrow List<int> sizes) returns int:
         return sizes.length()

     countOwned(own List<int> sizes) returns int:
         return countOf(sizes)
    ```

    ## Fix
    Unsafe. The fix adds `borrow` to the parameter. Other callers must then be able to lend their value.
    """,
)

PROBLEMS = frozenset(
    {"moved", "moved-last-turn", "used-in-catch", "field-consumed", "not-owned", "field-taken", "passed-plain"}
)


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
            help_ = "pass it as `self.field` and store a new resource in it afterwards, which needs `mutable own`"
            yield CONSUMED_FIELD.at(place, message, related=_origin(context, fault), help=help_)
        case "field-taken":
            yield NOT_OWNED.at(place, f"{name} cannot move out of its object", related=_origin(context, fault))
        case "not-owned":
            message = f"{callee} takes ownership of {name}, which is not owned here"
            message = message if callee else f"{name} is not owned here, so it cannot go to a new owner"
            advice = None if value.local or value.field else "only a new object or an owned result can have an owner"
            yield NOT_OWNED.at(
                place, message, related=_origin(context, fault), fixes=[_own(context, fault)], help=advice
            )
        case "passed-plain":
            yield _passed_plain(context, fault, name)


def _passed_plain(context: Context, fault: HoldFault, name: str) -> Diagnostic:
    key = fault.callee.key if fault.callee else None
    assert key is not None
    written = label_of(fault.related) if isinstance(fault.related, nodes.Argument) else None
    label, node = written.text if written else "", defining_node(context.snapshot, key)
    fix, parameter = None, dict(labelled_parameters(node)).get(label)
    # A field is never `borrow`, and a method must stay as its interface has it.
    is_free = isinstance(node, nodes.Function) and key.member is None
    if is_free and parameter and not parameter.default:
        fix = declaring_as(context, key.symbol.path, parameter, label, "borrow")
    return PLAIN_PARAMETER.at(
        context.at(fault.node),
        f"{name} is owned, but `{label}` of `{key}` is neither `borrow` nor `own`",
        related=context.declared(key, "the parameter is declared here", label),
        fixes=[fix],
    )


def _used_in_catch(context: Context, fault: HoldFault, name: str) -> Iterator[Diagnostic]:
    site = next((site for site in fault.only_if if context.inference.is_handled(site)), None)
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


def _origin(context: Context, fault: HoldFault) -> list[Note]:
    value = fault.value
    if value.field is not None:
        return context.declared(value.field.key, "the field is declared here")
    return context.note(value.local.node, f"`{value.local.name}` is declared here") if value.local else []


def _own(context: Context, fault: HoldFault) -> Fix | None:
    match fault.value.local if is_reference(fault.value.type) else None:
        # It already says `own`, and has been frozen since.
        case Local(declaration=nodes.Parameter(ownership=nodes.Name(text="own")) | nodes.Declare(own=nodes.Name())):
            return None
        case Local(declaration=nodes.Parameter(resolve=None, ownership=nodes.Name() as written)) as local:
            edit = replace(context.source, written, "own")
        # Only a new value can become an owned local.
        case (
            Local(declaration=nodes.Parameter(resolve=None) as declaration)
            | Local(declaration=nodes.Declare(value=nodes.Call() | nodes.Collection()) as declaration)
        ) as local:
            edit = insert(context.source, declaration.start, "own ")
        case _:
            return None
    return Fix(f"Declare `{local.name}` as `own`", (edit,))
