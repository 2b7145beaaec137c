"""aug-lsp.toml, and the part of main.yaml that names dependencies."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Source
from aug_lsp.project.discovery import folders_above
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.main_yaml import configuration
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
PACKAGES = Rule(
    "manifest/main-yaml",
    Severity.ERROR,
    """
    ## What it finds
    A line under `packages:` in `main.yaml` is not `alias: specifier`, or the file cannot be read.

    The file must be UTF-8, with LF or CRLF. Its other keys are the compiler's own, and aug-lsp does not check them.

    ## Why it matters
    The compiler cannot resolve the dependency, so imports from it fail.

    ## Example
    ```diff
    --- main.yaml
     packages:
    -  Zip: https://example.org/august/zip
    +  zip: https://example.org/august/zip
    ```

    ## Fix
    None. Correct the line.
    """,
)


def check_configuration(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if not package.is_editable:
        return
    if package.kind != "loose":
        yield from (PACKAGES.at(*fault) for fault in configuration(snapshot, package.root).faults)
    for folder in (*folders_above(snapshot, package.root), package.root):
        found = settings_file(snapshot, folder)
        yield from (SETTING.at(*fault) for fault in found.faults)
        for selector in (*found.settings.select, *found.settings.ignore):
            from aug_lsp.rules.catalogue import selector_fault

            complaint = selector_fault(selector)
            if complaint and isinstance(source := read(snapshot, folder / SETTINGS), Source):
                yield SETTING.at(locate_word(source, selector), complaint)
