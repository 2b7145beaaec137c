"""An entry's `ownership`, and the extern's `own` and `borrow` that must match it."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert, replace
from aug_lsp.codegen.august import remove_word
from aug_lsp.contract.json.edits import set_value
from aug_lsp.contract.kinds import Ownership
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.differences import WrongParameterOwnership, august_type, modifier, written_ownership

OWNERSHIP_ENTRY = Rule(
    "ownership/entry",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `ownership` or `retainsInputs` is wrong, missing or out of place.

    A resource parameter needs `read`, `borrow` or `consume`; August's `own` is called `consume` here. Nothing else has
    an `ownership`. `retainsInputs` is always false.

    ## Why it matters
    August decides from these keys who frees a value, and the compiler refuses a wrong one. C must copy whatever it
    needs after the call.

    ## Example
    ```diff
    --- native.abi.json
    -      "retainsInputs": true
    +      "retainsInputs": false
    ```

    ## Fix
    Sometimes safe. The fix writes an allowed value or removes the key. Unless it only changes a spelling, check that
    the C code agrees.
    """,
)
PARAMETER = Rule(
    "ownership/parameter",
    Severity.ERROR,
    """
    ## What it finds
    The declaration and its entry disagree about who owns an argument.

    | Declared | `ownership` | C may |
    |---|---|---|
    | `Tensor t` | `read` | read it during the call |
    | `borrow Tensor t` | `borrow` | change it during the call |
    | `own Tensor t` | `consume` | keep or free it, even when the call fails |

    Only a resource takes a modifier.

    ## Why it matters
    August frees what it still owns, so a wrong claim is a leak or a double free.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _sum(own Tensor tensor) returns float unless TensorError
    +extern C _sum(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one. Look at what the C
    code does before you choose.
    """,
)
RESULT = Rule(
    "ownership/result",
    Severity.ERROR,
    """
    ## What it finds
    A resource is returned without `own`, or something else is returned with it.

    ## Why it matters
    The caller owns every resource that C returns. A buffer is copied and released at once, so nobody owns it. The
    compiler requires the declaration to say so.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _values(Tensor tensor) returns own List<float> unless TensorError
    +extern C _values(Tensor tensor) returns List<float> unless TensorError
    ```

    ## Fix
    Safe. The fix adds or removes `own`; there is only one right form.
    """,
)

_CLAIMS = {
    Ownership.READ: "only read",
    Ownership.BORROW: "lent for change",
    Ownership.CONSUME: "handed over to C",
}


def wrong_parameter(sides: Sides, difference: WrongParameterOwnership) -> Diagnostic:
    parameter, view = difference.parameter, sides.entry.params[difference.index]
    written, wanted, label = parameter.ownership, modifier(view), parameter.name.text
    if written is None:
        title, edit = f"Add `{wanted}`", insert(sides.source, parameter.type.start, f"{wanted} ")
    elif wanted is None:
        title, edit = f"Remove `{written.text}`", remove_word(sides.source, written)
    else:
        title, edit = f"Change to `{wanted}`", replace(sides.source, written, wanted)
    place = sides.at(written or parameter.type)
    if view.ownership is None:
        return PARAMETER.at(
            place,
            f"`{label}` cannot be `{sides.source.text(place)}`: only a resource can, and this is `{august_type(view)}`",
            related=[sides.note(f"described as `{view.kind}`", "params", difference.index, "kind")],
            fixes=[Fix(title, (edit,))],
        )
    declared = written_ownership(parameter)
    pointer = sides.pointer("params", difference.index, "ownership")
    return PARAMETER.at(
        place,
        f"`{label}` is {_CLAIMS[declared]} here ({f'`{written.text}`' if written else 'no modifier'}), "
        f"but {_CLAIMS[view.ownership]} in the descriptor (`{view.ownership}`)",
        related=[sides.note(f"this needs `{wanted}`" if wanted else "this needs no modifier", *pointer[2:])],
        fixes=[
            Fix(title, (edit,)),
            Fix(f"Change the descriptor to `{declared}`", set_value(sides.document, pointer, declared.value)),
        ],
    )


def wrong_result(sides: Sides) -> Diagnostic:
    returns, view = sides.signature.returns, sides.entry.result
    assert returns is not None
    note = sides.note(f"described as `{view.kind}`", "result", "kind")
    if returns.own:
        return RESULT.at(
            sides.at(returns.own),
            f"`{sides.name}` cannot return `own {august_type(view)}`: only a resource is owned",
            related=[note],
            fixes=[Fix("Remove `own`", (remove_word(sides.source, returns.own),), safe=True)],
        )
    return RESULT.at(
        sides.at(returns.type),
        f"`{sides.name}` returns a resource, which its caller must own: write `returns own {august_type(view)}`",
        related=[note],
        fixes=[sides.context.insertion("Add `own`", returns.type.start, "own ", safe=True)],
    )
