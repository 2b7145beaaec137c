"""The code action on a new `extern C` line, which does what `aug-lsp generate adapter --write` does."""

from collections.abc import Sequence

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.text import Location, Source
from aug_lsp.codegen.sides import update_sides
from aug_lsp.ide.results import Action
from aug_lsp.project.native import descriptor
from aug_lsp.project.native_code import all_code_files
from aug_lsp.project.packages import module, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.semantics.names.symbols import declaration
from aug_lsp.semantics.native.prototypes import is_still_reading
from aug_lsp.semantics.native.unpaired import unpaired

_TITLE = "Update every other side: descriptor, wrapper, export, header and adapter"
_MENDED = ("symbol/missing-entry", "symbol/plain-ffi")


def update_action(snapshot: Snapshot, place: Location, findings: Sequence[Diagnostic]) -> Action | None:
    """The action for a range that touches a declaration without an entry. `findings` are those in the range."""
    package = package_of(snapshot, place.path)
    existing = descriptor(snapshot, package.root) if package.kind == "library" else None
    if place.path.suffix != ".aug" or existing is None:
        return None
    strays = (symbol for symbol in unpaired(snapshot, package).undescribed if symbol.path == place.path)
    nodes = (declaration(snapshot, symbol) for symbol in strays)
    touched = [node.name.text for node in nodes if node.start <= place.end and place.start <= node.end]
    if not touched or not existing.entries.is_sound or is_still_reading(snapshot, package):
        return None
    # What a broken or unreadable file holds cannot be known, so something might be added twice.
    if any(module(snapshot, path).problems for path in source_tree(snapshot, package).modules):
        return None
    if not all(isinstance(read(snapshot, path), Source) for path in all_code_files(snapshot, package.root)):
        return None
    update = update_sides(snapshot, package, existing)
    if not any(f"{package.module_name(place.path)}.{name}" in update.described for name in touched):
        return None
    # As with the command, nothing outside the package is edited, even through a link.
    if not all(edit.path.resolve().is_relative_to(package.root) for edit in update.edits):
        return None
    mended = tuple(finding for finding in findings if finding.code in _MENDED)
    return Action(_TITLE, "fix", with_repin(snapshot, update.edits), mended, preferred=True)
