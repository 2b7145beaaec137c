"""The C header and the built library against the descriptor. A package without them imports none of their code."""

from collections.abc import Iterable

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import binary, libraries, unbuilt_libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Checks


def check_headers(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    if not header_files(snapshot, package):
        return ()
    from aug_lsp.rules.native import headers

    return headers.check(snapshot, package)


def check_libraries(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    found = libraries(snapshot, package)
    # A library that was only found gives warnings, and installed packages get none.
    if not found or (package.installed_in and found[0].origin != "named"):
        return ()
    from aug_lsp.rules.native import exports

    return exports.check(snapshot, package)


def check_unbuilt_libraries(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    if package.installed_in or not unbuilt_libraries(snapshot, package.root):
        return ()
    from aug_lsp.rules.native import exports

    return exports.check_unbuilt(snapshot, package)


CHECKS = Checks(of_package=(check_headers, check_libraries, check_unbuilt_libraries))


def count_checked(snapshot: Snapshot, package: Package) -> tuple[int, int]:
    """How many headers and how many libraries were compared, for the summary line."""
    compared = sum(bool(binary(snapshot, library.path).images) for library in libraries(snapshot, package))
    if not header_files(snapshot, package):
        return 0, compared
    from aug_lsp.semantics.headers.report import header_report

    report = header_report(snapshot, package)
    symbols = {*report.agreeing, *(signature.symbol for _, _, signature in report.mismatches)}
    return len({found.source.path for symbol in symbols for found in report.prototypes[symbol]}), compared
