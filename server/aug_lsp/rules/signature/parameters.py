"""The count, labels and order of an extern's parameters."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import Edit, replace
from aug_lsp.base.text import Location
from aug_lsp.base.wording import code_listing, counted
from aug_lsp.codegen.august import insert_parameters, parameter_text, remove_parameters
from aug_lsp.codegen.comments import reorder
from aug_lsp.codegen.entries import EntryWriter
from aug_lsp.contract.json.edits import insert_item, remove, set_value
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.differences import ExtraParameters, MissingParameters, WrongLabel, WrongOrder
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_word

COUNT = Rule(
    "signature/parameter-count",
    Severity.ERROR,
    """
    ## What it finds
    The declaration and its entry list different parameters.

    A buffer is one parameter in August and in the descriptor, although C receives a pointer and a length.

    ## Why it matters
    C is called with the entry's parameters, so the compiler requires the declaration to match.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _add(Tensor left) returns own Tensor unless TensorError
    +extern C _add(Tensor left, Tensor right) returns own Tensor unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one.
    """,
)
LABEL = Rule(
    "signature/label",
    Severity.ERROR,
    """
    ## What it finds
    A parameter has one label in the declaration and another in its entry.

    ## Why it matters
    The compiler pairs parameters by label, and rejects the declaration.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _sum(Tensor input) returns float unless TensorError
    +extern C _sum(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Unsafe. The fixes change one side's label and leave the calls alone. Renaming the parameter in an editor changes
    them too.
    """,
)
ORDER = Rule(
    "signature/order",
    Severity.ERROR,
    """
    ## What it finds
    The declaration and its entry have the same parameters in another order.

    ## Why it matters
    August calls go by label, but the entry's order is the order in which C receives the arguments, and the compiler
    wants the declaration to show it.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _add(Tensor right, Tensor left) returns own Tensor unless TensorError
    +extern C _add(Tensor left, Tensor right) returns own Tensor unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one. Reordering the
    entry changes the C prototype.
    """,
)


def missing(sides: Sides, difference: MissingParameters) -> Diagnostic:
    views, written = sides.entry.params, sides.signature.parameters
    lacking = [views[index] for index in difference.indices]
    are_known = not any(view.faulty for view in lacking)
    shown = code_listing(parameter_text(view) if are_known else view.name for view in lacking)
    add = sides.fix_declaration(f"Add {shown}", _additions(sides, difference), [view.resource for view in lacking])
    return COUNT.at(
        Location(sides.source.path, written.end - 1, written.end),
        f"`{sides.name}` has {_counts(sides)}: {shown} {'is' if len(lacking) == 1 else 'are'} missing",
        related=[sides.note("described here", "params", index) for index in difference.indices],
        fixes=[
            add if are_known else None,
            sides.fix_entry(
                f"Remove {code_listing(view.name for view in lacking)} from the descriptor",
                lambda _: _without_views(sides, difference.indices),
            ),
        ],
    )


def extra(sides: Sides, difference: ExtraParameters) -> Diagnostic:
    unwanted = difference.parameters
    shown = code_listing(parameter.name.text for parameter in unwanted)
    return COUNT.at(
        sides.at(unwanted[0]),
        f"`{sides.name}` has {_counts(sides)}: {shown} {'is' if len(unwanted) == 1 else 'are'} not described",
        related=[sides.note("the entry's parameters", "params")],
        fixes=[
            sides.fix_declaration(
                f"Remove {shown}", remove_parameters(sides.source, sides.signature.parameters, unwanted)
            ),
            sides.fix_entry(f"Add {shown} to the descriptor", lambda writer: _with_views(sides, difference, writer)),
        ],
    )


def wrong_label(sides: Sides, difference: WrongLabel) -> Diagnostic:
    label, described = difference.parameter.name, sides.entry.params[difference.index].name
    changed = [path.parts[0] for path in sides.signature.changes.paths] if sides.signature.changes else []
    mentions = [label, *(name for name in changed if name.text == label.text)]
    relabel = [replace(sides.source, name, described) for name in mentions] if is_word(described) else []
    in_entry = list(set_value(sides.document, sides.pointer("params", difference.index, "name"), label.text))
    for index, path in enumerate(sides.entry.changes):
        first, dot, rest = path.partition(".")
        if first == described:
            in_entry += set_value(sides.document, sides.pointer("changes", index), label.text + dot + rest)
    is_repeated = [item.name.text for item in sides.signature.parameters.items].count(label.text) > 1
    return LABEL.at(
        sides.at(label),
        f"this parameter of `{sides.name}` is `{label.text}` here, but `{described}` in the descriptor",
        related=[sides.note(f"described as `{described}`", "params", difference.index, "name")],
        fixes=[
            sides.fix_declaration(f"Change the label to `{described}`", relabel),
            None if is_repeated else Fix(f"Change the descriptor to `{label.text}`", tuple(in_entry)),
        ],
    )


def wrong_order(sides: Sides, difference: WrongOrder) -> Diagnostic:
    pairs = difference.pairs
    due = sorted(pairs, key=lambda pair: pair.index)
    moved = [(here, wanted) for here, wanted in zip(pairs, due, strict=True) if here != wanted]
    first, wanted = moved[0]
    parameters = sides.signature.parameters
    position = {item.start: index for index, item in enumerate(parameters.items)}
    origins = {position[here.parameter.start]: position[wanted.parameter.start] for here, wanted in moved}
    in_declaration = reorder(sides.source, parameters.start + 1, parameters.items, origins)
    views = sides.document.get(sides.pointer("params"))
    in_entry = [
        edit
        for here, wanted in moved
        for edit in set_value(sides.document, sides.pointer("params", wanted.index), views[here.index])
    ]
    written, described = (", ".join(pair.parameter.name.text for pair in order) for order in (pairs, due))
    return ORDER.at(
        sides.at(first.parameter),
        f"`{sides.name}` takes `({written})` here, but `({described})` in the descriptor",
        related=[sides.note(f"`{wanted.parameter.name.text}` comes here", "params", wanted.index)],
        fixes=[
            sides.fix_declaration("Put the parameters in the descriptor's order", in_declaration),
            Fix("Reorder the descriptor, which changes the C prototype", tuple(in_entry)),
        ],
    )


def _counts(sides: Sides) -> str:
    written = counted(len(sides.signature.parameters.items), "parameter")
    return f"{written} here, but {len(sides.entry.params):,} in the descriptor"


def _additions(sides: Sides, difference: MissingParameters) -> Iterator[Edit]:
    """Each missing parameter goes behind the one that comes before it in the entry."""
    written = {pair.index: pair.parameter for pair in difference.pairs}
    texts: dict[nodes.Parameter | None, list[str]] = {}
    previous = None
    for index, view in enumerate(sides.entry.params):
        if index in written:
            previous = written[index]
        else:
            texts.setdefault(previous, []).append(parameter_text(view))
    for after, run in texts.items():
        yield insert_parameters(sides.source, sides.signature.parameters, after, run)


def _without_views(sides: Sides, indices: tuple[int, ...]) -> tuple[Edit, ...]:
    if len(indices) == 1:
        return remove(sides.document, sides.pointer("params", indices[0]))
    views = sides.document.get(sides.pointer("params"))
    return set_value(sides.document, sides.pointer("params"), [v for at, v in enumerate(views) if at not in indices])


def _with_views(sides: Sides, difference: ExtraParameters, writer: EntryWriter) -> Iterator[Edit]:
    described = {pair.parameter: pair.index for pair in difference.pairs}
    labels = [parameter.name.text for parameter in sides.signature.parameters.items]
    if len(set(labels)) < len(labels):
        return
    views: dict[int, list[object]] = {}
    index = 0
    for parameter in sides.signature.parameters.items:
        if parameter in described:
            index = described[parameter] + 1
        else:
            views.setdefault(index, []).append(writer.parameter(parameter))
    for index, run in views.items():
        yield from insert_item(sides.document, sides.pointer("params"), index, *run)
