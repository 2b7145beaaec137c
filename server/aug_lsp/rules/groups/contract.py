"""The descriptor and the manifest, each on its own and against the other."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.common.json_faults import check_descriptor, check_manifest, descriptor_of
from aug_lsp.rules.manifest.digest import check_digest
from aug_lsp.rules.manifest.files import check_aliases, check_surroundings
from aug_lsp.rules.manifest.installing import check_installing
from aug_lsp.rules.rule import Checks
from aug_lsp.rules.symbol.releases import release_pairing
from aug_lsp.rules.symbol.shared_symbols import result_bounds, shared_symbols


def check_entries(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    """What the compiler accepts in a descriptor, although it is probably a mistake."""
    if found := descriptor_of(snapshot, package):
        for check in (result_bounds, shared_symbols, release_pairing):
            yield from check(found.document, found.entries)


CHECKS = Checks(
    of_package=(
        check_manifest,
        check_surroundings,
        check_aliases,
        check_installing,
        check_digest,
        check_descriptor,
        check_entries,
    )
)
