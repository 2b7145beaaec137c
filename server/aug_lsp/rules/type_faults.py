"""Passes each fault in the typed model of a body to the rule that reports it."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.body_context import Context
from aug_lsp.rules.call import arguments, labels
from aug_lsp.rules.conditions import ill_typed_bodies
from aug_lsp.rules.name import variables
from aug_lsp.semantics.types.model import ArgumentFault, LabelFault


def check_types(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    context = Context(snapshot, path)
    for body in ill_typed_bodies(snapshot, path):
        for fault in body.faults:
            checkpoint()
            if isinstance(fault, LabelFault):
                yield from labels.findings(context, fault)
            elif isinstance(fault, ArgumentFault):
                yield from arguments.findings(context, fault)
            elif fault.problem in ("undefined", "undefined-callee"):
                yield from variables.undefined(context, fault)
