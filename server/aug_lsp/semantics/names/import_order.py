"""Ranks files by their imports, so that inference avoids import cycles and deep recursion."""

from collections.abc import Callable, Mapping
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


def may_consult(snapshot: Snapshot, path: Path, other: Path, infer: Callable[[Snapshot, Path], object]) -> bool:
    """True if `path` may use what the query `infer` finds in `other`.

    Files in one import cycle may not, or queries would loop.
    """
    own, theirs = import_rank(snapshot, path), import_rank(snapshot, other)
    if own is None or (theirs is not None and theirs.cycle == own.cycle):
        return False
    if own.tier:
        _prepare(snapshot, package_of(snapshot, path), own.tier - 1, infer)
    return True


@query
def _prepare(snapshot: Snapshot, package: Package, tier: int, infer: Callable[[Snapshot, Path], object]) -> None:
    """Infer the lower files from the bottom up, so that a long chain of imports does not become a deep stack."""
    if tier:
        _prepare(snapshot, package, tier - 1, infer)
    for path in _files_in_tier(snapshot, package, tier):
        infer(snapshot, path)


@query
def _files_in_tier(snapshot: Snapshot, package: Package, tier: int) -> tuple[Path, ...]:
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
