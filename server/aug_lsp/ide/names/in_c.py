"""Where a package's native code names the descriptor's symbols and labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.ide.names.targets import CSymbol, Input, Occurrence, Role
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native_code import CODE_SUFFIXES, code_files
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.semantics.native.bindings import function_entry
from aug_lsp.semantics.native.definitions import possible_definers, written_bodies
from aug_lsp.semantics.native.headers.sources import source_report
from aug_lsp.semantics.native.prototypes import header_prototypes

if TYPE_CHECKING:
    from aug_lsp.semantics.native.headers.comparison import Prototype

_WORD_AFTER = re.compile(rb"\w*")
_WORD_BEFORE = re.compile(rb"\w{0,255}\Z")
_BODY_AHEAD = re.compile(rb"[^;{]*\{")


def symbols_at(snapshot: Snapshot, path: Path, offset: int) -> list[Occurrence]:
    source = read(snapshot, path) if path.suffix in CODE_SUFFIXES else None
    if not isinstance(source, Source):
        return []
    before, after = (
        _WORD_BEFORE.search(source.data, max(offset - 255, 0), offset),
        _WORD_AFTER.match(source.data, offset),
    )
    start, end = before.start() if before else offset, after.end() if after else offset
    root, word = package_of(snapshot, path).root, source.data[start:end].decode()
    if word not in descriptor_symbols(snapshot, root):
        return []
    return [Occurrence(start, end, word, Role.MENTIONED, CSymbol(root, word))]


def mentions_in(source: Source, symbol: CSymbol) -> Iterator[Occurrence]:
    """Each whole-word mention of a symbol. Comments and strings count, since a string may export it."""
    for found in re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(symbol.name.encode()), source.data):
        yield Occurrence(*found.span(), symbol.name, Role.MENTIONED, symbol)


@query
def native_files(snapshot: Snapshot, root: Path) -> tuple[Path, ...]:
    """The headers, and the adapter's sources."""
    named = header_files(snapshot, package_of(snapshot, root / DESCRIPTOR)).named
    declaring = (prototype.source.path for each in prototypes(snapshot, root).values() for prototype in each)
    return tuple(dict.fromkeys([*named, *code_files(snapshot, root), *declaring]))


def prototypes(snapshot: Snapshot, root: Path) -> Mapping[str, Sequence["Prototype"]]:
    return header_prototypes(snapshot, package_of(snapshot, root / DESCRIPTOR))


def prototypes_of(snapshot: Snapshot, symbol: CSymbol) -> list[Location]:
    return sorted({prototype.name for prototype in prototypes(snapshot, symbol.root).get(symbol.name, ())})


def definitions_of(snapshot: Snapshot, symbol: CSymbol) -> list[Location]:
    """Where Clang found the symbol defined; else where the text has it with a body, as in Rust."""
    package = package_of(snapshot, symbol.root / DESCRIPTOR)
    if found := source_report(snapshot, package).definitions.get(symbol.name):
        return sorted(found)
    files = sorted(possible_definers(snapshot, symbol.root, symbol.name))
    return [place for path in files for place in written_bodies(snapshot, path, symbol.name)]


def labels_in_prototypes(snapshot: Snapshot, label: Input) -> Iterator[tuple["Prototype", Occurrence]]:
    """The prototype parameters named like an extern's label. Definitions are skipped: their bodies use the name."""
    entry = function_entry(snapshot, label.owner)
    declared = prototypes(snapshot, package_of(snapshot, label.owner.path).root).get(entry.symbol, ()) if entry else ()
    for prototype in declared:
        data = prototype.source.data
        if _BODY_AHEAD.match(data, prototype.name.end):
            continue
        for name, place in zip(prototype.declaration.names, prototype.parameters or (), strict=False):
            if name == label.name and (span := name_span(prototype, name, place)):
                yield prototype, Occurrence(*span, name, Role.MENTIONED, label)


def name_span(prototype: "Prototype", name: str, parameter: Location) -> tuple[int, int] | None:
    """Where a parameter's name is written. None if a macro supplies it."""
    pattern = re.compile(rb"\b(%b)\s*(\[.*\])?\Z" % name.encode())
    found = pattern.search(prototype.source.data, parameter.start, parameter.end)
    return found.span(1) if found else None
