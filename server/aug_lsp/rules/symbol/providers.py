"""One C symbol in the descriptors of two packages."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.contract.entries import Pointer
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule

TWO_PROVIDERS = Rule(
    "symbol/two-providers",
    Severity.ERROR,
    """
    ## What it finds
    Two packages of one program list the same C symbol.

    Two versions of one package clash too. Each pair of packages is reported once.

    ## Why it matters
    The linker could take either, so a call may reach the wrong library.

    ## Example
    An application depends on two packages whose descriptors both list `aug_hash_v1`.

    ## Fix
    None. Give each package's symbols a prefix of its own.
    """,
)


def check_providers(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    providers: dict[str, tuple[str, Package, Pointer]] = {}
    reported: set[tuple[str, str]] = set()
    # The project comes last, so that the finding lands in the one descriptor that its author can change.
    for provider in (*all_dependencies(snapshot, package), package):
        found = manifest(snapshot, provider.root)
        title = f"{found.name}@{found.version}" if found else provider.root.name
        for symbol, pointer in descriptor_symbols(snapshot, provider.root).items():
            other_title, other, other_pointer = providers.setdefault(symbol, (title, provider, pointer))
            if other_title != title and (other_title, title) not in reported:
                reported.add((other_title, title))
                yield TWO_PROVIDERS.at(
                    descriptor_document(snapshot, provider).locate(pointer),
                    f"both {title} and {other_title} list the C symbol `{symbol}`",
                    related=[Note(descriptor_document(snapshot, other).locate(other_pointer), "also listed here")],
                )
