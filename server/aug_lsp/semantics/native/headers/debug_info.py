"""The signatures in a library's debug information against the descriptor."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.contract.binary.signatures import DebugSignatures, read_signatures
from aug_lsp.contract.c_signatures import lower_entries
from aug_lsp.contract.packed_paths import file_on_disk
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import entries
from aug_lsp.project.snapshot import Snapshot, stamp
from aug_lsp.semantics.native.headers.calls import CallComparer
from aug_lsp.semantics.native.headers.comparison import Mismatch, Prototype

_TRIPLE = "unknown-linux-gnu"
"""Only ELF is read, and types have the same sizes on every such target of August."""


class DebugReport(Struct, frozen=True):
    mismatches: dict[str, Mismatch]
    verified: frozenset[str]
    problem: str | None


@query
def debug_report(snapshot: Snapshot, root: Path, library: Path) -> DebugReport:
    signatures = lower_entries(entries(snapshot, root))
    found = _signatures(snapshot, library, frozenset(descriptor_symbols(snapshot, root)))
    no_text = Source(library, b"")
    functions = {name: [Prototype(no_text, each, None)] for name, each in found.functions.items() if name in signatures}
    comparer = CallComparer(_TRIPLE, signatures, functions)
    outcomes = {name: comparer.compare_with_any(function, signatures[name]) for name, (function,) in functions.items()}
    verified = (name for name, outcome in outcomes.items() if not outcome and found.functions[name].is_fully_known)
    return DebugReport({name: each for name, each in outcomes.items() if each}, frozenset(verified), found.problem)


@query
def _signatures(snapshot: Snapshot, library: Path, symbols: frozenset[str]) -> DebugSignatures:
    stamp(snapshot, file_on_disk(library))
    return read_signatures(library, symbols)
