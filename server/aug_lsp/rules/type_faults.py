"""Passes each fault in the typed model of a body to the rule that reports it."""

from collections.abc import Callable, Iterator
from typing import Any, get_args

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.layout import MAIN
from aug_lsp.rules.call import arguments, labels
from aug_lsp.rules.conditions import ill_typed_bodies
from aug_lsp.rules.context import Context
from aug_lsp.rules.control import matches
from aug_lsp.rules.name import variables
from aug_lsp.rules.type import collections, functions, generics, operands, values
from aug_lsp.rules.type_wording import Site
from aug_lsp.semantics.types import model

_WORDINGS: dict[model.Problem, Callable[[Site, model.TypingFault, Any], Diagnostic | None]] = {
    **dict.fromkeys(get_args(model.NameProblem), variables.finding),
    **dict.fromkeys(get_args(model.ValueProblem), values.finding),
    **dict.fromkeys(get_args(model.OperandProblem), operands.finding),
    **dict.fromkeys(get_args(model.CollectionProblem), collections.finding),
    **dict.fromkeys(get_args(model.GenericProblem), generics.finding),
    **dict.fromkeys(get_args(model.FunctionProblem), functions.finding),
    **dict.fromkeys(get_args(model.ControlProblem), matches.finding),
}
"""Each function matches on the problem, so mypy proves that it words them all. None means that it has been said."""
# A syntax error anywhere in the file may have cut a body or a block short, which would cause these.
_ABOUT_STRUCTURE = frozenset({"undefined", "missing-return", "outside-loop", "incomplete-match", "recursive-result"})


def check_types(context: Context) -> Iterator[Diagnostic]:
    for body in ill_typed_bodies(context.snapshot, context.path):
        site = Site(context, body)
        for fault in body.faults:
            checkpoint()
            if isinstance(fault, model.LabelFault):
                yield from labels.findings(context, fault)
            elif isinstance(fault, model.ArgumentFault):
                yield from arguments.findings(context, fault)
            elif _is_certain(context, body, fault):
                yield from filter(None, [_WORDINGS[fault.problem](site, fault, fault.problem)])


def _is_certain(context: Context, body: model.TypedBody, fault: model.TypingFault) -> bool:
    """False if the fault may only follow from a syntax error, or from statements that are outside any function."""
    if fault.problem == "undefined-callee":
        return True
    if body.damaged or (body.node is None and context.path.name != MAIN):
        return False
    is_top_level = body.signature is None
    return not (context.module.problems and (is_top_level or fault.problem in _ABOUT_STRUCTURE))
