"""Sources that cannot be read at all."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot, Unreadable, read
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule

UNREADABLE = Rule(
    "syntax/unreadable",
    Severity.ERROR,
    """
    ## What it finds
    A source file or folder cannot be read, or a source is a symbolic link.

    What an editor could not open, such as a pipe or a broken link, is reported on the project's main file.

    ## Why it matters
    The compiler refuses a linked `.aug` file, and never follows a link to a folder. The rest of the project is still
    checked.

    ## Example
    `src/api.aug` is a symbolic link to `../shared/api.aug`.

    ## Fix
    None. Correct the permissions, or replace the link with the file.
    """,
)


def check_readable(context: Context) -> Iterator[Diagnostic]:
    source = read(context.snapshot, context.path)
    if isinstance(source, Unreadable):
        yield _finding(context.package, context.path, f"cannot be read: {source.reason}")


def check_tree(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    tree = source_tree(snapshot, package)
    for link in tree.links:
        yield _finding(package, link, "is a symbolic link, which the compiler refuses as a source")
    for folder in tree.unreadable:
        yield _finding(package, folder.path, f"cannot be read: {folder.reason}")


def _finding(package: Package, path: Path, complaint: str) -> Diagnostic:
    return UNREADABLE.at(Location(path, 0, 0), f"{path.relative_to(package.root).as_posix()} {complaint}")
