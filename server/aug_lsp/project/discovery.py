"""Finding the projects under a folder, without what git ignores and what the settings exclude."""

import os
from collections.abc import Iterable
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.project.layout import MAIN, MANIFEST, SETTINGS, is_skipped
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.settings import settings, settings_file
from aug_lsp.project.snapshot import FileKind, Snapshot, exists, names_in, read


@query
def packages_under(snapshot: Snapshot, top: Path) -> tuple[Package, ...]:
    """The projects at and under a folder, the one whose sources it holds, and its files outside any project."""
    found: dict[Package, None] = {}
    outer = enclosing_package(snapshot, top)
    inherited = [patterns for folder in folders_above(snapshot, top) for patterns in _ignores(snapshot, folder)]
    pending = [(top, _not_covering(top, inherited), _not_covering(top, _excludes_above(snapshot, top)))]
    while pending:
        folder, ignores, excludes = pending.pop()
        listing = names_in(snapshot, folder)
        if ".gitignore" in listing or ".git" in listing:
            ignores = [*ignores, *_ignores(snapshot, folder)]
        if SETTINGS in listing:
            excludes = [*excludes, _excludes(snapshot, folder)]
        if (MANIFEST in listing or MAIN in listing) and (package := enclosing_package(snapshot, folder)):
            found[package] = None
        for name, kind in listing.items():
            is_folder = kind is FileKind.FOLDER
            if is_skipped(name) or not (is_folder or name.endswith(".aug")):
                continue
            path = folder / name
            if _is_ignored(path, is_folder, ignores) or any(item.verdict(path, is_folder) for item in excludes):
                continue
            if is_folder:
                pending.append((path, ignores, excludes))
            else:
                found[package_of(snapshot, path)] = None
    if not found and outer is not None:
        found[outer] = None
    return tuple(sorted(found, key=lambda package: package.only or package.root))


@query
def exclusions(snapshot: Snapshot, root: Path) -> list[Patterns]:
    """The `exclude` patterns for a project's files, without the lines that would exclude the whole project."""
    return _not_covering(root, [*_excludes_above(snapshot, root), _excludes(snapshot, root)])


def _is_ignored(path: Path, is_folder: bool, ignores: list[Patterns]) -> bool:
    verdicts = (patterns.own_verdict(path, is_folder) for patterns in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _not_covering(named: Path, candidates: Iterable[Patterns]) -> list[Patterns]:
    """Drops the lines that would skip `named` itself, since a path that the user names is always checked."""
    kept = []
    for patterns in candidates:
        if patterns.verdict(named, is_folder=True):
            lines = (line for line in patterns.lines if not Patterns(patterns.folder, (line,)).verdict(named, True))
            kept.append(Patterns(patterns.folder, tuple(lines)))
        elif patterns.lines:
            kept.append(patterns)
    return kept


def folders_above(snapshot: Snapshot, folder: Path) -> list[Path]:
    """The folders from the top of the git work tree down to this one's parent. Empty outside a work tree."""
    for depth, above in enumerate([folder, *folder.parents]):
        if exists(snapshot, above / ".git"):
            return list(reversed(folder.parents[:depth]))
    return []


def _excludes_above(snapshot: Snapshot, folder: Path) -> list[Patterns]:
    from_files = [_excludes(snapshot, up) for up in folders_above(snapshot, folder)]
    return [*from_files, *settings(snapshot, folder).excluded_outright]


@query
def _excludes(snapshot: Snapshot, folder: Path) -> Patterns:
    return Patterns(folder, settings_file(snapshot, folder).settings.exclude)


@query
def _ignores(snapshot: Snapshot, folder: Path) -> list[Patterns]:
    """The git ignore rules that a folder adds, lowest precedence first."""
    paths = [folder / ".gitignore"]
    if exists(snapshot, folder / ".git"):
        user_folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        paths = [Path(user_folder, "git/ignore"), folder / ".git/info/exclude", *paths]
    sources = (read(snapshot, path) for path in paths)
    texts = (source.data.decode("utf-8-sig", "replace") for source in sources if isinstance(source, Source))
    return [Patterns(folder, tuple(filter(None, text.replace("\r\n", "\n").split("\n")))) for text in texts]
