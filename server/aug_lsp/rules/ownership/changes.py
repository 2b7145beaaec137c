"""Who may change a value, and what may be frozen or captured."""

from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert
from aug_lsp.codegen.blocks import wrapping_fix
from aug_lsp.project.packages import module, package_of
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import AccessFault, Body
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.definitions import defining_node, parameters_in
from aug_lsp.semantics.types.signatures import Field
from aug_lsp.syntax import nodes

READ_ONLY = Rule(
    "ownership/read-only",
    Severity.ERROR,
    """
    ## What it finds
    A value that may only be read is changed, lent for change, or stored in a `mutable` field.

    These are read-only: a plain parameter, a field without `mutable`, a name in a loop or pattern, anything frozen, an
    item of a collection, a call's result that is neither owned nor certainly new, and a local set from one of these.

    ## Why it matters
    Whoever passed the value relies on it not changing, so the compiler rejects the code.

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
    Unsafe. The fix adds `borrow` to the parameter, or `mutable` to the field. Callers must then be able to lend it.
    """,
)

NEEDS_BORROW = Rule(
    "ownership/needs-borrow",
    Severity.ERROR,
    """
    ## What it finds
    A plain local is changed outside a `borrow` block.

    To change a value is to assign its field, to call `append`, `add`, `set`, `take` or a method that changes `self`, or
    to pass it to a `borrow` parameter. An `own` variable and a `borrow` parameter need no block.

    ## Why it matters
    The block is where the compiler checks that no other name sees the change, so it rejects a change without one.

    ## Example
    ```diff
    --- src/extra.aug
     firstPrimes() returns int:
         primes = [2, 3]
    -    primes.append(value=5)
    +    borrow primes:
    +        primes.append(value=5)
         return primes.length()
    ```

    ## Fix
    Unsafe. The fix puts the statement in a `borrow` block, where other names for the value cannot be read.
    """,
)

FIXED_FIELD = Rule(
    "ownership/fixed-field",
    Severity.ERROR,
    """
    ## What it finds
    A field without `mutable` is assigned outside its class's `initialize`.

    ## Why it matters
    Code that holds the object relies on such a field keeping its value, so the compiler rejects the assignment.

    ## Example
    ```diff
    --- src/extra.aug
     interface Ticking:
         tick() changes self

    -Clock(int ticks) implements Ticking:
    +Clock(mutable int ticks) implements Ticking:
         tick():
             ticks = ticks + 1
    ```

    ## Fix
    Unsafe. The fix adds `mutable` to the field, which then takes no read-only value.
    """,
)

FREEZE = Rule(
    "ownership/freeze",
    Severity.ERROR,
    """
    ## What it finds
    A value that cannot be frozen is frozen, or a collection is not frozen where it must be.

    `freeze` takes data that is not borrowed and is no part of `self` or of a parameter without `own`. A collection that
    goes to `Json`, or to a type parameter with the bound `Data`, is a literal or frozen.

    ## Why it matters
    Frozen data is shared without copies, so the compiler must know that nobody can still change it.

    ## Example
    ```diff
    --- src/extra.aug
    -sealed(List<int> sizes) returns int:
    +sealed(own List<int> sizes) returns int:
         freeze sizes as fixed
         return fixed.length()
    ```

    ## Fix
    None. Take the value as `own`, or freeze a copy such as `[size for size in sizes]`.
    """,
)

CAPTURE = Rule(
    "ownership/capture",
    Severity.ERROR,
    """
    ## What it finds
    A closure captures a variable that could change or be released.

    It may capture plain variables and fields that are scalars, records, `Bytes`, `Json`, frozen, or tuples of these.

    ## Why it matters
    A closure may run at any later time, so the compiler lets it keep only values that never change.

    ## Example
    ```diff
    --- src/extra.aug
     interface Test:
         accepts(int value) returns bool

     amongPrimes() returns bool:
    -    primes = {2, 3}
    +    freeze {2, 3} as primes
         Test isPrime = (int value) => primes.contains(value)
         return isPrime.accepts(value=2)
    ```

    ## Fix
    None. Freeze the collection, or read what the closure needs into a plain local.
    """,
)

_FREEZING = {
    "freeze-not-data": ("{name} cannot be frozen, because `{type}` is not data", None),
    "freeze-input": (
        "{name} cannot be frozen, because it comes from a parameter or a field that others may still change",
        "take the value as `own`, or freeze a copy",
    ),
    "frozen-in-loan": ("{name} cannot be frozen while it is borrowed", None),
    "unfrozen": ("{callee} takes only data that cannot change, but {name} is not frozen", "freeze it first"),
}
_KINDS_OF_READ_ONLY: dict[type, str] = {
    nodes.Index: "an item of a collection is read-only",
    nodes.Call: "this result is neither owned nor certainly new, so it is read-only",
    nodes.Collection: "an `immutable` collection is read-only",
    nodes.MapLiteral: "an `immutable` collection is read-only",
}


