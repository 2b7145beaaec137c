"""Counts the headers, libraries and symbols that a check compared, for its summary line."""

from msgspec import Struct

from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import binary, descriptor_symbols, libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot


class Compared(Struct, frozen=True):
    libraries: int
    headers: int = 0
    symbols: int = 0
    """The descriptor's symbols; 0 if the package has no header."""
    symbols_in_headers: int = 0
    """The symbols whose prototypes were compared for every target."""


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
