"""A folder with `internal` lines must export every type that its exports show."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import replace_range
from aug_lsp.base.memo import query
from aug_lsp.codegen.august import append_line
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot, is_file
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.surface import Barrier, Shown, barrier, shown_by
from aug_lsp.semantics.names.imports import exports
from aug_lsp.semantics.names.symbols import Symbol, is_importable
from aug_lsp.syntax import nodes

SURFACE = Rule(
    "declaration/hidden-type",
    Severity.ERROR,
    """
    ## What it finds
    An export shows a type that its users cannot import.

    This applies to a folder whose `export.aug` has an `internal` line. An export shows the types in its parameters,
    result, errors, capabilities, bounds, parents and alternatives, and in its fields and methods without `_`.

    ## Why it matters
    Such a folder promises a complete public surface, so the compiler rejects the leak.

    ## Example
    ```diff
    --- src/export.aug
    -internal TensorError from contracts
    +export TensorError from contracts
    ```

    ## Fix
    Unsafe. The fix exports the type or its folder. To keep it hidden, show an exported interface instead.
    """,
)


def check_surface(context: Context) -> Iterator[Diagnostic]:
    offered = exports(context.snapshot, context.path.parent)
    for line in context.items(nodes.Export):
        if line.form == "export" and isinstance(export := offered.get(line.name.text), Symbol):
            for shown in shown_by(context.snapshot, export):
                if context.is_first(shown.symbol) and (found := barrier(context.snapshot, shown.symbol)):
                    yield _hidden(context, line, shown, found)


def _hidden(context: Context, line: nodes.Export, shown: Shown, found: Barrier) -> Diagnostic:
    hidden = shown.symbol
    file = (found.folder / EXPORT).relative_to(package_of(context.snapshot, hidden.path).root).as_posix()
    lacks = f"the folder `{found.child}`" if found.child else "it"
    return SURFACE.at(
        context.at(line.name),
        f"`{line.name.text}` shows `{hidden.name}` in {shown.role}, but {file} does not export {lacks}",
        related=[*context.declared(shown.by, "shown here"), *context.declared(hidden, "the hidden type")],
        fixes=[_export(context.snapshot, hidden, found)],
    )


def _export(snapshot: Snapshot, hidden: Symbol, found: Barrier) -> Fix | None:
    path = found.folder / EXPORT
    names = [found.child] if found.child else [hidden.name, hidden.path.stem]
    if not is_file(snapshot, path) or not all(map(is_importable, names)):
        return None
    parsed = module(snapshot, path)
    if found.child:
        return Fix(f"Export the folder `{found.child}`", (append_line(parsed.source, f"export folder {found.child}"),))
    edit = append_line(parsed.source, f"export {hidden.name} from {hidden.path.stem}")
    if (line := _lines_by_name(snapshot, path).get(hidden.name)) and line.sibling:
        if line.sibling.text != hidden.path.stem:
            return None
        edit = replace_range(parsed.source, line.start, line.start + len("internal"), "export")
    return Fix(f"Export `{hidden.name}`", (edit,))


@query
def _lines_by_name(snapshot: Snapshot, path: Path) -> Mapping[str, nodes.Export]:
    items = module(snapshot, path).items
    return {line.name.text: line for line in items if isinstance(line, nodes.Export) and line.sibling}
