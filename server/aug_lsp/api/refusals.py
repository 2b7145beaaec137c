"""The entries that must not be called, because another side of the package says something else."""

from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.bindings import bindings
from aug_lsp.semantics.prototypes import disagreement


def refusals(snapshot: Snapshot, package: Package) -> dict[str, str]:
    """The reason for each, by identity."""
    reasons = {entry.identity: _reason(snapshot, package, entry) for entry in entries(snapshot, package.root).functions}
    return {identity: f"{reason}; `aug-lsp --check` has the details" for identity, reason in reasons.items() if reason}


def _reason(snapshot: Snapshot, package: Package, entry: FunctionEntry) -> str | None:
    if not entry.is_sound:
        return "its entry in the descriptor has an error"
    path = package.module_path(entry.module)
    binding = bindings(snapshot, path).get(entry.name)
    if binding is None:
        return f"{path.name} has no readable `extern C` for it"
    if not binding.agrees:
        return f"its declaration in {path.name} disagrees with its entry"
    mismatch = disagreement(snapshot, package, entry)
    return mismatch and f"in the header, {mismatch}"
