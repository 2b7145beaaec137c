"""Reports what the readers of the descriptor and the manifest found."""

from collections.abc import Iterator
from hashlib import sha256

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.text import Location
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.json.edits import add_members
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.manifest import DIGEST, Manifest
from aug_lsp.project.git import git_converts
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import descriptor, descriptor_file, manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, Unreadable, exists, read
from aug_lsp.rules.descriptor import invalid_descriptor
from aug_lsp.rules.manifest import invalid_manifest
from aug_lsp.rules.manifest.digest import repin_fix
from aug_lsp.rules.rule import Rule

_RULES = {
    rule.code: rule
    for pages in (invalid_descriptor, invalid_manifest)
    for rule in vars(pages).values()
    if isinstance(rule, Rule)
}


def descriptor_of(snapshot: Snapshot, package: Package) -> Descriptor | None:
    """A native package's descriptor, or the one that a loose package stands for."""
    if package.only is not None and package.only.name == DESCRIPTOR:
        return descriptor_file(snapshot, package.only)
    return descriptor(snapshot, package.root) if package.kind == "library" else None


def check_descriptor(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if found := descriptor_of(snapshot, package):
        yield from map(finding, found.faults)


def check_manifest(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if package.kind != "library":
        return
    found = manifest(snapshot, package.root)
    if found is None:
        source = read(snapshot, package.root / MANIFEST)
        if isinstance(source, Unreadable) and not source.missing:
            yield invalid_manifest.JSON.at(Location(source.path, 0, 0), f"`{MANIFEST}` cannot be read: {source.reason}")
        return
    for fault in found.faults:
        if fault.about == (("native",),) and found.document.place(("native",)) is None:
            fault = _without_section(snapshot, package, found, fault)
        is_unpinned = fault.about == (DIGEST,) and not fault.fixes
        described = descriptor(snapshot, package.root) if is_unpinned else None
        fix = described and repin_fix(snapshot, found, described)
        yield finding(structs.replace(fault, fixes=(fix,)) if fix else fault)


def _without_section(snapshot: Snapshot, package: Package, found: Manifest, fault: Fault) -> Fault:
    """Beside a descriptor, the missing `native` section is the mistake: under format 1 every extern would be wrong."""
    if fault.cause is None or not exists(snapshot, package.root / DESCRIPTOR):
        return fault
    section = {"profile": "aug-native-abi-1", "bindings": DESCRIPTOR}
    source = read(snapshot, package.root / DESCRIPTOR)
    if not isinstance(source, Unreadable) and not git_converts(snapshot, source.path, source.data):
        section["bindingsSha256"] = sha256(source.data).hexdigest()
    fix = Fix(f"Start a `native` section for `{DESCRIPTOR}`", add_members(found.document, (), {"native": section}))
    advice = f"the section names and pins `{DESCRIPTOR}`; its `upstream` and `artifacts` must be written by hand"
    return structs.replace(fault, fixes=(fix,), help=advice)


def finding(fault: Fault) -> Diagnostic:
    severity = Severity.WARNING if fault.tolerated else None
    return _RULES[fault.code].at(
        fault.location, fault.message, related=fault.related, fixes=fault.fixes, help=fault.help, severity=severity
    )
