"""A header with everything it includes, as Clang reads it for one target.

We follow the includes ourselves, through the snapshot. So unsaved text counts, a change to any of the files is
noticed, and Clang never opens a pipe or a device.
"""

import os
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.contract.header.isolation import read_header
from aug_lsp.contract.header.model import Include, Reply, Request
from aug_lsp.contract.header.standard import STANDARD
from aug_lsp.contract.header.text import includes_in, token_at
from aug_lsp.project.headers import PUBLIC_FOLDER
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, Unreadable, read, stamp

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".inc", ".def")
"""Outside the project nothing else is read, so a repository cannot make us quote a key or a password file."""
_MOST_FILES = 1000
_MOST_ROUNDS = 4


class Closure(Struct, frozen=True):
    sources: tuple[Source, ...]
    links: tuple[tuple[int, Include, int], ...]
    standard: frozenset[str]
    """The standard headers that they include."""


class Unit(Struct, frozen=True):
    closure: Closure
    reply: Reply

    def locate(self, file: int | None, offset: int) -> Location:
        """The token there; the start of the header for what is in no file."""
        source = self.closure.sources[file or 0]
        return Location(source.path, 0, 0) if file is None else source.locate(token_at(source.data, offset))


@query
def header_unit(snapshot: Snapshot, root: Path, path: Path, triple: str) -> Unit | Unreadable:
    closure = header_closure(snapshot, root, path)
    if isinstance(closure, Unreadable):
        return closure
    computed: list[tuple[Path, Include]] = []
    for _ in range(_MOST_ROUNDS):
        texts = tuple(source.data for source in closure.sources)
        request = Request(texts, closure.links, closure.standard, triple, _defines(snapshot, root))
        unit = Unit(closure, read_header(request))
        # Only Clang can tell us the name in `#include MACRO`.
        missing = [(unit.locate(found.file, 0).path, found.missing) for found in unit.reply.problems if found.missing]
        computed += [(includer, Include(name, quoted=True)) for includer, name in missing]
        wider = _follow(snapshot, root, closure.sources[0], computed) if missing else closure
        if (wider.sources, wider.standard) == (closure.sources, closure.standard):
            break
        closure = wider
    return unit


@query
def header_closure(snapshot: Snapshot, root: Path, path: Path) -> Closure | Unreadable:
    source = _read_header(snapshot, root, path)
    return source if isinstance(source, Unreadable) else _follow(snapshot, root, source, [])


@query
def _defines(snapshot: Snapshot, root: Path) -> tuple[str, ...]:
    return settings(snapshot, root).defines


def _follow(snapshot: Snapshot, root: Path, header: Source, computed: list[tuple[Path, Include]]) -> Closure:
    configured = settings(snapshot, root).include_folders
    sources, numbers = [header], {header.path: 0}
    links, standard = [], set[str]()
    for number, source in enumerate(sources):
        for include in (*includes_in(source.data), *(name for path, name in computed if path == source.path)):
            folders = [source.path.parent] if include.quoted else []
            folders += (*configured, root / PUBLIC_FOLDER, header.path.parent)
            if include.name in STANDARD:
                # A real standard header would be the host's, and need the compiler's own files.
                folders = [folder for folder in folders if include.quoted and folder.is_relative_to(root)]
            tried = (_read_header(snapshot, root, folder / include.name) for folder in folders)
            included = next((found for found in tried if isinstance(found, Source)), None)
            if included is None:
                standard |= STANDARD & {include.name}
            elif included.path in numbers or len(sources) < _MOST_FILES:
                if numbers.setdefault(included.path, len(sources)) == len(sources):
                    sources.append(included)
                links.append((number, include, numbers[included.path]))
    return Closure(tuple(sources), tuple(links), frozenset(standard))


def _read_header(snapshot: Snapshot, root: Path, spelled: Path) -> Source | Unreadable:
    path = Path(os.path.realpath(spelled))
    if path != spelled:
        stamp(snapshot, spelled)  # A link may come to lead elsewhere.
    if not path.is_relative_to(root) and path.suffix not in _HEADER_SUFFIXES:
        return Unreadable(spelled, "it lies outside the project and is not named like a header")
    return read(snapshot, path)
