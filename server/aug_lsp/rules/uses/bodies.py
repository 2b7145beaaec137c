"""Hands what the walk of each body wrote down to the rule that words it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.uses import arguments, calls, errors, labels, locks, moves, storage, workers
from aug_lsp.rules.uses.context import Context
from aug_lsp.semantics.types.results import Body, CallFault, Fault, LabelFault, LockFault, TypeFault, UnlessFault


def check_bodies(snapshot: Snapshot, path: Path, bodies: Iterable[Body]) -> Iterator[Diagnostic]:
    context = Context(snapshot, path)
    for body in bodies:
        checkpoint()
        for fault in body.faults:
            checkpoint()
            yield from _findings(context, fault)
        yield from arguments.check_bounds(context, body)
        yield from errors.check_escapes(context, body)
        for start in body.workers:
            yield from workers.check_start(context, start)


def _findings(context: Context, fault: Fault) -> Iterator[Diagnostic]:
    if isinstance(fault, CallFault):
        return calls.findings(context, fault)
    if isinstance(fault, LabelFault):
        return labels.findings(context, fault)
    if isinstance(fault, LockFault):
        return locks.findings(context, fault)
    if isinstance(fault, UnlessFault):
        return errors.findings(context, fault)
    if isinstance(fault, TypeFault):
        return arguments.findings(context, fault)
    return moves.findings(context, fault) if fault.problem in moves.PROBLEMS else storage.findings(context, fault)
