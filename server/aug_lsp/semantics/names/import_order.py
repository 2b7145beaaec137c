"""Where each file stands among the imports, so that inference can follow them without circling or diving too deep."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import imported_files

_LEVELS_PER_STOREY = 16


class Standing(Struct, frozen=True):
    circle: Path
    """The same for files that import each other, and for no others."""
    storey: int
    """Grows with the length of the longest chain of imports below the file."""


@query
def standing(snapshot: Snapshot, path: Path) -> Standing | None:
    """None for a file that its package does not hold."""
    return _standings(snapshot, package_of(snapshot, path)).get(path)


@query
def storey_files(snapshot: Snapshot, package: Package, storey: int) -> tuple[Path, ...]:
    return tuple(sorted(path for path, found in _standings(snapshot, package).items() if found.storey == storey))


@query
def _standings(snapshot: Snapshot, package: Package) -> Mapping[Path, Standing]:
    levels: dict[Path, int] = {}
    found: dict[Path, Standing] = {}
    for circle in components(source_tree(snapshot, package).modules, lambda path: imported_files(snapshot, path)):
        level = 1 + max(
            (levels.get(other, 0) for path in circle for other in imported_files(snapshot, path)), default=0
        )
        levels |= dict.fromkeys(circle, level)
        found |= dict.fromkeys(circle, Standing(min(circle), level // _LEVELS_PER_STOREY))
    return found
