"""The import that brings a declaration into a file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from aug_lsp.base.edits import Edit, insert
from aug_lsp.base.memo import query
from aug_lsp.codegen.august import insert_line_below, items_of
from aug_lsp.project.dependencies import declared_dependencies, dependency
from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.project.packages import Package, module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import offered_by, resolve_source, scope
from aug_lsp.semantics.names.symbols import Symbol, is_private
from aug_lsp.semantics.native.bindings import resolve_identity
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_name


def import_path(snapshot: Snapshot, importer: Path, symbol: Symbol) -> str | None:
    """The text after `from` that imports the symbol into a file. None when no import can reach it."""
    if is_private(symbol.name):
        return None
    for segments, quoted in _routes(snapshot, importer, symbol):
        words = segments[quoted:]
        if not all(map(is_name, words)):
            continue
        if offered_by(snapshot, resolve_source(snapshot, importer, segments, quoted)).get(symbol.name) == symbol:
            return ".".join([f'"{segments[0]}"', *words] if quoted else words)
    return None


def import_edit(snapshot: Snapshot, importer: Path, symbol: Symbol) -> Edit | None:
    """Adds the name to an import from the same place, or adds a line. None when no import can reach it."""
    path = import_path(snapshot, importer, symbol)
    if path is None:
        return None
    parsed = module(snapshot, importer)
    if (end := _name_list_ends(snapshot, importer).get(path)) is not None:
        return insert(parsed.source, end, f" and {symbol.name}")
    line = f"import {symbol.name} from {path}"
    if imports := items_of(parsed, nodes.Import):
        return insert_line_below(parsed, imports[-1], line)
    return insert(parsed.source, _top(snapshot, importer), f"{line}\n")


def imports_for(snapshot: Snapshot, importer: Path, identities: Iterable[str]) -> list[Edit] | None:
    """The imports that a file needs to name these declarations of its package. None if one is unreachable."""
    meanings = (resolve_identity(snapshot, package_of(snapshot, importer), identity) for identity in identities)
    # A name that is not declared yet has a finding of its own.
    return _imports_of(snapshot, importer, (symbol for symbol in meanings if isinstance(symbol, Symbol)))


def imports_to_name(snapshot: Snapshot, importer: Path, types: Iterable[Type]) -> list[Edit] | None:
    """The imports that a file needs to write `types`. None if one is impossible."""
    parts = list(types)
    for part in parts:
        parts += part.arguments
    symbols = sorted((part.symbol for part in parts if part.symbol), key=lambda symbol: symbol.name)
    return _imports_of(snapshot, importer, symbols) if all(part.is_known for part in parts) else None


def _imports_of(snapshot: Snapshot, importer: Path, symbols: Iterable[Symbol]) -> list[Edit] | None:
    """An import for each symbol that the file does not see yet. None if one is unreachable, or its name is taken."""
    known = scope(snapshot, importer).known
    needed = [symbol for symbol in dict.fromkeys(symbols) if known.get(symbol.name) != symbol]
    if len({symbol.name for symbol in needed if symbol.name not in known}) < len(needed):
        return None
    edits = [import_edit(snapshot, importer, symbol) for symbol in needed]
    return None if None in edits else list(filter(None, edits))


@query
def dependency_roots(snapshot: Snapshot, importer: Path) -> list[tuple[str, bool, Package]]:
    """Each resolved dependency that a file can name: its first segment, whether that is quoted, and the package."""
    package = package_of(snapshot, importer)
    imports = (item for item in module(snapshot, importer).items if isinstance(item, nodes.Import))
    urls = [item.path[0].text for item in imports if item.quoted and not set(item.path[0].text) & set('"\\\n')]
    aliases = declared_dependencies(snapshot, package.root)
    names = [*((alias, False) for alias in aliases), *((url, True) for url in dict.fromkeys(urls))]
    roots = ((name, quoted, dependency(snapshot, package, name, quoted)) for name, quoted in names)
    return [(name, quoted, found) for name, quoted, found in roots if isinstance(found, Package)]


@query
def _name_list_ends(snapshot: Snapshot, importer: Path) -> dict[str, int]:
    """For each path that a file imports names from, the offset after the last name of the first such import."""
    parsed = module(snapshot, importer)
    imports = (item for item in reversed(parsed.items) if isinstance(item, nodes.Import) and item.names)
    return {".".join(map(parsed.source.text, item.path)): item.names[-1].end for item in imports}


def _routes(snapshot: Snapshot, importer: Path, symbol: Symbol) -> Iterator[tuple[list[str], bool]]:
    """Paths that may lead to the symbol, the most direct first."""
    folder = symbol.path.parent
    if folder == importer.parent:
        yield [symbol.path.stem], False
    if folder.parent == importer.parent:
        yield [folder.name], False
    own_root = package_of(snapshot, importer).source_root
    if folder != own_root and folder.is_relative_to(own_root):
        yield list(folder.relative_to(own_root).parts), False
    roots = [(name, quoted, found.source_root) for name, quoted, found in dependency_roots(snapshot, importer)]
    for name, quoted, root in [*roots, ("august", False, STANDARD_LIBRARY)]:
        if folder.is_relative_to(root):
            yield [name, *folder.relative_to(root).parts], quoted


@query
def _top(snapshot: Snapshot, importer: Path) -> int:
    """Where a file's first import goes: below a `#!` line, or an opening comment that a blank line follows."""
    parsed = module(snapshot, importer)
    lines = parsed.source.lines
    code = parsed.items[0].start if parsed.items else len(parsed.source.data)
    for comment in parsed.comments:
        below = lines.line_at(comment.end) + 1
        is_apart = comment.text.startswith("#!") or not lines.text(below).strip()
        if comment.text.startswith("/**") or lines.start(below) > code or below >= len(lines):
            break
        if is_apart:
            return lines.start(below)
    return lines.start(0)
