"""Which of the files under native/ are the package's headers. No metadata names them, so their contents must."""

import re
from collections.abc import Sequence
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.contract.lowering import ERROR_RECORD
from aug_lsp.project.header_units import Closure, Unit, header_closure, header_unit
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import builds, descriptor_symbols
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.semantics.headers.problems import is_cpp
from aug_lsp.semantics.near_misses import near_miss, unversioned

_MOST_GUESSES = 32
"""Of headers that do not spell out a symbol, only this many are looked at."""


@query
def target_triples(snapshot: Snapshot, root: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(build.triple for build in builds(snapshot, root))) or ("x86_64-unknown-linux-gnu",)


@query
def chosen_headers(snapshot: Snapshot, package: Package) -> tuple[Path, ...]:
    """The named headers; else those that declare one of the descriptor's symbols, in any version."""
    files, root = header_files(snapshot, package), package.root
    if files.named or not files:
        return files.named
    wanted = _stems(snapshot, root)
    chosen: dict[Path, None] = {}
    declared: set[str] = set()

    def consider(path: Path, neighbours: Sequence[Path]) -> None:
        top = _best_includer(snapshot, root, path, neighbours)
        units = _units(snapshot, root, top)
        own = {stem for unit in units for stem in _declared_in(unit, path.resolve())} & wanted
        if own and not any(map(is_cpp, units)):
            chosen[top] = None
            declared.update(own)

    for group in (files.public, files.private):
        for path in group if declared < wanted else ():
            if _mentions_a_symbol(snapshot, root, path):
                consider(path, group)
    for path in (*files.public, *files.private)[:_MOST_GUESSES] if declared < wanted else ():
        closure = header_closure(snapshot, root, path)
        if isinstance(closure, Closure) and any(b"##" in source.data for source in closure.sources):
            consider(path, files.public)
    if chosen or not wanted:
        return tuple(chosen)
    unreadable = tuple(path for path in files.public if _is_unreadably_ours(snapshot, root, path))
    return unreadable or tuple(path for path in files.public[:_MOST_GUESSES] if _has_drifted(snapshot, root, path))


@query
def _stems(snapshot: Snapshot, root: Path) -> frozenset[str]:
    return frozenset(map(unversioned, descriptor_symbols(snapshot, root)))


@query
def _mentions_a_symbol(snapshot: Snapshot, root: Path, path: Path) -> bool:
    source, stems = read(snapshot, path.resolve()), _stems(snapshot, root)
    if not isinstance(source, Source) or not any(start.encode() in source.data for start in _starts(snapshot, root)):
        return False
    return any(unversioned(word[0].decode()) in stems for word in re.finditer(rb"\w+", source.data))


@query
def _starts(snapshot: Snapshot, root: Path) -> frozenset[str]:
    """A few substrings that rule out most vendored headers at the speed of a byte search."""
    return frozenset(stem[:6] for stem in _stems(snapshot, root))


def _units(snapshot: Snapshot, root: Path, path: Path) -> list[Unit]:
    units = (header_unit(snapshot, root, path, triple) for triple in target_triples(snapshot, root))
    return [unit for unit in units if isinstance(unit, Unit)]


def _declared_in(unit: Unit, path: Path) -> set[str]:
    files = [number for number, source in enumerate(unit.closure.sources) if source.path == path]
    return {unversioned(found.symbol) for found in unit.reply.declarations if found.file in files}


def _best_includer(snapshot: Snapshot, root: Path, path: Path, neighbours: Sequence[Path]) -> Path:
    """A header that has errors on its own may be meant to be included by another."""

    def errors(header: Path) -> int:
        return sum(len(unit.reply.problems) for unit in _units(snapshot, root, header))

    def includes_it(header: Path) -> bool:
        closure = header_closure(snapshot, root, header)
        return isinstance(closure, Closure) and any(source.path == path for source in closure.sources[1:])

    return min([path, *filter(includes_it, neighbours[:_MOST_GUESSES])], key=errors) if errors(path) else path


def _is_unreadably_ours(snapshot: Snapshot, root: Path, path: Path) -> bool:
    """Whether it spells out a symbol, and an error may be all that keeps it from declaring that."""
    if not _mentions_a_symbol(snapshot, root, path):
        return False
    for unit in _units(snapshot, root, path):
        declares = _declared_in(unit, path) & _stems(snapshot, root) or b'extern "C"' in unit.closure.sources[0].data
        if unit.reply.failure or (unit.reply.problems and (declares or not is_cpp(unit))):
            return True
    return False


def _has_drifted(snapshot: Snapshot, root: Path, path: Path) -> bool:
    """Whether it declares what only an adapter would, or nearly a symbol, although it has none of the symbols."""
    for unit in _units(snapshot, root, path)[:1]:
        declared = [found for found in unit.reply.declarations if found.file == 0 and not is_cpp(unit)]
        if any(param.written == f"{ERROR_RECORD} *" for found in declared for param in found.params[-1:]):
            return True
        names = [found.symbol for found in declared]
        return any(near_miss(symbol, names) for symbol in list(descriptor_symbols(snapshot, root))[:_MOST_GUESSES])
    return False
