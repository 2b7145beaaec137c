"""Files that import each other."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.graphs import components, shortest_path
from aug_lsp.base.text import Location
from aug_lsp.project.packages import Package, module, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import imported_files, imported_symbols
from aug_lsp.syntax import nodes

CYCLE = Rule(
    "import/cycle",
    Severity.ERROR,
    """
    ## What it finds
    Files import each other, directly or in a ring.

    ## Why it matters
    The compiler refuses a cycle of imports. This is why a native package keeps its resources and its error class apart
    from the functions that use them.

    ## Example
    ```diff
    --- src/contracts.aug
    -import sum from api
    +import Tensor from bindings
    ```

    ## Fix
    None. Move what they share into a file of its own.
    """,
)

_MAX_STEPS_SHOWN = 8


def check_cycles(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    imports = {path: imported_files(snapshot, path) for path in source_tree(snapshot, package).modules}
    for group in components(imports, lambda path: imports.get(path, ())):
        if len(group) > 1:
            members = set(group)
            yield _cycle(snapshot, package, {path: sorted(imports[path] & members) for path in group})


def _cycle(snapshot: Snapshot, package: Package, imports: dict[Path, list[Path]]) -> Diagnostic:
    first = min(imports)
    ring = [*(shortest_path(first, imports.__getitem__, lambda path: first in imports[path]) or ()), first]
    names = [path.relative_to(package.source_root).as_posix() for path in ring[: _MAX_STEPS_SHOWN + 1]]
    steps = [_import_of(snapshot, *step) for step in pairwise(ring[: _MAX_STEPS_SHOWN + 1])]
    notes = [Note(step, f"{name} is imported here") for step, name in zip(steps[1:], names[2:], strict=True)]
    shown = " -> ".join(names if len(names) == len(ring) else [*names, "...", names[0]])
    return CYCLE.at(steps[0], f"these files import each other: {shown}", related=notes)


def _import_of(snapshot: Snapshot, importer: Path, imported: Path) -> Location:
    for line in (item for item in module(snapshot, importer).items if isinstance(item, nodes.Import)):
        if any(symbol.path == imported for symbol in imported_symbols(snapshot, importer, line)):
            return Location(importer, line.path[0].start, line.path[-1].end)
    return Location(importer, 0, 0)
