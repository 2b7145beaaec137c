"""Checks the lines of export.aug, under the same rule codes as import lines."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note
from aug_lsp.base.edits import replace
from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.base.wording import Vocabulary, did_you_mean
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.rules.imports.import_lines import CLASH, UNKNOWN_MODULE, UNKNOWN_NAME, private_name
from aug_lsp.rules.imports.undefined import declared_elsewhere, respell
from aug_lsp.semantics.names.symbols import declared, is_private, locate
from aug_lsp.semantics.native.unpaired import is_described
from aug_lsp.syntax import nodes

_FOLDERS = (FileKind.FOLDER, FileKind.LINK)


def check_exports(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    if path.name != EXPORT or package_of(snapshot, path).kind == "loose":
        return
    parsed = module(snapshot, path)
    text = parsed.source
    by_sibling: dict[str, list[tuple[nodes.Name, nodes.Name]]] = {}
    first_lines: dict[str, nodes.Name] = {}
    for item in parsed.items:
        if not isinstance(item, nodes.Export):
            continue
        if is_private(item.name.text):
            yield private_name(text, item.name, "exported")
        elif item.sibling is None:
            yield from _check_folder(snapshot, text, item.name)
        elif is_private(item.sibling.text):
            yield private_name(text, item.sibling, "exported from")
        elif (first := first_lines.setdefault(item.name.text, item.name)) is not item.name:
            note = Note(text.locate(first), "first listed here")
            yield CLASH.at(text.locate(item.name), f"`{first.text}` is listed twice", related=[note])
        else:
            by_sibling.setdefault(item.sibling.text, []).append((item.name, item.sibling))
    for stem, lines in by_sibling.items():
        if stem == "export" or f"{stem}.aug" not in names_in(snapshot, path.parent):
            yield _no_sibling(snapshot, text, lines)
            continue
        file = path.with_name(f"{stem}.aug")
        offered = declared(snapshot, file)
        absent = [(name, sibling) for name, sibling in lines if offered.get(name.text) is None]
        if absent:
            names = (symbol.name for symbol in offered.symbols())
            unlisted = Vocabulary(name for name in names if name not in first_lines and not is_private(name))
            for name, sibling in absent:
                if not is_described(snapshot, file, name.text):
                    yield _undeclared(snapshot, text, name, sibling, unlisted)


def _check_folder(snapshot: Snapshot, text: Source, name: nodes.Name) -> Iterator[Diagnostic]:
    here = text.path.parent
    if names_in(snapshot, here).get(name.text) not in _FOLDERS:
        suggestion = _folder_names(snapshot, here).closest(name.text)
        message = f"there is no folder `{name.text}` beside this file{did_you_mean(suggestion)}"
        yield UNKNOWN_MODULE.at(text.locate(name), message, fixes=[respell(text, name, suggestion)])
    elif EXPORT not in names_in(snapshot, here / name.text):
        yield UNKNOWN_MODULE.at(
            text.locate(name), f"the folder `{name.text}` has no {EXPORT}, so it cannot be exported"
        )


def _no_sibling(snapshot: Snapshot, text: Source, lines: list[tuple[nodes.Name, nodes.Name]]) -> Diagnostic:
    """One finding for a missing file, however many export lines name it."""
    mentions = [sibling for _, sibling in lines]
    first, *others = mentions
    places = [{symbol.path for symbol in declared_elsewhere(snapshot, text.path, name.text)} for name, _ in lines]
    homes = [
        home.stem for home in set.intersection(*places) if home.parent == text.path.parent and _can_export(home.stem)
    ]
    suggestion = homes[0] if len(homes) == 1 else _file_names(snapshot, text.path.parent).closest(first.text)
    edits = tuple(replace(text, mention, suggestion) for mention in mentions) if suggestion else ()
    return UNKNOWN_MODULE.at(
        text.locate(first),
        f"there is no {first.text}.aug beside this file to export from{did_you_mean(suggestion)}",
        related=[Note(text.locate(other), "also named here") for other in others],
        fixes=[Fix(f"Change to `{suggestion}`", edits)],
    )


def _undeclared(
    snapshot: Snapshot, text: Source, name: nodes.Name, sibling: nodes.Name, unlisted: Vocabulary
) -> Diagnostic:
    elsewhere = declared_elsewhere(snapshot, text.path, name.text)
    moved = [symbol for symbol in elsewhere if symbol.path.parent == text.path.parent]
    suggestion = None if moved else unlisted.closest(name.text)
    stems = [symbol.path.stem for symbol in moved if symbol.path.stem.isidentifier()]
    return UNKNOWN_NAME.at(
        text.locate(name),
        f"{sibling.text}.aug does not declare `{name.text}`{did_you_mean(suggestion)}",
        related=[Note(locate(snapshot, symbol), "it is declared here") for symbol in moved],
        fixes=[
            respell(text, name, suggestion),
            *(Fix(f"Export it from `{stem}`", (replace(text, sibling, stem),)) for stem in stems),
        ],
    )


@query
def _folder_names(snapshot: Snapshot, folder: Path) -> Vocabulary:
    listing = names_in(snapshot, folder)
    return Vocabulary(name for name, kind in listing.items() if kind in _FOLDERS and name.isidentifier())


@query
def _file_names(snapshot: Snapshot, folder: Path) -> Vocabulary:
    stems = (name.removesuffix(".aug") for name in names_in(snapshot, folder) if name.endswith(".aug"))
    return Vocabulary(filter(_can_export, stems))


def _can_export(stem: str) -> bool:
    return stem.isidentifier() and not is_private(stem) and stem != "export"
