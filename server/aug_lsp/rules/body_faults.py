"""Passes each fault that the walk of a body recorded to the rule that reports it."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.rules.call import arguments, externs
from aug_lsp.rules.conditions import suspect_bodies
from aug_lsp.rules.context import Context
from aug_lsp.rules.effect.bodies import lock_finding
from aug_lsp.rules.error import escapes
from aug_lsp.rules.ownership import changes, loans, moves, storage
from aug_lsp.rules.thread import locks, tasks, workers
from aug_lsp.semantics.flow.results import AccessFault, Body, CallFault, Fault, LockFault, UnlessFault
from aug_lsp.syntax import nodes


def check_bodies(context: Context) -> Iterator[Diagnostic]:
    for body in suspect_bodies(context.snapshot, context.path):
        checkpoint()
        for fault in body.faults:
            checkpoint()
            yield from _findings(context, body, fault)
        yield from arguments.check_bounds(context, body)
        yield from escapes.check_escapes(context, body)
        for start in body.workers:
            yield from workers.check_start(context, start)
        yield from (workers.unnamed_transformation(context, node) for node in body.unnamed_transformations)


def _findings(context: Context, body: Body, fault: Fault) -> Iterable[Diagnostic]:
    if isinstance(fault, AccessFault):
        return [_access_finding(context, body, fault)]
    if isinstance(fault, CallFault):
        return externs.findings(context, fault)
    if isinstance(fault, LockFault):
        return locks.findings(context, fault)
    if isinstance(fault, UnlessFault):
        return escapes.findings(context, fault)
    return moves.findings(context, fault) if fault.problem in moves.PROBLEMS else storage.findings(context, fault)


def _access_finding(context: Context, body: Body, fault: AccessFault) -> Diagnostic:
    if fault.problem == "lock-without-effect":
        return lock_finding(context, fault)
    if fault.problem == "owned-in-match":
        return storage.owned_in_match(context, fault)
    found = (
        loans.finding(context, body, fault) or tasks.finding(context, fault) or changes.finding(context, body, fault)
    )
    assert found is not None, fault.problem
    if loop := fault.on_later_turn_of:
        header = context.at(nodes.Node(loop.start, loop.body.start))
        note = Note(header, "an earlier turn of this loop has given a variable another value")
        return structs.replace(found, related=(*found.related, note))
    return found
