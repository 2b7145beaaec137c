"""The C header and the built library against the descriptor."""

from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Checks

CHECKS = Checks()


def count_checked(snapshot: Snapshot, package: Package) -> tuple[int, int]:
    """How many headers and how many libraries were compared, for the summary line."""
    return 0, 0
