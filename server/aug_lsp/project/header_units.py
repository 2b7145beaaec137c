"""A header with everything it includes, as Clang reads it for one target.

We follow the includes ourselves, through the snapshot. So unsaved text counts, a change to any of the files is
noticed, and Clang never opens a pipe or a device.
"""

import os
from itertools import count
from math import inf
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.contract.header.budget import Budget
from aug_lsp.contract.header.model import STILL_READING, Include, Reply, Request
from aug_lsp.contract.header.standard import AUGUST_HEADER, STANDARD
from aug_lsp.contract.header.text import includes_in, token_at
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR, PUBLIC_FOLDER
from aug_lsp.project.libraries import builds
from aug_lsp.project.packages import package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import FileKind, Snapshot, Unreadable, file_kind, list_folder, read, stamp

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".inc", ".def")
"""Outside the project nothing else is read, so a repository cannot make us quote a key or a password file."""
MOST_FILES = 20_000


class Closure(Struct, frozen=True):
    """A header and every file that it includes. `links` are (includer, include, included), by index in `sources`."""

    sources: tuple[Source, ...]
    links: tuple[tuple[int, Include, int], ...]
    standard: frozenset[str]
    """The standard headers that they include."""
    left_out: dict[tuple[int, str], str]
    """Why a file that exists was not read, by the including file and the name it uses."""


class Unit(Struct, frozen=True):
    """A header's files with what Clang found in them for one target."""

    closure: Closure
    reply: Reply

    def locate(self, file: int | None, offset: int) -> Location:
        """The token at an offset of a file. For a place in no file, the start of the header."""
        source = self.closure.sources[file or 0]
        return Location(source.path, 0, 0) if file is None else source.locate(token_at(source.data, offset))


@query
def target_triples(snapshot: Snapshot, root: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(build.triple for build in builds(snapshot, root))) or ("x86_64-unknown-linux-gnu",)


@query
def header_unit(snapshot: Snapshot, root: Path, path: Path, triple: str) -> Unit | Unreadable:
    closure = written = header_closure(snapshot, root, path)
    if isinstance(closure, Unreadable):
        return closure
    budget = _budget(snapshot, root)
    budget.refund_changed(path, lambda header: header_closure(snapshot, root, header))
    computed: dict[Path, list[Include]] = {}
    for attempt in count():
        texts = tuple(source.data for source in closure.sources)
        request = Request(texts, closure.links, closure.standard, triple, header_defines(snapshot, root))
        unit = Unit(closure, read_within(snapshot, budget, path, written, attempt, request))
        # Only Clang can tell us the name in `#include MACRO`.
        missing = [(unit.locate(found.file, 0).path, found.missing) for found in unit.reply.problems if found.missing]
        for includer, name in missing:
            computed.setdefault(includer, []).append(Include(name, quoted=True))
        wider = follow_includes(snapshot, root, closure.sources[0], computed) if missing else closure
        if wider == closure:
            break
        closure = wider
    return unit


def read_within(
    snapshot: Snapshot, budget: Budget, path: Path, version: object, attempt: int, request: Request
) -> Reply:
    # Once a request has stopped waiting it asks no more, since that would end the read that is under way.
    reply = STILL_READING if snapshot.has_provisional_results else budget.read(path, version, attempt, request)
    if reply is STILL_READING:
        snapshot.mark_provisional()
    return reply


@query
def _budget(snapshot: Snapshot, root: Path) -> Budget:
    """The package's time budget. It reads the headers, targets and defines so that a change to them renews it."""
    header_files(snapshot, package_of(snapshot, root / DESCRIPTOR))
    target_triples(snapshot, root)
    header_defines(snapshot, root)
    return Budget()


@query
def header_closure(snapshot: Snapshot, root: Path, path: Path) -> Closure | Unreadable:
    source = header_source(snapshot, root, path)
    return source if isinstance(source, Unreadable) else follow_includes(snapshot, root, source, {})


@query
def header_defines(snapshot: Snapshot, root: Path) -> tuple[str, ...]:
    return settings(snapshot, root).defines


def follow_includes(
    snapshot: Snapshot, root: Path, header: Source, computed: dict[Path, list[Include]], most_bytes: float = inf
) -> Closure:
    """Nearer includes come first. One that would take them past `most_bytes` is left out."""
    configured = settings(snapshot, root).include_folders
    sources, numbers = [header], {header.path: 0}
    links, standard, left_out = [], set[str](), {}
    for number, source in enumerate(sources):
        checkpoint()
        for include in dict.fromkeys((*includes_in(source.data), *computed.get(source.path, ()))):
            folders = [source.path.parent] if include.quoted else []
            folders += (*configured, root / PUBLIC_FOLDER, header.path.parent)
            if include.name in STANDARD and include.name != AUGUST_HEADER:
                # A real standard header would be the host's, and need the compiler's own files.
                folders = [folder for folder in folders if include.quoted and folder.is_relative_to(root)]
            included = _first_present(snapshot, root, folders, include.name)
            if included is None:
                standard |= STANDARD & {include.name}
            elif isinstance(included, Unreadable):
                left_out[number, include.name] = included.reason
            elif included.path not in numbers and len(sources) >= MOST_FILES:
                left_out[number, include.name] = f"the header includes more than the limit of {MOST_FILES:,} files"
            elif included.path not in numbers and len(included.data) > most_bytes:
                left_out[number, include.name] = "the includes are too large"
            else:
                if numbers.setdefault(included.path, len(sources)) == len(sources):
                    sources.append(included)
                    most_bytes -= len(included.data)
                links.append((number, include, numbers[included.path]))
    return Closure(tuple(sources), tuple(links), frozenset(standard), left_out)


def _first_present(snapshot: Snapshot, root: Path, folders: list[Path], name: str) -> Source | Unreadable | None:
    """The first file of this name in the folders. Like a compiler, it skips a folder of that name."""
    for folder in folders:
        found = header_source(snapshot, root, folder / name)
        if isinstance(found, Source) or not (found.missing or file_kind(snapshot, found.path) is FileKind.FOLDER):
            return found
    return None


def header_source(snapshot: Snapshot, root: Path, spelled: Path) -> Source | Unreadable:
    path = Path(os.path.realpath(spelled))
    if path != spelled:
        stamp(snapshot, spelled)  # A link may come to lead elsewhere.
    if not path.is_relative_to(root) and path.suffix not in _HEADER_SUFFIXES:
        # Report it as missing, so that a repository cannot even learn whether it exists.
        return Unreadable(spelled, "it lies outside the project and is not named like a header", missing=True)
    if file_kind(snapshot, path) is FileKind.FOLDER and isinstance(listing := list_folder(snapshot, path), Unreadable):
        return listing
    return read(snapshot, path)
