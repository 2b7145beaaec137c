"""Values that do not fit a variable, a field or a result; optional values; and literals that August cannot hold."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import replace
from aug_lsp.rules.error.escapes import NOT_AN_ERROR, is_described_error
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, advice, conversion, shown, shown_beside
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.types.model import TypingFault, ValueProblem
from aug_lsp.semantics.types.types import NULL, Type
from aug_lsp.syntax import nodes

MISMATCH = Rule(
    "type/mismatch",
    Severity.ERROR,
    """
    ## What it finds
    A value does not fit the variable, field or result that it is given to.

    A local without a written type keeps the type of its first value. A function without `returns` gives the widest of
    its returned types, and the others must fit that. Only numbers widen: `c_int` to `int`, and both to `float`.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     half(Tensor tensor) returns float:
    -    int total = sum(tensor)
    +    float total = sum(tensor)
         return total / 2
    ```

    ## Fix
    Unsafe. The fix changes the written type to the value's, or converts an `int` where a `c_int` is wanted.
    """,
)

OPTIONAL = Rule(
    "type/optional",
    Severity.ERROR,
    """
    ## What it finds
    A value that may be `null` has a member read, or is indexed or taken apart.

    A test against `null` narrows a local or a parameter, but never a field. `when some` narrows either, and so does
    assigning a value to a local. Narrowing ends with the block in which it began.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
     size(optional List<float> values) returns int:
    +    if values == null:
    +        return 0
         return values.length()
    ```

    ## Fix
    None. Test the value first, or give it a default with `otherwise`.
    """,
)

LITERAL = Rule(
    "type/literal",
    Severity.ERROR,
    """
    ## What it finds
    A number is too large for its type, or a string holds NUL or is not valid Unicode.

    ## Why it matters
    An `int` has 64 bits, and C would take a NUL for the end of the text. The compiler rejects both.

    ## Example
    ```diff
    --- src/extra.aug
     largest() returns int:
    -    return 9223372036854775808
    +    return 9223372036854775807
    ```

    ## Fix
    None. Use a `float` for a larger number, and `Bytes` for binary data.
    """,
)


def finding(site: Site, fault: TypingFault, problem: ValueProblem) -> Diagnostic | None:
    place = site.at(fault.node)
    match problem:
        case "variable":
            return _variable(site, fault)
        case "field":
            expectation = f"the field `{fault.related}` is {shown(fault.wanted)}"
            return _mismatch(site, fault, expectation, site.other_side(fault))
        case "return":
            return _return(site, fault)
        case "optional":
            return _optional(site, fault)
        case "not-an-error":
            return _not_an_error(site, fault)
        case "big-integer":
            return LITERAL.at(place, f"this does not fit an `int`, which goes from {-(2**63)} to {2**63 - 1}")
        case "big-float":
            return LITERAL.at(place, "this is too large for a `float`")
        case "bad-text":
            return LITERAL.at(place, f"a string cannot hold {fault.words[0]}", help="use `Bytes` for binary data")


def _variable(site: Site, fault: TypingFault) -> Diagnostic:
    actual, wanted, declaration = fault.actual, fault.wanted, fault.related
    help_ = advice(actual, wanted)
    if isinstance(declaration, nodes.Name):
        binding = site.context.binding(declaration)
        subject, written = f"`{declaration.text}`", binding and binding.written_type
        if wanted is NULL or (actual.is_nullable and not written):
            present = actual if wanted is NULL else wanted
            help_ = f"declare it with a type, as in `{present.with_optional(True)} {declaration.text} = …`"
        note = "declared here" if written else "it has the type of this, its first value"
        related, fix = site.other_side(fault, note), None
    else:
        subject, related = "the variable", []
        fix = _retype(site, declaration, actual) if isinstance(declaration, nodes.TypeName) else None
    return _mismatch(site, fault, f"{subject} is {shown(wanted)}", related, fix, help_)


def _return(site: Site, fault: TypingFault) -> Diagnostic:
    function, promised = site.body.node, site.body.promised
    if not isinstance(function, nodes.Function):
        return MISMATCH.at(site.at(fault.node), "only a function can return a value")
    returns, fix, help_ = function.signature.returns, None, None
    expectation = f"`{function.name.text}` returns {shown(fault.wanted)}"
    if returns is not None:
        related = site.context.note(returns.type, "the result is declared here")
        fix = None if promised else _retype(site, returns.type, fault.actual, fault.wanted)
    elif promised is not None and not promised.has_body:
        related = site.context.declared(promised, "the interface sets the result")
    else:
        related = site.context.note(fault.related if isinstance(fault.related, nodes.Node) else None, "as it does here")
        help_ = "if both fit one type, write that type after `returns`" if related and fault.actual.symbol else None
    if isinstance(fault.node, nodes.Return):
        return MISMATCH.at(site.at(fault.node), f"{expectation}, but this gives no value", related=related)
    return _mismatch(site, fault, expectation, related, fix, help_)


def _mismatch(
    site: Site,
    fault: TypingFault,
    expectation: str,
    related: list[Note],
    fix: Fix | None = None,
    help_: str | None = None,
) -> Diagnostic:
    return MISMATCH.at(
        site.at(fault.node),
        f"{expectation}, but this is {shown_beside(fault.actual, fault.wanted)}",
        related=related,
        fixes=[conversion(site.context, fault.node, fault.actual, fault.wanted), fix],
        help=help_ or advice(fault.actual, fault.wanted),
    )


def _retype(site: Site, written: nodes.TypeName, actual: Type, wanted: Type | None = None) -> Fix | None:
    """Changes a written type so that the value fits."""
    wanted = wanted or site.body.type_of(written)
    type_ = wanted.with_optional(True) if actual is NULL else actual
    can_be_written = type_.is_complete and type_.builtin != "void" and not type_.contains(NULL)
    if not can_be_written or type_.variables() - wanted.variables() or not site.context.lookup.fits(actual, type_):
        return None
    edit = replace(site.context.source, written, str(type_))
    return site.context.fix_naming([type_], f"Change the type to `{type_}`", edit)


def _optional(site: Site, fault: TypingFault) -> Diagnostic | None:
    node = fault.node
    binding = site.context.binding(node)
    if binding is not None and not site.context.is_first(site.body, binding, "optional"):
        return None
    if binding is not None and binding.kind is not BindingKind.FIELD:
        help_ = f"test `{binding.name.text} != null` first; that holds to the end of the block"
    else:
        help_ = "only a local or a parameter is narrowed by a test; put this in a local, or `match` it with `when some`"
    subject = "the value" if isinstance(node, nodes.TuplePattern | nodes.RecordPattern) else site.quote(node)
    return OPTIONAL.at(
        site.at(node),
        f"{subject} is {shown(fault.actual)}, so you cannot {fault.words[0]} while it may be `null`",
        related=site.context.note(binding and binding.name, "declared here"),
        help=help_,
    )


def _not_an_error(site: Site, fault: TypingFault) -> Diagnostic | None:
    """A class that is also listed in `unless` is reported there."""
    symbol, signature = fault.actual.symbol, site.body.signature
    if signature is not None and fault.actual in (signature.unless or ()):
        return None
    if symbol is not None and is_described_error(site.context, symbol):
        return None
    return NOT_AN_ERROR.at(
        site.at(fault.node),
        f"{shown(fault.actual)} does not implement `Error`, so it cannot be {fault.words[0]}",
        related=site.context.declared(symbol),
    )
