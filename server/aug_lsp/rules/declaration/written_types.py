"""Every type that a file writes, against the declaration of that type."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import counted, did_you_mean, with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import mismatched_types, similar_name
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.semantics.declarations.written_types import TypeFault, type_faults
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.native.differences import spelling
from aug_lsp.syntax import nodes

NOT_A_TYPE = Rule(
    "declaration/not-a-type",
    Severity.ERROR,
    """
    ## What it finds
    A function, an interceptor or a composition is written where a type is due.

    ## Why it matters
    The compiler rejects it. The type of a function value is an interface with one method.

    ## Example
    ```diff
    --- src/extra.aug
     import Tensor from bindings
     import tensor from api
    -show(tensor shown):
    +show(Tensor shown):
         pass
    ```

    ## Fix
    Unsafe. The fix changes to a type with a similar name.
    """,
)
TYPE_ARGUMENTS = Rule(
    "declaration/type-arguments",
    Severity.ERROR,
    """
    ## What it finds
    A written type has the wrong number of type arguments, or one that it cannot take.

    Each argument must fit its parameter's bounds, and of the built-in types only `Task` takes `void`.

    ## Why it matters
    The compiler never infers the arguments of a written type, and rejects it.

    ## Example
    ```diff
    --- src/extra.aug
    -count(Bytes<int> data):
    +count(Bytes data):
         pass
    ```

    ## Fix
    Unsafe. The fix removes the arguments of a type that takes none.
    """,
)
IMMUTABLE = Rule(
    "declaration/immutable",
    Severity.ERROR,
    """
    ## What it finds
    `immutable` stands before a type that is not a collection of data.

    ## Why it matters
    Only a list, set, map or tuple of data can be frozen. Scalars and records never change anyway, and the compiler
    rejects the word there too.

    ## Example
    ```diff
    --- src/extra.aug
    -greet(immutable string name):
    +greet(string name):
         pass
    ```

    ## Fix
    Unsafe. The fix removes the word.
    """,
)


def check_written_types(context: Context) -> Iterator[Diagnostic]:
    faults, excused = type_faults(context.snapshot, context.path), mismatched_types(context)
    return (_finding(context, fault) for fault in faults if fault.node not in excused)


def _finding(context: Context, fault: TypeFault) -> Diagnostic:
    node, name, symbol = fault.node, fault.node.name.text, fault.symbol
    declared = context.declared(symbol)
    if fault.kind == "not-a-type" and symbol:
        is_interceptor = symbol.form is Form.INTERCEPTOR
        similar = None if is_interceptor else similar_name(context, name, is_type=True)
        ending = f"; apply it with `[{name}]`" if is_interceptor else did_you_mean(similar)
        message = f"`{name}` is {with_article(symbol.form)}, and not a type{ending}"
        return NOT_A_TYPE.at(
            context.at(node.name), message, related=declared, fixes=[context.respell(node.name, similar)]
        )
    if fault.kind == "immutable":
        fix = context.replacement(
            "Remove `immutable`", nodes.Node(node.start, node.name.start), "optional " * node.optional
        )
        message = f"`immutable` goes only with a list, set, map or tuple of data, which `{spelling(node)}` is not"
        return IMMUTABLE.at(context.at(node), message, fixes=[fix])
    if fault.kind == "void":
        return TYPE_ARGUMENTS.at(context.at(node.arguments[fault.index]), f"a `{name}` cannot hold `void`")
    if fault.kind == "bound":
        argument, variable = node.arguments[fault.index], fault.variables[fault.index]
        message = f"`{variable}` of `{name}` must fit the bound `{fault.bound}`, which `{spelt(argument)}` does not"
        return TYPE_ARGUMENTS.at(context.at(argument), message, related=declared)
    if not fault.variables:
        fix = context.replacement("Remove the type arguments", nodes.Node(node.name.end, node.end), "")
        return TYPE_ARGUMENTS.at(context.at(node), f"`{name}` takes no type arguments", related=declared, fixes=[fix])
    takes = f"{counted(len(fault.variables), 'type argument')}, as in `{name}<{', '.join(fault.variables)}>`"
    message = f"`{name}` takes {takes}, but has {len(node.arguments) or 'none'} here"
    return TYPE_ARGUMENTS.at(context.at(node), message, related=declared)
