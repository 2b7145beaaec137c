"""Checks the lines of export.aug, under the same rule codes as import lines."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note
from aug_lsp.base.edits import replace
from aug_lsp.base.memo import query
from aug_lsp.base.wording import Vocabulary, did_you_mean
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.import_lines import CLASH, UNKNOWN_MODULE, UNKNOWN_NAME, private_name
from aug_lsp.rules.imports.undefined import declared_elsewhere
from aug_lsp.semantics.names.symbols import declared, is_importable, is_private, locate
from aug_lsp.semantics.native.unpaired import is_described
from aug_lsp.syntax import nodes

_FOLDERS = (FileKind.FOLDER, FileKind.LINK)


def check_exports(context: Context) -> Iterator[Diagnostic]:
    if context.path.name != EXPORT or context.is_loose:
        return
    by_sibling: dict[str, list[tuple[nodes.Name, nodes.Name]]] = {}
    first_lines: dict[str, nodes.Name] = {}
    for item in context.items(nodes.Export):
        if is_private(item.name.text):
            yield private_name(context, item.name, "exported")
        elif item.sibling is None:
            yield from _check_folder(context, item.name)
        elif is_private(item.sibling.text):
            yield private_name(context, item.sibling, "exported from")
        elif (first := first_lines.setdefault(item.name.text, item.name)) is not item.name:
            note = context.note(first, "first listed here")
            yield CLASH.at(context.at(item.name), f"`{first.text}` is listed twice", related=note)
        else:
            by_sibling.setdefault(item.sibling.text, []).append((item.name, item.sibling))
    for stem, lines in by_sibling.items():
        if stem == "export" or f"{stem}.aug" not in names_in(context.snapshot, context.path.parent):
            yield _no_sibling(context, lines)
            continue
        file = context.path.with_name(f"{stem}.aug")
        offered = declared(context.snapshot, file)
        absent = [(name, sibling) for name, sibling in lines if offered.get(name.text) is None]
        if absent:
            unlisted = Vocabulary(symbol.name for symbol in offered.public() if symbol.name not in first_lines)
            for name, sibling in absent:
                if not is_described(context.snapshot, file, name.text):
                    yield _undeclared(context, name, sibling, unlisted)


def _check_folder(context: Context, name: nodes.Name) -> Iterator[Diagnostic]:
    here = context.path.parent
    if names_in(context.snapshot, here).get(name.text) not in _FOLDERS:
        suggestion = _folder_names(context.snapshot, here).closest(name.text)
        message = f"there is no folder `{name.text}` beside this file{did_you_mean(suggestion)}"
        yield UNKNOWN_MODULE.at(context.at(name), message, fixes=[context.respell(name, suggestion)])
    elif EXPORT not in names_in(context.snapshot, here / name.text):
        yield UNKNOWN_MODULE.at(context.at(name), f"the folder `{name.text}` has no {EXPORT}, so it cannot be exported")


def _no_sibling(context: Context, lines: list[tuple[nodes.Name, nodes.Name]]) -> Diagnostic:
    """One finding for a missing file, however many export lines name it."""
    mentions = [sibling for _, sibling in lines]
    first, *others = mentions
    places = [{symbol.path for symbol in declared_elsewhere(context, name.text)} for name, _ in lines]
    here = context.path.parent
    homes = [home.stem for home in set.intersection(*places) if home.parent == here and is_importable(home.stem)]
    suggestion = homes[0] if len(homes) == 1 else _file_names(context.snapshot, here).closest(first.text)
    edits = tuple(replace(context.source, mention, suggestion) for mention in mentions) if suggestion else ()
    return UNKNOWN_MODULE.at(
        context.at(first),
        f"there is no {first.text}.aug beside this file to export from{did_you_mean(suggestion)}",
        related=[Note(context.at(other), "also named here") for other in others],
        fixes=[Fix(f"Change to `{suggestion}`", edits)],
    )


def _undeclared(context: Context, name: nodes.Name, sibling: nodes.Name, unlisted: Vocabulary) -> Diagnostic:
    elsewhere = declared_elsewhere(context, name.text)
    moved = [symbol for symbol in elsewhere if symbol.path.parent == context.path.parent]
    suggestion = None if moved else unlisted.closest(name.text)
    stems = [symbol.path.stem for symbol in moved if is_importable(symbol.path.stem)]
    return UNKNOWN_NAME.at(
        context.at(name),
        f"{sibling.text}.aug does not declare `{name.text}`{did_you_mean(suggestion)}",
        related=[Note(locate(context.snapshot, symbol), "it is declared here") for symbol in moved],
        fixes=[
            context.respell(name, suggestion),
            *(context.replacement(f"Export it from `{stem}`", sibling, stem) for stem in stems),
        ],
    )


@query
def _folder_names(snapshot: Snapshot, folder: Path) -> Vocabulary:
    listing = names_in(snapshot, folder)
    return Vocabulary(name for name, kind in listing.items() if kind in _FOLDERS and is_importable(name))


@query
def _file_names(snapshot: Snapshot, folder: Path) -> Vocabulary:
    stems = (name.removesuffix(".aug") for name in names_in(snapshot, folder) if name.endswith(".aug"))
    return Vocabulary(filter(is_importable, stems))
