"""Builds the C part of a hover: the contract, the prototype, and where the symbol was verified."""

from functools import partial
from pathlib import Path

from aug_lsp.base.wording import some_of
from aug_lsp.codegen.c.header import prototype_text
from aug_lsp.contract.c_signatures import Signature, lower_function, lower_resource_release, lower_result_release
from aug_lsp.contract.entries import FunctionEntry, ResourceEntry
from aug_lsp.ide.hover import entry_facts
from aug_lsp.ide.hover.page import Page, shown_path
from aug_lsp.ide.names.targets import CSymbol
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.libraries import binary, libraries, library_digest
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.prototypes import (
    handle_types,
    has_unchecked_header,
    header_prototypes,
    is_still_reading,
    verification,
)

_LONGEST_LINE = 90


def add_function_contract(page: Page, snapshot: Snapshot, root: Path, entry: FunctionEntry) -> None:
    page.facts(entry_facts.function_facts(entry, entries(snapshot, root)))
    if entry.has_sound_c_signature:
        _add_c_side(page, snapshot, root, lower_function(entry))


def add_resource_contract(page: Page, snapshot: Snapshot, root: Path, entry: ResourceEntry) -> None:
    page.facts(entry_facts.resource_facts(entry, entries(snapshot, root)))
    if not entry.faulty:
        _add_c_side(page, snapshot, root, lower_resource_release(entry))


def _add_c_side(page: Page, snapshot: Snapshot, root: Path, signature: Signature) -> None:
    package = package_of(snapshot, root / DESCRIPTOR)
    text = prototype_text(signature, handle_types(snapshot, package))
    if len(text) > _LONGEST_LINE:
        text = text.replace("(", "(\n    ", 1).replace(", ", ",\n    ")
    page.code("c", f"{text};").facts(_verified(snapshot, package, signature.symbol))


def release_page(snapshot: Snapshot, symbol: CSymbol) -> Page:
    described, page = entries(snapshot, symbol.root), Page()
    resources = [item for item in described.resources if item.release == symbol.name and not item.faulty]
    producers = [
        item for item in described.functions if item.result.release == symbol.name and item.has_sound_c_signature
    ]
    if resources:
        page.prose(f"Releases a {some_of([item.name for item in resources])}. August calls it once for each.")
    if producers:
        names = some_of([item.name for item in producers])
        page.prose(f"Frees the buffer that {names} returned, once August has copied it.")
    signature = lower_resource_release(resources[0]) if resources else producers and lower_result_release(producers[0])
    if signature:
        _add_c_side(page, snapshot, symbol.root, signature)
    return page


def _verified(snapshot: Snapshot, package: Package, symbol: str) -> list[str]:
    """Says which header and libraries confirm the symbol. Empty if the package has neither."""
    shown = partial(shown_path, package.root)
    found, declared = verification(snapshot, package, symbol), header_prototypes(snapshot, package)
    lines = []
    if is_still_reading(snapshot, package):
        lines.append("The headers are still being read.")
    elif found.prototype:
        lines.append(f"Verified against `{shown(found.prototype.path)}`, line {found.line}.")
    elif declared.get(symbol):
        other = declared[symbol][0]
        line = other.source.lines.line_at(other.name.start) + 1
        lines.append(f"Declared in `{shown(other.source.path)}`, line {line}, but not verified there.")
    elif has_unchecked_header(snapshot, package):
        lines.append("Not verified: a header could not be checked.")
    elif declared:
        lines.append("Not found in the header.")
    for export in found.exports:
        digest = library_digest(snapshot, export.library.path)
        lines.append(
            f"Exported by `{shown(export.library.path)}` ({export.target}){f', SHA-256 `{digest}`' * bool(digest)}."
        )
    for library in () if found.exports else libraries(snapshot, package):
        images = binary(snapshot, library.path).images
        if images and not any(image.gap for image in images):
            lines.append(f"Not found in `{shown(library.path)}`.")
    return lines
