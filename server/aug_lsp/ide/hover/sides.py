"""One line for each of the five places that describe a C symbol, with whether it was verified."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.text import Location
from aug_lsp.contract.c_signatures import Signature
from aug_lsp.ide.hover.page import shown_path
from aug_lsp.ide.names.in_c import definitions_of
from aug_lsp.ide.names.targets import CSymbol
from aug_lsp.project.libraries import binary, libraries, library_digest
from aug_lsp.project.native import descriptor, entries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, read_or_empty
from aug_lsp.semantics.names.symbols import Symbol, locate
from aug_lsp.semantics.native.bindings import bindings, resolve_identity
from aug_lsp.semantics.native.headers.sources import source_report
from aug_lsp.semantics.native.prototypes import has_unchecked_header, header_prototypes, is_still_reading, verification


def side_facts(snapshot: Snapshot, package: Package, signature: Signature) -> list[str]:
    sides = _Sides(snapshot, package, signature)
    return [
        f"Declaration: {sides.declaration()}",
        f"Descriptor: {sides.entry()}",
        f"Header: {sides.header()}",
        f"Source: {sides.source()}",
        *(f"Library: {line}" for line in list(sides.libraries()) or ["None was read."]),
    ]


class _Sides:
    def __init__(self, snapshot: Snapshot, package: Package, signature: Signature) -> None:
        self._snapshot, self._package = snapshot, package
        self._symbol, self._pointer = signature.symbol, signature.pointer

    def declaration(self) -> str:
        entry = entries(self._snapshot, self._package.root).at(self._pointer)
        extern = entry and resolve_identity(self._snapshot, self._package, entry.identity)
        if not isinstance(extern, Symbol):
            return "Not found."
        place = self._shown(locate(self._snapshot, extern))
        found = bindings(self._snapshot, extern.path).get(extern.name)
        return f"Differs in {place}." if found and found.differences else f"Verified against {place}."

    def entry(self) -> str:
        described = descriptor(self._snapshot, self._package.root)
        return f"{self._shown(described.document.locate(self._pointer))}." if described else "Not found."

    def header(self) -> str:
        snapshot, package = self._snapshot, self._package
        declared = header_prototypes(snapshot, package)
        if is_still_reading(snapshot, package):
            return "The headers are still being read."
        if verified := verification(snapshot, package, self._symbol).prototype:
            return f"Verified against {self._shown(verified)}."
        if found := declared.get(self._symbol):
            return f"Declared in {self._shown(found[0].name)}, but not verified there."
        if has_unchecked_header(snapshot, package):
            return "Not verified: a header could not be checked."
        return "Not found in the header." if declared else "None was found."

    def source(self) -> str:
        report = source_report(self._snapshot, self._package)
        if report.is_still_reading:
            return "The sources are still being read."
        places = definitions_of(self._snapshot, CSymbol(self._package.root, self._symbol))
        if not places:
            return "No definition was found."
        if faulty := {*report.unexported, *report.misordered, *(place for place, _ in report.mismatches)} & {*places}:
            return f"Differs in {self._shown(min(faulty))}."
        if self._symbol in report.verified & report.unknown_linkage:
            return f"Its types agree with {self._shown(places[0])}. Whether it is exported was not verified."
        if self._symbol in report.verified:
            return f"Verified against {self._shown(places[0])}."
        return f"Defined in {self._shown(places[0])}, but not verified there."

    def libraries(self) -> Iterator[str]:
        snapshot, root = self._snapshot, self._package.root
        exports = verification(snapshot, self._package, self._symbol).exports
        for export in exports:
            path = export.library.path
            digest = f", SHA-256 `{found}`" if (found := library_digest(snapshot, path)) else ""
            yield f"Exported by `{shown_path(root, path)}` ({export.target}){digest}. {self._debug_info(path)}"
        for library in () if exports else libraries(snapshot, self._package):
            images = binary(snapshot, library.path).images
            if images and not any(image.gap for image in images):
                yield f"Not found in `{shown_path(root, library.path)}`."

    def _debug_info(self, path: Path) -> str:
        if any(image.has_debug_info for image in binary(self._snapshot, path).images):
            from aug_lsp.semantics.native.headers.debug_info import debug_report

            report = debug_report(self._snapshot, self._package.root, path)
            if self._symbol in report.mismatches:
                return "Its signature differs in the debug information."
            if self._symbol in report.verified:
                return "Its signature was verified against the debug information."
        return "Its signature was not verified there."

    def _shown(self, place: Location) -> str:
        line = read_or_empty(self._snapshot, place.path).lines.line_at(place.start) + 1
        return f"`{shown_path(self._package.root, place.path)}`, line {line}"
