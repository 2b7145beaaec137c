"""Turns the differences between an extern and its entry into findings."""

from collections.abc import Iterator
from typing import assert_never

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.context import Context
from aug_lsp.rules.effect import clauses
from aug_lsp.rules.error import unless
from aug_lsp.rules.ownership import modifiers
from aug_lsp.rules.signature import externs, parameters, types
from aug_lsp.semantics.native import differences
from aug_lsp.semantics.native.bindings import bindings


def check_bindings(context: Context) -> Iterator[Diagnostic]:
    for binding in bindings(context.snapshot, context.path).values():
        if binding.differences:
            sides = Sides(context, binding)
            yield from (_finding(sides, difference) for difference in binding.differences)


def _finding(sides: Sides, difference: differences.Difference) -> Diagnostic:
    match difference:
        case differences.MissingParameters():
            return parameters.missing(sides, difference)
        case differences.ExtraParameters():
            return parameters.extra(sides, difference)
        case differences.WrongOrder():
            return parameters.wrong_order(sides, difference)
        case differences.WrongLabel():
            return parameters.wrong_label(sides, difference)
        case differences.WrongParameterType():
            return types.wrong_parameter(sides, difference)
        case differences.WrongResultType():
            return types.wrong_result(sides)
        case differences.WrongParameterOwnership():
            return modifiers.wrong_parameter(sides, difference)
        case differences.WrongResultOwnership():
            return modifiers.wrong_result(sides)
        case differences.WrongUnless():
            return unless.wrong_unless(sides)
        case differences.WrongEffects():
            return clauses.wrong_effects(sides, difference.clause)
        case differences.ForbiddenPart():
            return externs.forbidden_part(sides, difference.node)
    assert_never(difference)
