"""Finds the name at a position in any file of a package, and all the occurrences of a target."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Location, Source
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.in_descriptor import descriptor_texts, names_in_settings, names_in_value
from aug_lsp.ide.names.in_source import resolver_at, resolvers_mentioning
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import CSymbol, Input, Local, ModulePath, Occurrence, Role, Target, home_of
from aug_lsp.project.layout import DESCRIPTOR, SETTINGS
from aug_lsp.project.native import descriptor_file
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in, read
from aug_lsp.semantics.names.symbols import Builtin


class Found(Struct, frozen=True):
    path: Path
    occurrence: Occurrence
    resolver: Resolver | None = None
    """Set only for an occurrence in August code."""

    @property
    def location(self) -> Location:
        return Location(self.path, self.occurrence.start, self.occurrence.end)


def found_at(snapshot: Snapshot, path: Path, offset: int) -> list[Found]:
    """The occurrences at an offset: at most one, or two for a shorthand, with the variable first."""
    resolver = None
    candidates: Iterable[Occurrence] = ()
    if path.suffix == ".aug":
        resolver = resolver_at(snapshot, path, offset)
        candidates = resolver.occurrences
    elif path.name == DESCRIPTOR:
        described = descriptor_file(snapshot, path)
        place = described and described.document.pointer_at(offset)
        if described and place and not place[1]:
            candidates = names_in_value(snapshot, package_of(snapshot, path), described.document, place[0])
            # The quotes count as part of a name that fills its string.
            offset = min(max(offset, candidates[0].start), candidates[-1].end) if candidates else offset
    else:
        candidates = in_c.symbols_at(snapshot, path, offset)
    return [Found(path, item, resolver) for item in candidates if item.start <= offset <= item.end]


def found_in(snapshot: Snapshot, path: Path, target: Target) -> Iterator[Found]:
    source, word = read(snapshot, path), search_word(target)
    if not isinstance(source, Source):
        return
    if path.suffix == ".aug":
        if word.encode() in source.data and not isinstance(target, CSymbol):
            for resolver in resolvers_mentioning(snapshot, path, word):
                yield from (Found(path, item, resolver) for item in resolver.occurrences if item.target == target)
        return
    package = package_of(snapshot, path)
    candidates: Iterable[Occurrence] = ()
    if path.name == DESCRIPTOR and (described := descriptor_file(snapshot, path)):
        pointers = (at for text, places in descriptor_texts(snapshot, path).items() if word in text for at in places)
        candidates = (item for at in pointers for item in names_in_value(snapshot, package, described.document, at))
    elif path.name == SETTINGS:
        candidates = names_in_settings(snapshot, package)
    elif isinstance(target, CSymbol):
        candidates = in_c.mentions_in(source, target)
    yield from (Found(path, item) for item in candidates if item.target == target)


def found_everywhere(snapshot: Snapshot, target: Target, packages: Iterable[Package]) -> list[Found]:
    """Every occurrence of a target in these packages and in the one that declares it."""
    found = [item for path in files_to_search(snapshot, target, packages) for item in found_in(snapshot, path, target)]
    if isinstance(target, Input):
        found += (Found(at.source.path, item) for at, item in in_c.labels_in_prototypes(snapshot, target))
    return found


def files_to_search(snapshot: Snapshot, target: Target, packages: Iterable[Package]) -> list[Path]:
    if isinstance(target, Local):
        return [target.path]
    if isinstance(target, CSymbol):
        return [target.root / DESCRIPTOR, target.root / SETTINGS, *in_c.native_files(snapshot, target.root)]
    own = [] if isinstance(target, Builtin) else [package_of(snapshot, home_of(target))]
    paths: dict[Path, None] = {}
    for package in dict.fromkeys([*own, *packages]):
        paths |= dict.fromkeys(modules_around(snapshot, package))
        if package.kind != "loose":
            paths |= dict.fromkeys([package.root / DESCRIPTOR, package.root / SETTINGS])
    return list(paths)


def modules_around(snapshot: Snapshot, package: Package) -> Iterable[Path]:
    """A package's modules. For a file outside any project, its siblings, since they can import from it."""
    if package.kind != "loose":
        return source_tree(snapshot, package).modules
    listing = names_in(snapshot, package.root).items()
    return [package.root / name for name, kind in listing if kind is FileKind.FILE and name.endswith(".aug")]


def search_word(target: Target) -> str:
    """Text found in or beside every occurrence of the target, used to skip files and items quickly."""
    if isinstance(target, ModulePath):
        # A folder may be imported under any alias, so match every `import` and `export` line.
        return target.path.stem if target.path.suffix == ".aug" else "port"
    return target.name.rpartition(".")[2].removeprefix("_")


def is_declaration(found: Found) -> bool:
    return found.occurrence.role is Role.DECLARATION
