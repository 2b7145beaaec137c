"""An entry's `error` and `status`, and the extern's `unless` that must match them."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Span
from aug_lsp.base.wording import code_listing
from aug_lsp.codegen.august import unless_clause
from aug_lsp.codegen.entries import EntryWriter
from aug_lsp.contract.json.edits import remove, set_member, set_value
from aug_lsp.contract.kinds import FORMS
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import Symbol

ERROR_ENTRY = Rule(
    "error/entry",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `status`, `error` and result do not go together.

    Status `i32` means that the function can fail, and needs an `error` written as `module.Class`. Status `direct` means
    that it cannot: it has no `error`, and returns a scalar or nothing.

    ## Why it matters
    The status decides the C prototype, and the compiler refuses an entry that contradicts it.

    ## Example
    ```diff
    --- native.abi.json
    -      "status": "direct",
    +      "status": "i32",
    ```

    ## Fix
    Sometimes safe. The fixes change the status or the error. Only a change of spelling is safe: a new status changes
    the C prototype.
    """,
)
UNLESS = Rule(
    "error/unless",
    Severity.ERROR,
    """
    ## What it finds
    The declaration's `unless` is not the error class of its entry.

    With `"status": "i32"`, C reports failure through its return value, and the declaration lists exactly the class that
    `error` names. With `"status": "direct"` the call cannot fail, and there is no `unless`.

    ## Why it matters
    Callers learn from `unless` how a call can fail, so the compiler requires both sides to agree.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _sum(Tensor tensor) returns float
    +extern C _sum(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one. Changing the status
    changes the C prototype.
    """,
)


def wrong_unless(sides: Sides) -> Diagnostic:
    error, clause = sides.entry.error, unless_clause(sides.entry)
    place, message, notes = _complaint(sides)
    note = sides.note("its error class", "error") if error else sides.note("it returns its result directly", "status")
    written = sides.signature.unless
    if written is None:
        entry_title = "Make the entry `direct`, which changes the C prototype"
    else:
        entry_title = f"Name `{written.types[0].name.text}` in the descriptor"
        entry_title += "" if error else ", which changes the C prototype"
    in_entry = sides.fix_entry(entry_title, lambda writer: _describe_error(sides, writer))
    fixes = [sides.fix_clause("unless", clause, error), in_entry]
    return UNLESS.at(sides.at(place), message, related=[note, *notes], fixes=fixes)


def _complaint(sides: Sides) -> tuple[Span, str, list[Note]]:
    written, error, name = sides.signature.unless, sides.entry.error, f"`{sides.name}`"
    wanted = (error or "").rpartition(".")[2]
    if written is None:
        message = f"{name} has no `unless`, but the descriptor says that it can fail with `{wanted}`"
        return sides.declaration.name, message, []
    listed = code_listing("optional " * item.optional + item.name.text for item in written.types)
    if error is None:
        return written, f"{name} can fail with {listed} here, but the descriptor says that it cannot fail", []
    right = next((item for item in written.types if item.name.text == wanted and not item.optional), None)
    wrong = next((item for item in written.types if item is not right), None)
    if wrong is not None:
        only = " alone" if right else ""
        return wrong, f"{name} can fail with {listed} here, but with `{wanted}`{only} in the descriptor", []
    namesake = sides.context.meaning(written.types[0].name)
    notes = sides.context.declared(namesake, "the name means this class") if isinstance(namesake, Symbol) else []
    return written.types[0], f"{name} fails with another `{wanted}` here than the descriptor's `{error}`", notes


def _describe_error(sides: Sides, writer: EntryWriter) -> Iterator[Edit]:
    error = writer.error(sides.signature.unless)
    if error is not None:
        yield from set_member(sides.document, sides.entry.pointer, "error", error, after="result")
        if sides.entry.status == "direct":
            yield from set_value(sides.document, sides.pointer("status"), "i32")
    elif FORMS[sides.entry.result.kind].c_direct is not None:
        yield from remove(sides.document, sides.pointer("error"))
        yield from set_value(sides.document, sides.pointer("status"), "direct")
