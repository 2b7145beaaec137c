"""Matches the arguments of a call to its callee's parameters, for the checker, the editor and the interpreter."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.semantics.types.signatures import Parameter
from aug_lsp.syntax import nodes

Mismatch: TypeAlias = Literal["unlabelled", "unknown", "repeated", "injected"]


class MatchedArgument(Struct, frozen=True):
    node: nodes.Argument
    label: nodes.Name | None
    """The label that is written, or the bare name that stands for one. None for a positional argument."""
    parameter: Parameter | None
    """The parameter that the argument names, even if it may not be passed."""
    mismatch: Mismatch | None = None


class Match(Struct, frozen=True):
    arguments: list[MatchedArgument]
    """In written order."""
    positions: dict[str, int]
    """For the label of each parameter that is passed, the index of its first argument."""
    missing: list[Parameter]
    """The required parameters that have no argument."""

    @property
    def strays(self) -> list[MatchedArgument]:
        return [argument for argument in self.arguments if argument.mismatch]


def match_arguments(arguments: Sequence[nodes.Argument], parameters: Sequence[Parameter]) -> Match:
    """Arguments go by label, in any order. Only a built-in can have a positional parameter, which is its only one."""
    by_label = {parameter.label: parameter for parameter in parameters if not parameter.variadic}
    positional = parameters[0] if parameters and parameters[0].positional else None
    matched: list[MatchedArgument] = []
    positions: dict[str, int] = {}
    for position, argument in enumerate(arguments):
        label = argument.label if positional else label_of(argument)
        parameter = by_label.get(label.text) if label else positional
        mismatch: Mismatch | None = None
        if parameter is None:
            mismatch = "unknown" if label else "unlabelled"
        elif parameter.injected:
            mismatch = "injected"
        elif positions.setdefault(parameter.label, position) != position and not parameter.variadic:
            mismatch = "repeated" if label else "unlabelled"
        matched.append(MatchedArgument(argument, label, parameter, mismatch))
    return Match(matched, positions, [item for item in parameters if item.required and item.label not in positions])


def pair_in_order(
    arguments: Sequence[nodes.Argument], parameters: Sequence[Parameter]
) -> list[tuple[nodes.Argument, Parameter]] | None:
    """A short cut for the usual call, which labels each parameter once and in order. None for any other call."""
    if len(arguments) != len(parameters):
        return None
    pairs = []
    for position, argument in enumerate(arguments):
        parameter, label = parameters[position], argument.label or argument.value
        if type(label) is not nodes.Name or label.text != parameter.label or parameter.injected:
            return None
        pairs.append((argument, parameter))
    return pairs


def label_of(argument: nodes.Argument) -> nodes.Name | None:
    """The written label, or the value if it is a bare name: `f(x)` is short for `f(x=x)`."""
    return argument.label or (argument.value if isinstance(argument.value, nodes.Name) else None)
