"""Which of the files under native/ are the package's headers. No metadata names them, so their contents must."""

import re
from collections.abc import Sequence
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.project.header_units import Closure, Unit, header_closure, header_unit
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import builds, descriptor_symbols
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.semantics.near_misses import unversioned

_MOST_GUESSES = 32
"""Of headers that do not spell out a symbol, only this many are looked at."""
_CPP_LINE = r'\b(?:namespace|class|template|using|noexcept|constexpr)\b|::|extern\s*"C|#\s*include\s*(<\w+>|.*\.hpp)'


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
    return tuple(chosen) or tuple(path for path in files.public if _is_unreadably_ours(snapshot, root, path))


def is_cpp(unit: Unit) -> bool:
    """Whether Clang stumbled first over something that only C++ has."""
    for problem in unit.reply.problems[:1]:
        lines = unit.closure.sources[problem.file or 0].lines
        return bool(re.search(_CPP_LINE, re.split(r"/[/*]", lines.text(lines.line_at(problem.offset)))[0]))
    return False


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
    return any(
        unit.reply.failure
        or (unit.reply.problems and (not is_cpp(unit) or _declared_in(unit, path) & _stems(snapshot, root)))
        for unit in _units(snapshot, root, path)
    )
