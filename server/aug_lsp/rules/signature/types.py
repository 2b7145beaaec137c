"""A declared type that is not the one its kind stands for."""

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.edits import Edit, replace_range
from aug_lsp.codegen.august import returns_clause
from aug_lsp.codegen.entries import EntryWriter, NotDescribable
from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import FORMS, Kind
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.signature.idioms import obstacle
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.differences import WrongParameterType, august_type, modifier, spelling
from aug_lsp.syntax import nodes

PARAMETER_TYPE = Rule(
    "signature/parameter-type",
    Severity.ERROR,
    """
    ## What it finds
    A parameter's type is not the one that its kind in the descriptor stands for.

    Nothing is widened, and no type may be `optional`. A resource must be the very declaration that the entry names.

    | Kind | Type | Kind | Type |
    |---|---|---|---|
    | `i64` | `int` | `utf8` | `string` |
    | `i32` | `c_int` | `bytes` | `Bytes` |
    | `f64` | `float` | `f64-list` | `List<float>` |
    | `bool` | `bool` | `utf8-list` | `List<string>` |

    ## Why it matters
    The kind decides how the value is passed to C, so the compiler rejects any other type.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _tensor(List<int> values) returns own Tensor unless TensorError
    +extern C _tensor(List<float> values) returns own Tensor unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one.
    """,
)
RESULT_TYPE = Rule(
    "signature/result-type",
    Severity.ERROR,
    """
    ## What it finds
    The result's type is not the one that its kind in the descriptor stands for.

    The kinds are those of `signature/parameter-type`. Nothing is inferred on an extern: no `returns` means `void`.

    ## Why it matters
    The kind decides how C's result is read, so the compiler rejects any other type.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _liveTensors() returns c_int
    +extern C _liveTensors() returns int
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one.
    """,
)


def wrong_parameter(sides: Sides, difference: WrongParameterType) -> Diagnostic:
    parameter, index = difference.parameter, difference.index
    view = sides.entry.params[index]
    wanted = " ".join(filter(None, (modifier(view), august_type(view))))
    retype = replace_range(sides.source, (parameter.ownership or parameter.type).start, parameter.type.end, wanted)
    return PARAMETER_TYPE.at(
        sides.at(parameter.type),
        f"`{parameter.name.text}` is {_contrast(sides, parameter.type, view)}",
        related=_notes(sides, parameter.type, view, "params", index),
        help=_idiom(sides, parameter.type, is_result=False),
        fixes=[
            sides.fix_declaration(f"Change the type to `{wanted}`", [retype], [view.resource]),
            sides.fix_entry(
                f"Describe `{parameter.name.text}` as `{spelling(parameter.type)}` in the descriptor",
                lambda writer: sides.replace_view(view, writer.parameter(parameter), "params", index),
            ),
        ],
    )


def wrong_result(sides: Sides) -> Diagnostic:
    returns, view = sides.signature.returns, sides.entry.result
    clause = returns_clause(view)
    if returns:
        message = f"`{sides.name}` returns {_contrast(sides, returns.type, view)}"
    else:
        message = f"`{sides.name}` has no `returns` clause, but the descriptor needs `{clause}`"
    return RESULT_TYPE.at(
        sides.at(returns.type if returns else sides.declaration.name),
        message,
        related=_notes(sides, returns.type if returns else None, view, "result"),
        help=_idiom(sides, returns.type, is_result=True) if returns else None,
        fixes=[
            sides.fix_clause("returns", clause, view.resource),
            sides.fix_entry(
                f"Describe the result as `{spelling(returns.type) if returns else 'void'}` in the descriptor",
                lambda writer: _describe_result(sides, writer),
            ),
        ],
    )


def _describe_result(sides: Sides, writer: EntryWriter) -> tuple[Edit, ...]:
    view = writer.result(sides.signature.returns)
    if sides.entry.status == "direct" and FORMS[Kind(view["kind"])].c_direct is None:
        raise NotDescribable("a direct function returns a scalar")
    return sides.replace_view(sides.entry.result, view, "result")


def _idiom(sides: Sides, written: nodes.TypeName, is_result: bool) -> str | None:
    found = obstacle(sides.context.snapshot, sides.context.path, written, is_result)
    return f"{found.reason}: {found.idiom}" if found else None


def _contrast(sides: Sides, written: nodes.TypeName, view: View) -> str:
    if _namesake(sides, written, view):
        return f"another `{written.name.text}` here than the `{view.resource}` that the descriptor needs"
    shown = "optional " * written.optional + spelling(written)
    return f"`{shown}` here, but the descriptor needs `{august_type(view)}`"


def _notes(sides: Sides, written: nodes.TypeName | None, view: View, *steps: str | int) -> list[Note]:
    note = sides.note(f"described as `{view.resource or view.kind}`", *steps, "resource" if view.resource else "kind")
    namesake = _namesake(sides, written, view) if written else None
    return [note, *sides.context.declared(namesake, "the name means this declaration")]


def _namesake(sides: Sides, written: nodes.TypeName, view: View) -> Symbol | None:
    """The declaration that a type refers to, if it has the right name but is not the entry's resource."""
    if written.optional or spelling(written) != august_type(view):
        return None
    symbol = scope(sides.context.snapshot, sides.context.path).get(written.name.text)
    return symbol if isinstance(symbol, Symbol) else None
