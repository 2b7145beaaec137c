"""Every type that a file writes, against the declaration of that type."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import replace, replace_range
from aug_lsp.base.text import Source
from aug_lsp.base.wording import counted, did_you_mean, with_article
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.imports.undefined import mismatched_types, respell, similar_name
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.semantics.declarations.written_types import TypeFault, type_faults
from aug_lsp.semantics.names.symbols import Form, locate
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


def check_written_types(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    text, excused = module(snapshot, path).source, mismatched_types(snapshot, path)
    return (_finding(snapshot, text, fault) for fault in type_faults(snapshot, path) if fault.node not in excused)


def _finding(snapshot: Snapshot, text: Source, fault: TypeFault) -> Diagnostic:
    node, name, symbol = fault.node, fault.node.name.text, fault.symbol
    declared = [Note(locate(snapshot, symbol), "declared here")] if symbol else []
    if fault.kind == "not-a-type" and symbol:
        is_interceptor = symbol.form is Form.INTERCEPTOR
        similar = None if is_interceptor else similar_name(snapshot, text.path, name, is_type=True)
        ending = f"; apply it with `[{name}]`" if is_interceptor else did_you_mean(similar)
        message = f"`{name}` is {with_article(symbol.form)}, and not a type{ending}"
        return NOT_A_TYPE.at(
            text.locate(node.name), message, related=declared, fixes=[respell(text, node.name, similar)]
        )
    if fault.kind == "immutable":
        fix = Fix(
            "Remove `immutable`", (replace_range(text, node.start, node.name.start, "optional " * node.optional),)
        )
        message = f"`immutable` goes only with a list, set, map or tuple of data, which `{spelling(node)}` is not"
        return IMMUTABLE.at(text.locate(node), message, fixes=[fix])
    if fault.kind == "void":
        return TYPE_ARGUMENTS.at(text.locate(node.arguments[fault.index]), f"a `{name}` cannot hold `void`")
    if fault.kind == "bound":
        argument, variable = node.arguments[fault.index], fault.variables[fault.index]
        message = f"`{variable}` of `{name}` must fit the bound `{fault.bound}`, which `{spelt(argument)}` does not"
        return TYPE_ARGUMENTS.at(text.locate(argument), message, related=declared)
    if not fault.variables:
        fix = Fix("Remove the type arguments", (replace(text, nodes.Node(node.name.end, node.end), ""),))
        return TYPE_ARGUMENTS.at(text.locate(node), f"`{name}` takes no type arguments", related=declared, fixes=[fix])
    takes = f"{counted(len(fault.variables), 'type argument')}, as in `{name}<{', '.join(fault.variables)}>`"
    message = f"`{name}` takes {takes}, but has {len(node.arguments) or 'none'} here"
    return TYPE_ARGUMENTS.at(text.locate(node), message, related=declared)
