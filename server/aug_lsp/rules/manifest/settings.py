"""aug-lsp.toml, and the selectors in it."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Source
from aug_lsp.project.discovery import folders_above
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import locate_word, settings_file
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.rule import Rule

SETTING = Rule(
    "manifest/setting",
    Severity.ERROR,
    """
    ## What it finds
    `aug-lsp.toml` is not valid TOML, or holds a key or a value that aug-lsp does not know.

    ## Why it matters
    The setting keeps its default, so aug-lsp does not do what you asked. The other settings still count.

    ## Example
    ```diff
    --- aug-lsp.toml
    -ignores = ["symbol/plain-ffi"]
    +ignore = ["symbol/plain-ffi"]
    ```

    ## Fix
    None. Correct the key or the value.
    """,
)


def check_configuration(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if not package.is_editable:
        return
    for folder in (*folders_above(snapshot, package.root), package.root):
        found = settings_file(snapshot, folder)
        yield from (SETTING.at(*fault) for fault in found.faults)
        for selector in (*found.settings.select, *found.settings.ignore):
            from aug_lsp.rules.catalogue import selector_fault

            complaint = selector_fault(selector)
            if complaint and isinstance(source := read(snapshot, folder / SETTINGS), Source):
                yield SETTING.at(locate_word(source, selector), complaint)
