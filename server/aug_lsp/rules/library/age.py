"""A built library against the time at which its sources were saved."""

import os
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.conditions import outdated_library
from aug_lsp.rules.rule import Rule

OUTDATED = Rule(
    "library/outdated",
    Severity.INFO,
    """
    ## What it finds
    A library that was built in the project is older than one of its C sources or headers.

    ## Why it matters
    What was checked, or what runs in an editor, is an earlier version of the code.

    ## Example
    ```console
    $ make && touch native/src/adapter.c && aug-lsp --check
    ```

    ## Fix
    None. Build it again. With the setting `sources` or `build`, `aug-lsp test` does.
    """,
)


def check_age(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if found := outdated_library(snapshot, package):
        library, source = found
        yield OUTDATED.at(Location(source, 0, 0), older_than(library, source, package), help="build it again")


def older_than(library: Path, source: Path, package: Package) -> str:
    # On Windows no relative path leads to another drive.
    shown = Path(os.path.relpath(source, package.root)) if source.drive == package.root.drive else source
    return f"{library.name} is older than {shown.as_posix()}"
