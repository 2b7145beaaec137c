"""Resolves imports and exports, and builds each file's top-level scope from them."""

from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.dependencies import NotInstalled, dependency, installed_packages
from aug_lsp.project.layout import EXPORT, STANDARD_LIBRARY, is_skipped
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, enclosing_package, may_be_module, module, package_of
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.semantics.names.symbols import (
    BUILTIN_NAMES,
    UNKNOWN,
    Builtin,
    Meaning,
    Names,
    Symbol,
    Unknown,
    declared,
    is_private,
)
from aug_lsp.syntax import nodes


class SiblingFile(Struct, frozen=True):
    path: Path


class Folder(Struct, frozen=True):
    path: Path


class Unresolved(Struct, frozen=True):
    """An import's path fails at one of its segments."""

    why: Literal["private", "missing", "not-exported"]
    segment: int
    folder: Path
    """Where the segment was looked for."""


ImportSource: TypeAlias = SiblingFile | Folder | Unresolved | NotInstalled | Literal[Unknown.UNKNOWN]

_NOTHING_KNOWN = Names({}, complete=False)
_FORMER_STANDARD_MODULES = ("crypto", "json", "memory", "time", "web")
"""These are packages now, but earlier compilers supply them as `august.json` and so on."""


def lookup(names: Names, name: str) -> Meaning | None:
    """What a name means at the top level of a file whose `scope` is `names`. None if it certainly means nothing."""
    return Builtin(name) if name in BUILTIN_NAMES else names.get(name)


@query
def scope(snapshot: Snapshot, path: Path) -> Names:
    """A file's own declarations and its imports. A name whose import failed is unknown, not absent."""
    own = declared(snapshot, path)
    known: dict[str, Symbol | Literal[Unknown.UNKNOWN]] = {}
    complete = own.complete and own.known.get("everything") is None
    for item in module(snapshot, path).items:
        if type(item) is not nodes.Import:
            continue
        offered = offered_by(snapshot, import_source(snapshot, path, item))
        if item.names:
            imported = {name.text: offered.get(name.text) or UNKNOWN for name in item.names}
        else:
            imported = {name: meaning for name, meaning in offered.known.items() if not is_private(name)}
            complete = complete and offered.complete
        for name, meaning in imported.items():
            known.setdefault(name, meaning)
    known |= {name: meaning for name, meaning in own.known.items() if meaning is not UNKNOWN or name not in known}
    return Names(known, complete)


def import_source(snapshot: Snapshot, importer: Path, node: nodes.Import) -> ImportSource:
    return resolve_source(snapshot, importer, [segment.text for segment in node.path], node.quoted)


def imported_symbols(snapshot: Snapshot, importer: Path, node: nodes.Import) -> list[Symbol]:
    """The declarations that an import line names. For `import everything`, all of its source's, even private ones."""
    offered = offered_by(snapshot, import_source(snapshot, importer, node))
    meanings = [offered.get(name.text) for name in node.names] or offered.symbols()
    return [symbol for symbol in meanings if isinstance(symbol, Symbol)]


def resolve_source(snapshot: Snapshot, importer: Path, segments: list[str], quoted: bool = False) -> ImportSource:
    """Resolve the path in `from a.b.c`, trying the possibilities in the compiler's order."""
    package = package_of(snapshot, importer)
    first, here = segments[0], importer.parent
    private = next((index for index, segment in enumerate(segments) if is_private(segment)), None)
    if private is not None:
        return Unresolved("private", private, here)
    if first == "august" and not quoted:
        is_former = len(segments) > 1 and segments[1] in _FORMER_STANDARD_MODULES
        return UNKNOWN if is_former else _descend(snapshot, STANDARD_LIBRARY, segments)
    installed = dependency(snapshot, package, first, quoted)
    if isinstance(installed, NotInstalled):
        return UNKNOWN if package.kind == "loose" else installed
    if installed is not None:
        return _descend(snapshot, first_copy(snapshot, installed).source_root, segments)
    sibling = here / f"{first}.aug"
    if len(segments) == 1 and sibling.name != EXPORT and may_be_module(snapshot, sibling):
        return SiblingFile(sibling)
    for parent in (here, package.source_root) if len(segments) == 1 else (package.source_root,):
        if names_in(snapshot, parent).get(first) is FileKind.FOLDER and not is_skipped(first):
            return _descend(snapshot, parent / first, segments)
    may_be_alias = package.kind == "loose" or configuration(snapshot, package.root).may_hide(first)
    return UNKNOWN if may_be_alias else Unresolved("missing", 0, here)


@query
def first_copy(snapshot: Snapshot, installed: Package) -> Package:
    """The first installed copy of this package version. Using one copy makes its types equal under every alias."""

    def identity(package: Package) -> tuple[str, str] | None:
        found = manifest(snapshot, package.root)
        return (found.name, found.version) if found and found.name and found.version else None

    consumer = enclosing_package(snapshot, installed.installed_in) if installed.installed_in else None
    wanted = identity(installed)
    copies = installed_packages(snapshot, consumer) if consumer and wanted else ()
    return next((copy for copy in copies if identity(copy) == wanted), installed)


def offered_by(snapshot: Snapshot, source: ImportSource) -> Names:
    """The names that can be imported from a source. A sibling's private names count, so misuse is reported once."""
    if isinstance(source, SiblingFile):
        return declared(snapshot, source.path)
    return exports(snapshot, source.path) if isinstance(source, Folder) else _NOTHING_KNOWN


@query
def exports(snapshot: Snapshot, folder: Path) -> Names:
    """What a folder's export.aug offers to the outside."""
    if EXPORT not in names_in(snapshot, folder):
        return Names({})
    own = declared(snapshot, folder / EXPORT)
    known: dict[str, Symbol | Literal[Unknown.UNKNOWN]] = {}
    siblings: dict[str, Names] = {}
    for item in module(snapshot, folder / EXPORT).items:
        if isinstance(item, nodes.Export) and item.form == "export" and item.sibling:
            if item.sibling.text not in siblings:
                siblings[item.sibling.text] = declared(snapshot, folder / f"{item.sibling.text}.aug")
            known.setdefault(item.name.text, siblings[item.sibling.text].get(item.name.text) or UNKNOWN)
    return Names(dict.fromkeys(own.known, UNKNOWN) | known, own.complete)


@query
def exported_folders(snapshot: Snapshot, folder: Path) -> frozenset[str]:
    items = module(snapshot, folder / EXPORT).items
    return frozenset(item.name.text for item in items if isinstance(item, nodes.Export) and item.form == "folder")


@query
def imported_files(snapshot: Snapshot, path: Path) -> frozenset[Path]:
    """The files whose declarations this one imports: the edges along which the compiler looks for cycles."""
    return frozenset(symbol.path for symbol in scope(snapshot, path).symbols()) - {path}


def _descend(snapshot: Snapshot, folder: Path, segments: list[str]) -> ImportSource:
    """Follow the remaining segments through `export folder` lines. `folder` is what the first segment named."""
    for index, segment in enumerate(segments[1:], 1):
        if segment not in exported_folders(snapshot, folder):
            is_doubtful = exports(snapshot, folder).get(segment) is UNKNOWN
            return UNKNOWN if is_doubtful else Unresolved("not-exported", index, folder)
        folder /= segment
        # That is a fault of the `export folder` line, and is reported there.
        if EXPORT not in names_in(snapshot, folder):
            return UNKNOWN
    return Folder(folder)
