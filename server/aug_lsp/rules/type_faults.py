"""Passes each fault in the typed model of a body to the rule that reports it."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.layout import MAIN
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.body_context import Context
from aug_lsp.rules.call import arguments, labels
from aug_lsp.rules.conditions import ill_typed_bodies
from aug_lsp.rules.control import matches, paths
from aug_lsp.rules.name import members, variables
from aug_lsp.rules.type import collections, functions, generics, operands, values
from aug_lsp.rules.type_wording import Site, Wordings
from aug_lsp.semantics.types.model import ArgumentFault, LabelFault, TypedBody, TypingFault

WORDINGS: Wordings = {
    problem: wording
    for module in (variables, members, values, operands, collections, generics, functions, paths, matches)
    for problem, wording in module.WORDINGS.items()
}
# A syntax error anywhere in the file may have cut a body or a block short, which would cause these.
_ABOUT_STRUCTURE = frozenset({"undefined", "missing-return", "outside-loop", "incomplete-match", "recursive-result"})


def check_types(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    context = Context(snapshot, path)
    for body in ill_typed_bodies(snapshot, path):
        site = Site(context, body)
        for fault in body.faults:
            checkpoint()
            if isinstance(fault, LabelFault):
                yield from labels.findings(context, fault)
            elif isinstance(fault, ArgumentFault):
                yield from arguments.findings(context, fault)
            elif _is_certain(context, body, fault) and (finding := WORDINGS[fault.problem](site, fault)):
                yield finding


def _is_certain(context: Context, body: TypedBody, fault: TypingFault) -> bool:
    """False if the fault may only follow from a syntax error, or from statements that are outside any function."""
    if fault.problem == "undefined-callee":
        return True
    if body.damaged or (body.node is None and context.path.name != MAIN):
        return False
    is_top_level = body.signature is None
    return not (context.module.problems and (is_top_level or fault.problem in _ABOUT_STRUCTURE))
