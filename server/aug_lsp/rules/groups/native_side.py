"""The C header and the built library against the descriptor. A package without them imports none of their code."""

from collections.abc import Iterable

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import binary, descriptor_symbols, libraries, unbuilt_libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Checks


def check_headers(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    if not header_files(snapshot, package):
        return ()
    from aug_lsp.rules.header import prototypes

    return prototypes.check(snapshot, package)


def check_libraries(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    found = libraries(snapshot, package)
    # A library that was only found gives warnings, and installed packages get none.
    if not found or (package.installed_in and found[0].origin != "named"):
        return ()
    from aug_lsp.rules.library import exports

    return exports.check(snapshot, package)


def check_unbuilt_libraries(snapshot: Snapshot, package: Package) -> Iterable[Diagnostic]:
    if package.installed_in or not unbuilt_libraries(snapshot, package.root):
        return ()
    from aug_lsp.rules.library import exports

    return exports.check_unbuilt(snapshot, package)


CHECKS = Checks(of_package=(check_headers, check_libraries, check_unbuilt_libraries))


class Compared(Struct, frozen=True):
    """What was really held to a package's descriptor, for the summary line."""

    libraries: int
    headers: int = 0
    symbols: int = 0
    """Those of a package that has a header."""
    symbols_in_headers: int = 0
    """Those whose prototypes were compared for every target."""


def count_checked(snapshot: Snapshot, package: Package) -> Compared:
    symbols = descriptor_symbols(snapshot, package.root)
    compared = sum(
        any(not image.gap or any(map(image.offers, symbols)) for image in binary(snapshot, library.path).images)
        for library in (libraries(snapshot, package) if symbols else ())
    )
    if not header_files(snapshot, package):
        return Compared(compared)
    from aug_lsp.semantics.native.headers.report import header_report

    report = header_report(snapshot, package)
    everywhere = sum(set(triples) == set(report.triples) for triples in report.compared.values())
    return Compared(compared, len(report.compared_files), len(symbols) if report.headers else 0, everywhere)