def finding(context: Context, body: Body, fault: AccessFault) -> Diagnostic | None:
    place, name = context.at(fault.node), context.quote(fault.node)
    callee = f"`{fault.callee.key or fault.callee.name}`" if fault.callee else ""
    match fault.problem:
        case "read-only" | "read-only-stored":
            action = f"{callee} cannot borrow it" if callee else "it cannot be borrowed or changed"
            if fault.callee and fault.callee.mutates:
                action = f"{callee} cannot change it"
            elif fault.problem == "read-only-stored":
                action = "it cannot go into a `mutable` field"
            related, fix, advice = _why_read_only(context, body, fault)
            return READ_ONLY.at(
                place, f"{name} is read-only here, so {action}", related=related, fixes=[fix], help=advice
            )
        case "frozen-last-turn":
            return READ_ONLY.at(place, f"{name} was frozen on an earlier turn of the loop, so it is read-only")
        case "needs-borrow":
            variable = context.source.text(fault.node)
            fix = wrapping_fix(context.snapshot, context.module, fault.node, f"borrow {variable}")
            message = f"{callee or 'this assignment'} may change {name}, which needs a `borrow {variable}` block"
            return NEEDS_BORROW.at(place, message, fixes=[fix])
        case "unnamed":
            message = f"{callee} may change {name}, which is neither new nor borrowed"
            return NEEDS_BORROW.at(place, message, help="give it a name, and change it in a `borrow` block")
        case "field-fixed":
            field = _field(body, fault.node)
            related = context.declared(field.key if field else None, "the field is declared here")
            message = f"the field {name} is not `mutable`, so it cannot be assigned"
            return FIXED_FIELD.at(place, message, related=related, fixes=[_make_mutable(context, field)])
        case "captures-owned":
            message = f"a closure cannot capture {name}, which is owned or borrowed"
            return CAPTURE.at(place, message, help="read what the closure needs into a plain local")
        case "captures-mutable":
            message = f"a closure cannot capture {name}, because its `{fault.type}` could change"
            is_data = context.lookup.is_data(fault.type)
            return CAPTURE.at(place, message, help="freeze it first" if is_data else None)
        case problem if problem in _FREEZING:
            template, advice = _FREEZING[problem]
            message = template.format(name=name, type=fault.type, callee=callee)
            return FREEZE.at(place, message, related=context.note(fault.related, "borrowed here"), help=advice)
    return None


def _field(body: Body, node: nodes.Node | None) -> Field | None:
    return body.typed.fields.get(node) if isinstance(node, nodes.Name | nodes.Member) else None


def _why_read_only(context: Context, body: Body, fault: AccessFault) -> tuple[list[Note], Fix | None, str | None]:
    """A note on what makes the value read-only, with a fix and advice."""
    reason, is_stored = fault.related, fault.problem == "read-only-stored"
    if field := _field(body, reason):
        related = context.declared(field.key, "the field is declared here")
        if is_stored or field.mutable or field.key is None or field.key.symbol.form is Form.RECORD:
            return related, None, None
        return related, _make_mutable(context, field), "declare the field `mutable`"
    if not isinstance(reason, nodes.Name):
        return context.note(reason, _KINDS_OF_READ_ONLY.get(type(reason), "this is read-only")), None, None
    binding = context.binding(reason)
    declaring = binding.name if binding else reason
    parameter = next((item for item in parameters_in(body.node) if item.name is declaring), None)
    if parameter is None or parameter.ownership:
        is_frozen = body.typed.type_of(reason).frozen
        said = "is frozen" if is_frozen else "is declared here, and is read-only"
        return context.note(declaring, f"`{reason.text}` {said}"), None, None
    related = context.note(declaring, f"`{reason.text}` is declared here")
    if parameter.resolve or parameter.default or parameter.type.immutable:
        return related, None, None
    if is_stored:
        return related, None, "store a copy, or take the parameter as `own` and make the field `mutable own`"
    return related, context.insertion(f"Declare `{reason.text}` as `borrow`", parameter.start, "borrow "), None


def _make_mutable(context: Context, field: Field | None) -> Fix | None:
    key = field.key if field else None
    if key is None or key.symbol.form is not Form.CLASS:
        return None
    node = defining_node(context.snapshot, key)
    if not isinstance(node, nodes.Parameter | nodes.Field) or (isinstance(node, nodes.Parameter) and node.resolve):
        return None
    return declaring_as(context, key.symbol.path, node, key.member, "mutable")


def declaring_as(context: Context, path: Path, node: nodes.Node, name: str | None, modifier: str) -> Fix | None:
    """Puts a modifier before a parameter or a field of any file, unless that file is never edited."""
    edit = insert(module(context.snapshot, path).source, node.start, f"{modifier} ")
    return Fix(f"Declare `{name}` as `{modifier}`", (edit,)) if package_of(context.snapshot, path).is_editable else None
