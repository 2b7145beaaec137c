"""Calls, moves, threads and errors, followed from a declaration to every use."""

from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Checks
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.types.results import Body


def check_uses(snapshot: Snapshot, path: Path) -> Iterable[Diagnostic]:
    suspects = list(filter(_may_have_findings, walked(snapshot, path).all_bodies))
    if not suspects:
        return ()
    # Plain wrappers never get here, which spares their check the import of every rule.
    from aug_lsp.rules.common.bodies import check_bodies

    return check_bodies(snapshot, path, suspects)


def _may_have_findings(body: Body) -> bool:
    return bool(body.faults or body.literals or body.workers or (body.raises and (body.ceiling or body.node is None)))


CHECKS = Checks(of_module=(check_uses,))
