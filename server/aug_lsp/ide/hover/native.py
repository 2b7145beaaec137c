"""Builds the C part of a hover: the contract, the prototype, and where the symbol was verified."""

from pathlib import Path

from aug_lsp.base.wording import some_of
from aug_lsp.codegen.c.header import prototype_text
from aug_lsp.contract.c_signatures import Signature, lower_function, lower_resource_release, lower_result_release
from aug_lsp.contract.entries import Entry, FunctionEntry
from aug_lsp.ide.hover import entry_facts
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.hover.sides import side_facts
from aug_lsp.ide.names.targets import CSymbol
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.prototypes import handle_types

_LONGEST_LINE = 90


def add_contract(page: Page, snapshot: Snapshot, root: Path, entry: Entry) -> Page:
    if isinstance(entry, FunctionEntry):
        page.facts(entry_facts.function_facts(entry, entries(snapshot, root)))
        return _add_c_side(page, snapshot, root, lower_function(entry)) if entry.has_sound_c_signature else page
    page.facts(entry_facts.resource_facts(entry, entries(snapshot, root)))
    return page if entry.faulty else _add_c_side(page, snapshot, root, lower_resource_release(entry))


def _add_c_side(page: Page, snapshot: Snapshot, root: Path, signature: Signature) -> Page:
    package = package_of(snapshot, root / DESCRIPTOR)
    text = prototype_text(signature, handle_types(snapshot, package))
    if len(text) > _LONGEST_LINE:
        text = text.replace("(", "(\n    ", 1).replace(", ", ",\n    ")
    return page.code("c", f"{text};").facts(side_facts(snapshot, package, signature))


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
    return _add_c_side(page, snapshot, symbol.root, signature) if signature else page
