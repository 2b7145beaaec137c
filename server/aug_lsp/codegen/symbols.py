"""Chooses the C symbols of new entries. The command, the quick fix and completion all ask here, so they agree."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.codegen.c.header import snake_case
from aug_lsp.contract.entries import Entries, View
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.native import entries, package_name
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.native.bindings import by_identity
from aug_lsp.semantics.native.near_misses import unversioned
from aug_lsp.semantics.native.prototypes import header_functions

_BUFFER_WORDS = {Kind.UTF8: "text", Kind.BYTES: "bytes", Kind.F64_LIST: "values"}


class NewSymbols(Struct, frozen=True):
    by_identity: Mapping[str, str]
    """For each declaration without an entry: a function's symbol, or a resource's release."""
    buffer_results: Mapping[Kind, View]
    """For each kind of buffer, a result with the release that the package uses for it, or with a new one."""


@query
def new_symbols(snapshot: Snapshot, package: Package) -> NewSymbols:
    return choose_symbols(snapshot, package, entries(snapshot, package.root))


def choose_symbols(snapshot: Snapshot, package: Package, described: Entries) -> NewSymbols:
    """Chooses for all declarations at once, so that no two get one symbol, whichever is described first."""
    results = [entry.result for entry in described.functions if entry.result.release and not entry.result.faulty]
    in_use = {entry.symbol for entry in described.functions} | {entry.release for entry in described.resources}
    in_use = set(filter(None, (*in_use, *(view.release for view in results))))
    known = {entry.identity for entry in described.all}
    stems = {
        identity: snake_case(symbol.name) + "_release" * (symbol.form is Form.RESOURCE)
        for identity, symbol in by_identity(snapshot, package, Form.EXTERN, Form.RESOURCE).items()
        if identity not in known
    }
    prefix = _prefix(package_name(snapshot, package.root), in_use)
    spare = _by_ending(symbol for symbol in header_functions(snapshot, package.root) if symbol not in in_use)

    def claim(stem: str) -> str:
        """The header's one unused function that ends in the stem; else a new name, numbered if that is taken."""
        candidates = [symbol for symbol in spare.get(stem, ()) if symbol not in in_use]
        symbol, number = candidates[0] if len(candidates) == 1 else f"{prefix}{stem}_v1", 1
        while symbol in in_use:
            number += 1
            symbol = f"{prefix}{stem}_{number}_v1"
        in_use.add(symbol)
        return symbol

    # Longer names go first, so that `_open` does not take the function that was declared for `_fileOpen`.
    chosen = {identity: claim(stems[identity]) for identity in sorted(stems, key=lambda key: -len(stems[key]))}
    used = {view.kind: view for view in reversed(results)}
    return NewSymbols(
        chosen,
        {kind: used.get(kind) or View(kind, release=claim(f"{word}_release")) for kind, word in _BUFFER_WORDS.items()},
    )


def symbol_prefix(name: str) -> str:
    """The prefix made of a package's name: `aug_zlib_` for `@scope/zlib` and for `aug-zlib`."""
    stem = re.sub(r"\W+", "_", name.rpartition("/")[2], flags=re.ASCII)
    return f"aug_{stem.removeprefix('aug_')}_"


def _prefix(name: str, symbols: Collection[str]) -> str:
    """The longest prefix that most of the package's symbols share, else the one made of its name."""
    own = symbol_prefix(name)
    prefixes = Counter(
        "".join(f"{word}_" for word in words[:count])
        for words in (symbol.split("_") for symbol in symbols if symbol.isidentifier())
        for count in range(1, min(len(words) - 1, 3))
    )
    prefixes[own] = sum(symbol.startswith(own) for symbol in symbols)
    shared = (prefix for prefix, count in prefixes.items() if count > max(len(symbols) / 2, 1))
    return max(shared, key=len, default=own)


def _by_ending(symbols: Iterable[str]) -> dict[str, list[str]]:
    """Lists `lib_file_open_v1` under `file_open` and `open`."""
    found: dict[str, list[str]] = {}
    for symbol in symbols:
        words = unversioned(symbol).split("_")
        for start in range(1, len(words)):
            found.setdefault("_".join(words[start:]), []).append(symbol)
    return found
