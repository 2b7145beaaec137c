"""Completion in `import` and `export` lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.ide.completion.offers import Offers
from aug_lsp.ide.cursor import Cursor
from aug_lsp.ide.outline import KIND_OF_FORM
from aug_lsp.ide.results import Completion, ItemKind
from aug_lsp.project.dependencies import declared_dependencies
from aug_lsp.project.layout import EXPORT, MAIN, is_skipped
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.semantics.names.imports import (
    Folder,
    ImportSource,
    exported_folders,
    exports,
    offered_by,
    resolve_source,
    scope,
)
from aug_lsp.semantics.names.symbols import UNKNOWN, Symbol, declared, is_importable
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_name

_SOURCE_AHEAD = re.compile(rb"""[\w \t]*?\bfrom[ \t]+((?:"[^"\n]*"|\w+)(?:\.\w+)*)""")
_SEGMENT = re.compile(r'"[^"]*"|\w+')
_DEEPEST_FOLDER = 8


def offer_in_import(offers: Offers, snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor) -> None:
    path, words = parsed.source.path, [token.text for token in cursor.statement]
    if cursor.last() == "from":
        wanted = [word for word in words if is_name(word)]
        sources = {source: names for source, names in _sources(snapshot, path) if "." not in source}
        fitting = sorted(sources, key=lambda source: not all(word in sources[source] for word in wanted))
        offers.add_words(fitting, ItemKind.MODULE)
    elif "from" in words:
        written = parsed.source.data[cursor.statement[words.index("from")].end : cursor.word_start]
        found = _resolve(snapshot, path, written.decode("utf-8", "replace")) if cursor.last() == "." else None
        if isinstance(found, Folder):
            offers.add_words(sorted(exported_folders(snapshot, found.path)), ItemKind.FOLDER)
    elif cursor.last() not in ("import", "and"):
        offers.add_words(["from"] if cursor.last() == "everything" else ["from", "and"], ItemKind.KEYWORD)
    else:
        _offer_names(offers, snapshot, parsed, cursor)


def offer_in_export(offers: Offers, snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor) -> None:
    folder = parsed.source.path.parent
    if not cursor.statement:
        offers.add_words(["export", "internal"], ItemKind.KEYWORD)
    elif cursor.last() == "folder":
        done = exported_folders(snapshot, folder)
        offers.add_words((name for name in _folders(snapshot, folder) if name not in done), ItemKind.FOLDER)
    elif cursor.last() == "from":
        siblings = {name: declared(snapshot, folder / f"{name}.aug") for name in _sibling_files(snapshot, folder)}
        offers.add_words(sorted(siblings, key=lambda name: cursor.last(2) not in siblings[name].known), ItemKind.MODULE)
    elif len(cursor.statement) == 2:
        offers.add_words(["from"], ItemKind.KEYWORD)
    elif len(cursor.statement) == 1:
        has_source = _SOURCE_AHEAD.match(parsed.source.data, cursor.word_end)
        offers.add(
            ((symbol.name, symbol) for symbol in _unexported(snapshot, folder)),
            lambda _, symbol: _importable(symbol, None if has_source else symbol.path.stem),
        )
        offers.add_words(["folder"] if cursor.last() == "export" and not has_source else [], ItemKind.KEYWORD)


def _offer_names(offers: Offers, snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor) -> None:
    """Offers the names of the line's source. If it has no source yet, offers every name with its `from`."""
    path, seen = parsed.source.path, scope(snapshot, parsed.source.path).known
    earlier = [token.text for token in cursor.statement if is_name(token.text)]
    if ahead := _SOURCE_AHEAD.match(parsed.source.data, cursor.word_end):
        symbols = offered_by(snapshot, _resolve(snapshot, path, ahead[1].decode("utf-8", "replace"))).public()
        unseen = (item for item in symbols if seen.get(item.name) != item or item.name == cursor.prefix)
        offers.add(((item.name, item) for item in unseen), lambda _, symbol: _importable(symbol, None))
    else:
        for source, names in _sources(snapshot, path):
            if all(name in names for name in earlier):
                unseen_names = ((name, (item, source)) for name, item in names.items() if seen.get(name) != item)
                offers.add(unseen_names, lambda _, found: _importable(*found))
    offers.add_words(["everything"] if cursor.last() == "import" else [], ItemKind.KEYWORD)


@query
def _sources(snapshot: Snapshot, path: Path) -> list[tuple[str, dict[str, Symbol]]]:
    """Every source that may follow `from`, with the names that it offers."""
    found, pending = [], _first_segments(snapshot, path)
    for source in pending:
        resolved = _resolve(snapshot, path, source)
        found.append((source, {symbol.name: symbol for symbol in offered_by(snapshot, resolved).public()}))
        if isinstance(resolved, Folder) and source.count(".") < _DEEPEST_FOLDER:
            pending += (f"{source}.{child}" for child in sorted(exported_folders(snapshot, resolved.path)))
    return found


@query
def _unexported(snapshot: Snapshot, folder: Path) -> list[Symbol]:
    listed = exports(snapshot, folder).known
    siblings = (declared(snapshot, folder / f"{name}.aug") for name in _sibling_files(snapshot, folder))
    return [symbol for names in siblings for symbol in names.public() if listed.get(symbol.name) != symbol]


def _first_segments(snapshot: Snapshot, path: Path) -> list[str]:
    package = package_of(snapshot, path)
    siblings = [name for name in _sibling_files(snapshot, path.parent) if name != path.stem]
    folders = [*_folders(snapshot, path.parent), *_folders(snapshot, package.source_root)]
    return list(dict.fromkeys([*siblings, *folders, *declared_dependencies(snapshot, package.root), "august"]))


def _sibling_files(snapshot: Snapshot, folder: Path) -> Iterator[str]:
    for name in names_in(snapshot, folder):
        stem = name.removesuffix(".aug")
        if stem != name and name != MAIN and is_importable(stem):
            yield stem


def _folders(snapshot: Snapshot, folder: Path) -> Iterator[str]:
    for name, kind in names_in(snapshot, folder).items():
        is_usable = kind is FileKind.FOLDER and is_importable(name) and not is_skipped(name)
        if is_usable and EXPORT in names_in(snapshot, folder / name):
            yield name


def _resolve(snapshot: Snapshot, path: Path, written: str) -> ImportSource:
    segments = _SEGMENT.findall(written)
    if not segments:
        return UNKNOWN
    return resolve_source(snapshot, path, [segment.strip('"') for segment in segments], segments[0].startswith('"'))


def _importable(symbol: Symbol, source: str | None) -> Completion:
    if source is None:
        return Completion(symbol.name, KIND_OF_FORM[symbol.form], symbol.form.value)
    return Completion(symbol.name, KIND_OF_FORM[symbol.form], f"from {source}", f"{symbol.name} from {source}")
