"""Ranks files by their imports, so that inference avoids import cycles and deep recursion."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import imported_files

_LEVELS_PER_TIER = 16


class ImportRank(Struct, frozen=True):
    cycle: Path
    """Identifies the file's import cycle: equal only for files that import each other."""
    tier: int
    """Grows with the length of the longest chain of imports below the file."""


@query
def import_rank(snapshot: Snapshot, path: Path) -> ImportRank | None:
    """The file's rank, or None if it is not among its package's sources."""
    return _ranks(snapshot, package_of(snapshot, path)).get(path)


@query
def files_in_tier(snapshot: Snapshot, package: Package, tier: int) -> tuple[Path, ...]:
    return tuple(sorted(path for path, found in _ranks(snapshot, package).items() if found.tier == tier))


@query
def _ranks(snapshot: Snapshot, package: Package) -> Mapping[Path, ImportRank]:
    levels: dict[Path, int] = {}
    found: dict[Path, ImportRank] = {}
    for cycle in components(source_tree(snapshot, package).modules, lambda path: imported_files(snapshot, path)):
        level = 1 + max((levels.get(other, 0) for path in cycle for other in imported_files(snapshot, path)), default=0)
        levels |= dict.fromkeys(cycle, level)
        found |= dict.fromkeys(cycle, ImportRank(min(cycle), level // _LEVELS_PER_TIER))
    return found
