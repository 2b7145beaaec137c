"""Counts the headers, libraries and symbols that a check compared, for its summary line."""

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import binary, descriptor_symbols, libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.conditions import has_adapter_sources, has_libraries_to_ship
from aug_lsp.rules.selection import selected


class Compared(Struct, frozen=True):
    libraries: int
    headers: int = 0
    symbols: int = 0
    """The descriptor's symbols; 0 if the package has no header."""
    symbols_in_headers: int = 0
    """The symbols whose prototypes were compared for every target."""
    definitions: int = 0
    """The symbols whose definitions in the adapter's source were compared in full."""


def count_checked(snapshot: Snapshot, package: Package) -> Compared:
    symbols = descriptor_symbols(snapshot, package.root)
    compared = sum(
        any(not image.gap or any(map(image.offers, symbols)) for image in binary(snapshot, library.path).images)
        for library in (libraries(snapshot, package) if symbols else ())
    )
    definitions = _count_definitions(snapshot, package)
    if not header_files(snapshot, package):
        return Compared(compared, definitions=definitions)
    from aug_lsp.semantics.native.headers.report import header_report

    report = header_report(snapshot, package)
    everywhere = sum(set(triples) == set(report.triples) for triples in report.compared.values())
    return Compared(
        compared, len(report.compared_files), len(symbols) if report.headers else 0, everywhere, definitions
    )


def _count_definitions(snapshot: Snapshot, package: Package) -> int:
    if not has_adapter_sources(snapshot, package):
        return 0
    from aug_lsp.semantics.native.headers.sources import source_report

    return len(source_report(snapshot, package).compared)


def unshippable(snapshot: Snapshot, package: Package) -> list[Diagnostic]:
    """What would be warnings if the package's development builds were artifacts."""
    if not has_libraries_to_ship(snapshot, package):
        return []
    from aug_lsp.rules.library.shipping import shipping

    return list(selected(snapshot, package, shipping(snapshot, package).of_development_builds))
