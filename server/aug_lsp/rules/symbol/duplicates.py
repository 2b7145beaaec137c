"""Names that a file declares twice."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, declarations, is_declaration
from aug_lsp.syntax import nodes

DUPLICATE = Rule(
    "symbol/duplicate-declaration",
    Severity.ERROR,
    """
    ## What it finds
    A file declares one name twice, or declares the name of a built-in.

    The first declaration is the one that is checked.

    ## Why it matters
    August has no overloading, so the compiler rejects the second declaration.

    ## Example
    ```diff
    --- src/api.aug
     extern C _liveTensors() returns int
    -extern C _liveTensors() returns int
    ```

    ## Fix
    None. Remove or rename one of them.
    """,
)


def check_duplicates(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    parsed, first = module(snapshot, path), declarations(snapshot, path)
    if package_of(snapshot, path).kind == "standard":
        return
    for item in parsed.items:
        if not is_declaration(item):
            continue
        name = item.name.text
        if name in BUILTIN_NAMES:
            yield DUPLICATE.at(parsed.source.locate(item.name), f"`{name}` is built in, so it cannot be declared")
        # After a syntax error, a method may only seem to be at the top level.
        elif first[name] is not item and (not parsed.problems or not isinstance(item, nodes.Function)):
            note = Note(parsed.source.locate(first[name].name), "first declared here")
            yield DUPLICATE.at(parsed.source.locate(item.name), f"`{name}` is declared twice", related=[note])
