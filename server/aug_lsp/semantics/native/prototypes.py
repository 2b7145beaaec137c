"""What a package's headers and libraries say about a C symbol. The readers are imported only when needed."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.contract.c_signatures import Signature, lower_function, lower_resource_release, lower_result_release
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.libraries import Library, binary, libraries
from aug_lsp.project.native import entries
from aug_lsp.project.native_code import adapter_sources
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot

if TYPE_CHECKING:
    from aug_lsp.semantics.native.headers.comparison import Mismatch, Prototype
    from aug_lsp.semantics.native.headers.report import HeaderReport


class Export(Struct, frozen=True):
    """A library that offers a symbol as a function. `library_digest` gives its SHA-256."""

    library: Library
    target: str
    format: str


class Verification(Struct, frozen=True):
    prototype: Location | None
    """The symbol's name in a header, if that agrees with the descriptor for every target."""
    exports: tuple[Export, ...]


def header_prototypes(snapshot: Snapshot, package: Package) -> Mapping[str, Sequence["Prototype"]]:
    """Every function that the package's headers declare, by symbol."""
    report = _report(snapshot, package)
    return report.prototypes if report else {}


@query
def header_functions(snapshot: Snapshot, root: Path) -> dict[str, str]:
    """Each function that the headers declare, with its type. It needs no descriptor, which may be half typed."""
    package = package_of(snapshot, root / DESCRIPTOR)
    files = header_files(snapshot, package)
    declared = [each[0].declaration for each in header_prototypes(snapshot, package).values()]
    if files and not declared:
        from aug_lsp.project.header_units import Unit, header_unit, target_triples

        for triple in target_triples(snapshot, root)[:1]:
            units = (header_unit(snapshot, root, path, triple) for path in files.named or files.public)
            declared += (item for unit in units if isinstance(unit, Unit) for item in unit.reply.declarations)
    return {at.symbol: f"{at.returns.written} ({', '.join(item.written for item in at.params)})" for at in declared}


@query
def handle_types(snapshot: Snapshot, package: Package) -> Mapping[str, str]:
    """What the headers call each resource's handle, by the resource's identity."""
    report = _report(snapshot, package)
    return report.handles if report else {}


def header_mismatches(snapshot: Snapshot, package: Package) -> list["Mismatch"]:
    report = _report(snapshot, package)
    return [mismatch for mismatch, _ in report.mismatches.values()] if report else []


def has_faulty_error_record(snapshot: Snapshot, package: Package) -> bool:
    report = _report(snapshot, package)
    return report is not None and bool(report.record_faults)


def is_still_reading(snapshot: Snapshot, package: Package) -> bool:
    """Whether the other answers here are incomplete, because a request could not wait for a header."""
    report = _report(snapshot, package)
    return report is not None and report.is_still_reading


def has_unchecked_header(snapshot: Snapshot, package: Package) -> bool:
    report = _report(snapshot, package)
    return report is not None and bool(report.unchecked)


def disagreement(snapshot: Snapshot, package: Package, entry: FunctionEntry) -> str | None:
    """Why a header shows that calling this entry, or releasing what it returns, would go wrong."""
    report = _report(snapshot, package)
    if report is None or not entry.has_sound_c_signature:
        return None
    if entry.status == "i32" and report.record_faults:
        return next(iter(report.record_faults)).message
    return _first_concerning(snapshot, package, entry, (mismatch for mismatch, _ in report.mismatches.values()))


def definition_disagreement(snapshot: Snapshot, package: Package, entry: FunctionEntry) -> str | None:
    """The same for a definition in the adapter's source that differs on every target."""
    if not entry.has_sound_c_signature or not adapter_sources(snapshot, package):
        return None
    from aug_lsp.semantics.native.headers.sources import source_report

    report = source_report(snapshot, package)
    certain = (mismatch for mismatch, triples in report.mismatches.values() if set(triples) == set(report.triples))
    return _first_concerning(snapshot, package, entry, certain)


def _first_concerning(
    snapshot: Snapshot, package: Package, entry: FunctionEntry, mismatches: Iterable["Mismatch"]
) -> str | None:
    """The message of the first mismatch in the entry's function, or in the one that releases its result."""
    signatures: list[Signature | None] = [lower_function(entry), lower_result_release(entry)]
    resources = entries(snapshot, package.root).resources
    signatures += [lower_resource_release(found) for found in resources if found.identity == entry.result.resource]
    used = [(signature.symbol, signature.shape) for signature in signatures if signature]
    for mismatch in mismatches:
        if (mismatch.signature.symbol, mismatch.signature.shape) in used:
            return mismatch.message
    return None


def verification(snapshot: Snapshot, package: Package, symbol: str) -> Verification:
    exports = tuple(
        Export(library, image.target, image.format)
        for library in libraries(snapshot, package)
        for image in binary(snapshot, library.path).images
        if image.offers(symbol)
    )
    report = _report(snapshot, package)
    if report is None or set(report.agreeing.get(symbol, ())) != set(report.triples) or not report.triples:
        return Verification(None, exports)
    if any(signature.symbol == symbol for _, _, signature in report.mismatches):
        return Verification(None, exports)
    return Verification(report.prototypes[symbol][0].name, exports)


def _report(snapshot: Snapshot, package: Package) -> "HeaderReport | None":
    if not header_files(snapshot, package):
        return None
    from aug_lsp.semantics.native.headers.report import header_report

    return header_report(snapshot, package)
