"""The signatures in a library's debug information against the descriptor."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.text import Location
from aug_lsp.project.libraries import Library
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.headers.calls import have_one_cause
from aug_lsp.semantics.native.headers.comparison import Mismatch
from aug_lsp.semantics.native.headers.debug_info import debug_report

SIGNATURE = Rule(
    "library/signature",
    Severity.ERROR,
    """
    ## What it finds
    The library's debug information shows that a function takes or returns something else than its entry calls for.

    The library is an older build, or its source is in a language that aug-lsp does not read, such as Rust.

    ## Why it matters
    The program links, and the function gets the wrong arguments.

    ## Example
    ```diff
    --- adapter.c
    -int32_t demo_count_v1(void) { return 0; }
    +int64_t demo_count_v1(void) { return 0; }
    ```

    ## Fix
    None. Correct the source or the descriptor, and build again.
    """,
)
UNREADABLE = Rule(
    "library/debug-info",
    Severity.INFO,
    """
    ## What it finds
    A library's debug information is damaged or too large, so its signatures were not all compared.

    ## Why it matters
    A function that was built with other parameters would go unreported. The library's symbols are still checked.

    ## Example
    ```diff
    --- aug-lsp.toml
    -library = "damaged-debug-info.so"
    +library = "libdemo.so"
    ```

    ## Fix
    None. Build it again.
    """,
)


def signature_findings(
    snapshot: Snapshot, package: Package, library: Library, named_at: Location
) -> Iterator[Diagnostic]:
    document, report = descriptor_document(snapshot, package), debug_report(snapshot, package.root, library.path)
    if report.problem:
        message = f"signatures were not compared with the debug information of {library.path.name}: {report.problem}"
        yield UNREADABLE.at(named_at, message)
    for symbol, mismatch in report.mismatches.items():
        if _is_reported_at_its_source(snapshot, package, mismatch):
            continue
        first, *others = mismatch.differences
        places = [
            document.locate(each.slot.pointer if each.slot else mismatch.signature.pointer)
            for each in mismatch.differences
        ]
        related = [Note(places[0], "what calls for it")] if first.slot else []
        related += [Note(place, f"it also {other.message}") for place, other in zip(places[1:], others, strict=True)]
        yield SIGNATURE.at(
            document.locate(mismatch.signature.pointer),
            f"`{symbol}` in {library.path.name} {first.message}",
            related=related,
            help="this is from the library's debug information; if its source is right, build it again",
        )


def _is_reported_at_its_source(snapshot: Snapshot, package: Package, mismatch: Mismatch) -> bool:
    from aug_lsp.semantics.native.headers.sources import source_report

    return any(have_one_cause(mismatch, other) for other, _ in source_report(snapshot, package).mismatches.values())
