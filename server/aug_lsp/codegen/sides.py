"""Brings every other side of a package up to date with its `extern C` lines, for a command and for a code action."""

from msgspec import Struct

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.base.text import Source
from aug_lsp.codegen.adapter import AdapterWriter
from aug_lsp.codegen.descriptor import DescriptorWriter
from aug_lsp.codegen.externs import ExternWriter
from aug_lsp.codegen.usage import is_used
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.unpaired import may_be_a_plain_call, unpaired


class Update(Struct, frozen=True):
    edits: list[Edit]
    """For the descriptor, the wrappers and exports, the header and the adapter. The caller re-pins the digest."""
    remarks: list[str]
    failures: list[str]
    described: frozenset[str]
    """The identities that have an entry afterwards."""
    adapter: AdapterWriter


def update_sides(snapshot: Snapshot, package: Package, existing: Descriptor) -> Update:
    """Only adds. The descriptor's entries must be sound, and the package's August files must parse."""
    strays = unpaired(snapshot, package)
    misnamed = [symbol for _, symbol in (*strays.moved, *strays.renamed)]
    plain = [
        one for one in strays.undescribed if may_be_a_plain_call(snapshot, package, one) and is_used(snapshot, one)
    ]
    descriptor = DescriptorWriter(snapshot, package, existing, skipped={*misnamed, *plain})
    entry_edits, source = descriptor.edits(), existing.document.source
    described = read_descriptor(Source(source.path, apply_edits(source.data, entry_edits))).entries
    externs = ExternWriter(snapshot, package)
    externs.add_wrappers(described)
    adapter = AdapterWriter(snapshot, package, described)
    advice = "it seems to be meant for an entry that exists; `aug-lsp --check` shows which"
    return Update(
        [*entry_edits, *externs.edits(), *adapter.edits()],
        [*descriptor.remarks, *externs.remarks, *adapter.remarks],
        [*(f"`{symbol.name}`: {advice}" for symbol in misnamed), *descriptor.failures, *adapter.failures],
        frozenset(entry.identity for entry in described.all),
        adapter,
    )
