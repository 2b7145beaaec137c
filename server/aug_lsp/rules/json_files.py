"""Gives the rules a package's descriptor and manifest, and places in them."""

from collections.abc import Iterable

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.manifest import Manifest
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import descriptor, descriptor_file, manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Rule


def descriptor_of(snapshot: Snapshot, package: Package) -> Descriptor | None:
    """A native package's descriptor, or a descriptor file that is checked on its own."""
    if package.only is not None and package.only.name == DESCRIPTOR:
        return descriptor_file(snapshot, package.only)
    return descriptor(snapshot, package.root) if package.kind == "library" else None


def manifest_of(snapshot: Snapshot, package: Package) -> Manifest | None:
    return manifest(snapshot, package.root) if package.kind == "library" else None


def descriptor_document(snapshot: Snapshot, package: Package) -> JsonDocument:
    """The descriptor's text. Call this only for a package that has entries."""
    found = descriptor(snapshot, package.root)
    assert found is not None
    return found.document


def entry_note(document: JsonDocument, entry: FunctionEntry, message: str, *steps: str | int) -> Note:
    """A note on the value at `steps` inside an entry, or on the entry itself if that value is not written."""
    pointer = (*entry.pointer, *steps)
    return Note(document.anchor(pointer if document.place(pointer) else entry.pointer), message)


def fault_finding(fault: Fault, rules: Iterable[Rule]) -> Diagnostic:
    """Turns a reader's fault into a finding of the rule with its code: a warning if the compiler tolerates it."""
    rule = next(rule for rule in rules if rule.code == fault.code)
    severity = Severity.WARNING if fault.tolerated else None
    return rule.at(
        fault.location, fault.message, related=fault.related, fixes=fault.fixes, help=fault.help, severity=severity
    )
