"""Decides which files under native/ are the package's headers. No metadata names them, so it goes by their contents."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import is_utf16
from aug_lsp.contract.c_signatures import ERROR_RECORD
from aug_lsp.contract.header.text import includes_in
from aug_lsp.project.header_units import Unit, header_source, header_unit, target_triples
from aug_lsp.project.headers import header_files
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, Unreadable, read_or_empty
from aug_lsp.semantics.native.headers.clang_errors import is_cpp
from aug_lsp.semantics.native.near_misses import near_miss, unversioned

_MOST_GUESSES = 32
"""Of headers that do not spell out a symbol, only this many are looked at."""
_MOST_INCLUDERS = 8


@query
def chosen_headers(snapshot: Snapshot, package: Package) -> tuple[Path, ...]:
    """The named headers; else those that declare one of the descriptor's symbols, in any version.

    Those that might, but cannot be read, are chosen too, so that this is reported.
    """
    files, root = header_files(snapshot, package), package.root
    if files.named or not files:
        return files.named
    wanted = _stems(snapshot, root)
    chosen: dict[Path, None] = {}
    unread: dict[Path, None] = {}
    declared: set[str] = set()

    def consider(path: Path, neighbours: Sequence[Path]) -> None:
        top = _best_includer(snapshot, root, path, neighbours)
        units = _units(snapshot, root, top)
        own = {stem for unit in units for stem in _declared_in(unit, path.resolve())} & wanted
        if own and not any(map(is_cpp, units)):
            chosen[top] = None
            declared.update(own)
        elif any(unit.reply.failure or is_utf16(unit.closure.sources[0].data) for unit in units):
            unread[path] = None

    for group in (files.public, files.private):
        for path in group if declared < wanted else ():
            if _cannot_be_read(snapshot, root, path):
                unread[path] = None
            elif _mentions_a_symbol(snapshot, root, path):
                consider(path, group)
    for path in (*files.public, *files.private)[:_MOST_GUESSES] if declared < wanted else ():
        if _may_paste_a_symbol(snapshot, root, path):
            consider(path, files.public)
    if chosen or not wanted:
        return tuple(chosen | unread)
    broken = [path for path in files.public if _is_unreadably_ours(snapshot, root, path)]
    likely = broken or [path for path in files.public[:_MOST_GUESSES] if _has_drifted(snapshot, root, path)]
    return tuple(dict.fromkeys(likely) | unread)


@query
def _cannot_be_read(snapshot: Snapshot, root: Path, path: Path) -> bool:
    return isinstance(header_source(snapshot, root, path), Unreadable)


@query
def _stems(snapshot: Snapshot, root: Path) -> frozenset[str]:
    return frozenset(map(unversioned, descriptor_symbols(snapshot, root)))


@query
def _mentions_a_symbol(snapshot: Snapshot, root: Path, path: Path) -> bool:
    text, stems = _text(snapshot, path), _stems(snapshot, root)
    if not any(start.encode() in text for start in _starts(snapshot, root)):
        return False
    return any(unversioned(word[0].decode()) in stems for word in re.finditer(rb"\w+", text))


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


def _may_paste_a_symbol(snapshot: Snapshot, root: Path, path: Path) -> bool:
    """Whether it, or a header that it names in quotes, has both `##` and the first word of a symbol."""
    quoted = (include.name for include in includes_in(_text(snapshot, path)) if include.quoted)
    texts = [_text(snapshot, near) for near in (path, *(path.parent / name for name in quoted if name.endswith(".h")))]
    return any(b"##" in text for text in texts) and any(_has_a_first_word(snapshot, root, text) for text in texts)


def _has_a_first_word(snapshot: Snapshot, root: Path, text: bytes) -> bool:
    words = {stem.lstrip("_").partition("_")[0].encode() for stem in _stems(snapshot, root)}
    return any(word in text and re.search(rb"\b_*%b(?:_|\b)" % re.escape(word), text) for word in words)


def _text(snapshot: Snapshot, path: Path) -> bytes:
    data = read_or_empty(snapshot, Path(os.path.realpath(path))).data
    # Clang cannot read such a header, but it must be recognised for that to be said.
    return data.replace(b"\0", b"") if is_utf16(data) else data


def _best_includer(snapshot: Snapshot, root: Path, path: Path, neighbours: Sequence[Path]) -> Path:
    """The header through which to read `path`: itself or an includer, whichever has the fewest errors.

    A header may rely on its includer to supply types, or to pick it for one system.
    """

    def rank(header: Path) -> tuple[int, int]:
        units = _units(snapshot, root, header)
        return sum(len(unit.reply.problems) for unit in units), -sum(len(unit.closure.sources) for unit in units)

    candidates = [path]
    for included in candidates:  # It grows with the includers of the includers.
        for other in neighbours:
            is_new = other not in candidates and len(candidates) < _MOST_INCLUDERS
            if is_new and os.fsencode(included.name) in _text(snapshot, other):
                declares = any(_declared_in(unit, path) for unit in _units(snapshot, root, other))
                candidates += [other] if declares else []
    return min(candidates, key=rank)


def _is_unreadably_ours(snapshot: Snapshot, root: Path, path: Path) -> bool:
    """Whether the header mentions a symbol, and an error may be all that keeps it from declaring that."""
    if not _mentions_a_symbol(snapshot, root, path):
        return False
    for unit in _units(snapshot, root, path):
        declares = _declared_in(unit, path) & _stems(snapshot, root) or b'extern "C"' in unit.closure.sources[0].data
        if unit.reply.failure or (unit.reply.problems and (declares or not is_cpp(unit))):
            return True
    return False


def _has_drifted(snapshot: Snapshot, root: Path, path: Path) -> bool:
    """Whether a header with none of the symbols still looks like the adapter's, by its error record or names."""
    text = _text(snapshot, path)
    if ERROR_RECORD.encode() not in text and not _has_a_first_word(snapshot, root, text):
        return False
    for unit in _units(snapshot, root, path)[:1]:
        declared = [found for found in unit.reply.declarations if found.file == 0 and not is_cpp(unit)]
        if any(param.written == f"{ERROR_RECORD} *" for found in declared for param in found.params[-1:]):
            return True
        names = [found.symbol for found in declared]
        return any(near_miss(symbol, names) for symbol in list(descriptor_symbols(snapshot, root))[:_MOST_GUESSES])
    return False
