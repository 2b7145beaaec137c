"""Records and choices, which hold only data."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert
from aug_lsp.base.wording import with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.uses import unfrozen_record_inputs
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import COLLECTIONS, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

RECORD = Rule(
    "declaration/record",
    Severity.ERROR,
    """
    ## What it finds
    A record has a field that is not data, assigns a field in `initialize`, or is given a collection that can change.

    Data is scalars, `Bytes`, `Json`, and collections, records and choices of data. A type parameter needs the bound
    `Data`. A list, set or map that goes into a record is a literal, or has been frozen with `freeze … as`.

    ## Why it matters
    A record never changes, at any depth, which is why it can be shared freely. Its `initialize` only validates.

    ## Example
    ```diff
    --- src/extra.aug
    -record Tagged<T>(T value, string tag)
    +record Tagged<T implements Data>(T value, string tag)
    ```

    ## Fix
    Unsafe. The fix bounds a type parameter by `Data`. Otherwise use a class, or a function that makes the record.
    """,
)
CHOICE = Rule(
    "declaration/choice",
    Severity.ERROR,
    """
    ## What it finds
    A choice does not list two or more different records.

    An alternative is neither generic nor optional.

    ## Why it matters
    `match` tells the alternatives apart by their record, so the compiler accepts nothing else.

    ## Example
    ```diff
    --- src/extra.aug
     record Dense(int length)
     record Sparse(int filled)
    -choice Layout from Dense and Dense
    +choice Layout from Dense and Sparse
    ```

    ## Fix
    None. Wrap any other value in a record of its own.
    """,
)


def check_data(context: Context) -> Iterator[Diagnostic]:
    for node in context.module.items:
        if isinstance(node, nodes.Choice):
            yield from _check_choice(context, node)
        elif isinstance(node, nodes.Class) and node.form == "record":
            for field in parameters_in(node):
                yield from _check_field(context, node, field)
            if node.initialize is not None:
                yield from _check_initialize(context, node.initialize)


def check_stored(context: Context) -> Iterator[Diagnostic]:
    for record, value in unfrozen_record_inputs(context.snapshot, context.path):
        yield RECORD.at(
            context.at(value),
            f"{context.quote(value, 'this collection')} can still change, so the record `{record}` cannot hold it",
            help="freeze it first, as in `freeze items as fixed`, or declare its type `immutable`",
        )


def _check_choice(context: Context, node: nodes.Choice) -> Iterator[Diagnostic]:
    seen: dict[str, nodes.TypeName] = {}
    for written in node.options:
        option = context.resolve(written)
        form, notes = option.form, []
        if not option.is_known or form is Form.INTERCEPTOR:
            continue
        if form is not Form.RECORD:
            message = f"`{option.name}` is {with_article(form or 'built-in type')}, but an alternative is a record"
        elif written.arguments and context.lookup.shape_of(option).variables:
            message = f"`{option.name}` is generic, which an alternative cannot be"
        elif written.optional:
            message = f"an alternative cannot be optional; write `optional {node.name.text}` where the choice is used"
        elif (first := seen.setdefault(option.name, written)) is not written:
            message, notes = f"`{option.name}` is listed twice", context.note(first, "first listed here")
        elif len(node.options) == 1:
            message = f"`{node.name.text}` needs at least two alternatives"
        else:
            continue
        yield CHOICE.at(context.at(written), message, related=notes)


def _check_field(context: Context, record: nodes.Class, field: nodes.Parameter) -> Iterator[Diagnostic]:
    type_ = context.resolve(field.type)
    part = _not_data(context.lookup, type_)
    # A resource is an ownership fault, and `void` or `immutable` a fault of the written type.
    if (
        part is None
        or type_.resource_inside()
        or (part.builtin == "void" and part is not type_)
        or field.type.immutable
    ):
        return
    parameter = next((item for item in record.type_parameters if item.name.text == part.name), None)
    fix, notes = None, context.declared(part.symbol)
    if parameter is not None:
        edit = insert(context.source, parameter.end, " and Data" if parameter.bounds else " implements Data")
        fix, reason = Fix(f"Bound `{part.name}` by `Data`", (edit,)), "may be any type"
    else:
        reason = f"is {with_article(part.symbol.form)}" if part.symbol else "is not data"
    message = f"a record holds only data, but `{part.name}` {reason}"
    yield RECORD.at(context.at(field.type), message, related=notes, fixes=[fix])


def _not_data(lookup: Lookup, type_: Type) -> Type | None:
    """The part of a type that is not data. A record or a choice answers for its own fields, where it is declared."""
    if type_.form in (Form.RECORD, Form.CHOICE):
        return None
    if type_.builtin in COLLECTIONS:
        return next(filter(None, (_not_data(lookup, argument) for argument in type_.arguments)), None)
    return type_ if lookup.is_data(type_) is False else None


def _check_initialize(context: Context, block: nodes.Block) -> Iterator[Diagnostic]:
    for node in walk(block):
        if not isinstance(node, nodes.Assign):
            continue
        binding = context.binding(node.target)
        if isinstance(node.target, nodes.Member) or (binding is not None and binding.kind is BindingKind.FIELD):
            yield RECORD.at(
                context.at(node.target),
                "a record's `initialize` can check its fields, but cannot assign any",
                help="compute the value in a function that makes the record",
            )
