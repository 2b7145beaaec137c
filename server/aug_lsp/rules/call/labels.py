"""The labels of a call."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import Edit, insert, replace
from aug_lsp.base.wording import Vocabulary, closest, code_listing, did_you_mean
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.types.arguments import label_of
from aug_lsp.semantics.types.model import LabelFault
from aug_lsp.syntax import nodes

LABEL = Rule(
    "call/label",
    Severity.ERROR,
    """
    ## What it finds
    An argument's label is unknown, repeated or absent, or a required argument is missing.

    A `resolve` input is never passed.

    ## Why it matters
    August has no positional arguments. Each is written `label=value`, in any order, and a bare name `x` is short for
    `x=x`.

    ## Example
    ```diff
    --- src/api.aug
     twice(Tensor t) returns own Tensor:
    -    return add(left=t, rigth=t)
    +    return add(left=t, right=t)
    ```

    ## Fix
    Sometimes safe. The fix writes the label that was probably meant. It is safe when the function has only that one
    parameter left to fill.
    """,
)


def findings(context: Context, fault: LabelFault) -> Iterator[Diagnostic]:
    callee = fault.callee
    name, header = callee.key or callee.name, context.declared(callee, f"declared as `{callee}`")
    given, strays = fault.match.positions, fault.match.strays
    free = [item.label for item in callee.parameters if not (item.label in given or item.injected or item.variadic)]
    is_only_choice = len(free) == 1
    lost = [item.node for item in strays if item.mismatch in ("unlabelled", "unknown")]
    meant = _meant_labels(fault, lost, free)

    def fix(arguments: list[nodes.Argument]) -> Fix | None:
        if not all(argument in meant for argument in arguments):
            return None
        title = f"Write the {'label' if len(arguments) == 1 else 'labels'} {code_listing(meant[a] for a in arguments)}"
        return Fix(title, tuple(_relabel(context, item, meant[item]) for item in arguments), safe=is_only_choice)

    unlabelled = [argument for argument in lost if argument.label is None]
    if unlabelled:
        first = unlabelled[0]
        bare = f"`{name}` has no parameter `{first.value.text}`, so " if isinstance(first.value, nodes.Name) else ""
        wanted = f", such as `{meant[first]}=`" if first in meant else ""
        message = f"{bare}this argument needs a label{wanted}" if free else f"`{name}` takes no further argument"
        yield LABEL.at(context.at(first), message, related=header, fixes=[fix(unlabelled)])
    for stray in strays:
        argument, label = stray.node, stray.label
        if label is None or (stray.mismatch == "unknown" and argument.label is None):
            continue
        if stray.mismatch == "unknown":
            message = f"`{name}` has no parameter `{label.text}`{did_you_mean(meant.get(argument))}"
            yield LABEL.at(context.at(label), message, related=header, fixes=[fix([argument])])
        elif stray.mismatch == "injected":
            message = f"`{label.text}` is a `resolve` input of `{name}`, which a caller never passes"
            yield LABEL.at(context.at(label), message, related=header)
        else:
            earlier = fault.match.arguments[given[label.text]]
            related = context.note(earlier.label or earlier.node, "first given here")
            yield LABEL.at(
                context.at(label), f"`{label.text}` is given twice in this call of `{name}`", related=related
            )
    guessed = set(meant.values())
    missing = [item.label for item in fault.match.missing if item.label not in guessed]
    # A mislabelled argument was probably meant for a missing parameter, so it is not reported twice.
    if len(missing) > len(strays) - len(meant):
        message = f"this call of `{name}` lacks the argument{'s' * (len(missing) > 1)} {code_listing(missing)}"
        target = fault.call.callee
        yield LABEL.at(context.at(target.name if isinstance(target, nodes.Member) else target), message, related=header)


def _meant_labels(fault: LabelFault, lost: list[nodes.Argument], free: list[str]) -> dict[nodes.Argument, str]:
    """Guesses each argument's label by spelling, then by position if the counts that are left agree."""
    meant: dict[nodes.Argument, str] = {}
    left, labels = dict.fromkeys(free), Vocabulary(free if lost else ())
    for argument in lost:
        label = label_of(argument)
        if label is not None and (guess := closest(label.text, left.keys() & labels.near(label.text))):
            meant[argument] = guess
            del left[guess]
    others = [argument for argument in lost if argument not in meant]
    required = [item.label for item in fault.callee.parameters if item.required and item.label in left]
    for places in (required, list(left)):
        if len(places) == len(others):
            return meant | dict(zip(others, places, strict=True))
    return meant


def _relabel(context: Context, argument: nodes.Argument, label: str) -> Edit:
    if argument.label is not None:
        return replace(context.source, argument.label, label)
    return insert(context.source, argument.start, f"{label}=")
