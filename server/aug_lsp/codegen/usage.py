"""Whether a package's code uses a declaration. It goes by spelling, so it errs towards "used"."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.packages import module, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, is_private
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk


def is_used(snapshot: Snapshot, symbol: Symbol) -> bool:
    """Whether a function, a test or an export line names the extern."""
    everywhere = source_tree(snapshot, package_of(snapshot, symbol.path)).modules
    paths = (symbol.path,) if is_private(symbol.name) else everywhere
    return any(symbol.name in _names_outside_externs(snapshot, path) for path in paths)


def names_used(node: nodes.Node) -> set[str]:
    return {inner.text for inner in walk(node) if isinstance(inner, nodes.Name)}


@query
def _names_outside_externs(snapshot: Snapshot, path: Path) -> frozenset[str]:
    items = (item for item in module(snapshot, path).items if not isinstance(item, nodes.Extern))
    return frozenset(name for item in items for name in names_used(item))
