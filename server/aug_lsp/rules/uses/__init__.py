"""Calls, moves, threads and errors, followed from a declaration to every use."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Checks
from aug_lsp.rules.uses import arguments, calls, errors, labels, moves, storage, workers
from aug_lsp.rules.uses.context import Context
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.flow.records import CallFault, Fault, LabelFault, TypeFault


def check_uses(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    context, found = Context(snapshot, path), walked(snapshot, path)
    for body in (*found.bodies.values(), *found.loose):
        for fault in body.faults:
            yield from _findings(context, fault)
        if body.literals:
            yield from arguments.check_bounds(context, body)
        if body.raises:
            yield from errors.check_escapes(context, body)
        for start in body.workers:
            yield from workers.check_start(context, start)


def _findings(context: Context, fault: Fault) -> Iterator[Diagnostic]:
    if isinstance(fault, CallFault):
        return calls.findings(context, fault)
    if isinstance(fault, LabelFault):
        return labels.findings(context, fault)
    if isinstance(fault, TypeFault):
        return arguments.findings(context, fault)
    return moves.findings(context, fault) if fault.problem in moves.PROBLEMS else storage.findings(context, fault)


CHECKS = Checks(of_module=(check_uses,))
