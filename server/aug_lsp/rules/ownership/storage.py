"""Where an owned value or a resource may be kept."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert, replace
from aug_lsp.codegen.august import set_clause
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import AccessFault, Hold, HoldFault
from aug_lsp.syntax import nodes

MISSING_OWN = Rule(
    "ownership/missing-own",
    Severity.ERROR,
    """
    ## What it finds
    A local, field or result holds a resource or an owned value without saying `own`.

    A field that holds a resource is `own`, and a function that yields one says `returns own`. A second name for an
    owned value takes it over, so it is `own` too. A local that is set from a call of a `returns own` function owns the
    result, with or without the word.

    ## Why it matters
    A resource has exactly one owner, which releases it. The compiler needs `own` to know which.

    ## Example
    ```diff
    --- src/api.aug
     sumOf(own Tensor given) returns float:
    -    Tensor kept = given
    +    own Tensor kept = given
         return sum(tensor=kept)
    ```

    ## Fix
    Unsafe. The fix adds `own`, which makes other code give up the value.
    """,
)

STORAGE = Rule(
    "ownership/storage",
    Severity.ERROR,
    """
    ## What it finds
    A resource or an owned value is put where nothing would own it.

    Collections, records, closures, tasks' results, `freeze`, `otherwise` and `match` expressions cannot own a value,
    and no built-in generic type may be written with a resource in it. An owned local is set once; a field that is
    replaced is `mutable own`.

    ## Why it matters
    Nothing would release the value, so the compiler rejects the code.

    ## Example
    ```diff
    --- src/api.aug
     totals(own Tensor t) returns int:
    -    kept = [t]
    +    kept = [sum(tensor=t)]
         return kept.length()
    ```

    ## Fix
    None. Keep a resource in an `own` local or field, and collect the data that it yields.
    """,
)

_PLACES = {
    "in-type": "a built-in generic type cannot hold the resource `{type}`",
    "in-collection": "a collection cannot hold {what}",
    "in-record": "{what} cannot be a field of plain data",
    "in-match": "a `match` expression cannot yield {what}",
    "in-otherwise": "`otherwise` cannot take {what}",
    "in-closure": "a closure can neither capture nor yield {what}",
    "frozen": "the resource `{type}` cannot be frozen",
    "frozen-holder": "this holds the resource `{type}`, so it cannot be frozen",
    "task-result": "a task cannot yield an owned `{type}`",
    "reassigned": "{name} is owned, so it cannot be assigned again",
    "field-fixed": "the field {name} can only be replaced if it is `mutable own`",
}
_HELP = {
    "in-type": "keep each resource in an `own` local or field",
    "in-record": "write a class with an `own` field",
    "in-match": "use a `match` statement",
    "reassigned": "declare another `own` local",
}


def findings(context: Context, fault: HoldFault) -> Iterator[Diagnostic]:
    value, place = fault.value, context.at(fault.node)
    type_ = value.type.resource_inside() or value.type
    name = f"`{value.local.name}`" if value.local else context.quote(fault.node)
    match fault.problem:
        case "result-needs-own":
            message = f"a function that yields the resource `{type_}` must say `returns own {type_}`"
            yield MISSING_OWN.at(place, message, fixes=[context.insertion("Add `own`", fault.node.start, "own ")])
        case "field-needs-own":
            message = f"a field that holds the resource `{type_}` must be `own`"
            yield MISSING_OWN.at(place, message, fixes=[_own_field(context, fault)])
        case "return-needs-own":
            message = f"{name} is owned, so the function must say `returns own`"
            if value.hold is Hold.UNOWNED:
                message = f"returning the resource {name} needs `returns own`"
            yield MISSING_OWN.at(place, message, fixes=[_own_result(context, fault)])
        case "copied":
            message = f"{name} is owned, so it can only move to an `own` local or field"
            yield MISSING_OWN.at(place, message, fixes=[_own_local(context, fault)])
        case _:
            what = f"the resource `{type_}`" if type_.is_resource else "an owned value"
            message = _PLACES[fault.problem].format(type=type_, what=what, name=name)
            yield STORAGE.at(place, message, help=_HELP.get(fault.problem))


def owned_in_match(context: Context, fault: AccessFault) -> Diagnostic:
    message = f"a `match` expression cannot yield {context.quote(fault.node)}, which may be part of an owned value"
    return STORAGE.at(context.at(fault.node), message, help=_HELP["in-match"])


def _own_field(context: Context, fault: HoldFault) -> Fix | None:
    field = fault.related
    if not isinstance(field, nodes.Parameter) or field.resolve:
        return None
    source = context.source
    edit = replace(source, field.ownership, "own") if field.ownership else insert(source, field.type.start, "own ")
    return Fix("Add `own`", (edit,))


def _own_result(context: Context, fault: HoldFault) -> Fix | None:
    if not isinstance(fault.related, nodes.Function):
        return None
    signature, type_ = fault.related.signature, fault.value.type
    if signature.returns is not None:
        return context.insertion("Add `own`", signature.returns.type.start, "own ")
    clause = f"returns own {type_}"
    return context.fix_naming([type_], f"Add `{clause}`", set_clause(context.source, signature, "returns", clause))


def _own_local(context: Context, fault: HoldFault) -> Fix | None:
    statement, type_ = fault.related, fault.value.type
    if isinstance(statement, nodes.Declare):
        return context.insertion("Add `own`", statement.start, "own ")
    if statement is None:
        return None
    return context.fix_naming([type_], f"Add `own {type_}`", insert(context.source, statement.start, f"own {type_} "))
