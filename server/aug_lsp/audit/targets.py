"""The entries that a case called, and which of them the settings keep from being repeated."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from aug_lsp.audit.journal import Site
from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import Vocabulary, did_you_mean
from aug_lsp.contract.entries import FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.contract.kinds import Ownership
from aug_lsp.ffi.calls import resource_of
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.native import descriptor, entries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import locate_word, settings
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.manifest.settings import SETTING


class Subject(Struct, frozen=True):
    package: Package
    entry: FunctionEntry

    @property
    def changes_a_handle(self) -> bool:
        return any(param.ownership in (Ownership.BORROW, Ownership.CONSUME) for param in self.entry.params)

    def resource(self, snapshot: Snapshot, view: View) -> ResourceEntry | None:
        return resource_of(view, entries(snapshot, self.package.root))

    def names(self, snapshot: Snapshot) -> set[str | None]:
        """The identities and symbols of everything that repeating this entry would run."""
        names = {self.entry.identity, self.entry.symbol, self.entry.result.release}
        made = self.resource(snapshot, self.entry.result)
        return names | {made.identity, made.release} if made else names

    def note(self, snapshot: Snapshot, pointer: Pointer, message: str) -> Note:
        found = descriptor(snapshot, self.package.root)
        assert found is not None
        return Note(found.document.anchor(pointer), message)


class Called(Struct, frozen=True):
    """A site whose function is an entry."""

    subject: Subject
    place: Location


def called_at(snapshot: Snapshot, project: Package, sites: Mapping[int, Site]) -> dict[int, Called]:
    """The entry of each site. A saved program may know an entry under another identity, and then its symbol decides."""
    by_symbol = subjects_by_symbol(snapshot, project)
    exact = {(subject.entry.identity, subject.entry.symbol): subject for subject in _subjects(snapshot, project)}
    return {
        number: Called(exact.get((site.identity, site.symbol), by_symbol[site.symbol]), site.place)
        for number, site in sites.items()
        if site.identity is not None and site.symbol in by_symbol
    }


def subjects_by_symbol(snapshot: Snapshot, project: Package) -> dict[str, Subject]:
    return {subject.entry.symbol: subject for subject in _subjects(snapshot, project)}


def is_exempt(snapshot: Snapshot, project: Package, subject: Subject) -> bool:
    return not subject.names(snapshot).isdisjoint(settings(snapshot, project.root).audit_exempt)


def exemption_faults(snapshot: Snapshot, project: Package) -> Iterator[Diagnostic]:
    """Report unknown names in `audit-exempt`. While there is one nothing is repeated, as it may mean any entry."""
    exempt, source = settings(snapshot, project.root).audit_exempt, read(snapshot, project.root / SETTINGS)
    if not exempt or not isinstance(source, Source):
        return
    known = {name for subject in _subjects(snapshot, project) for name in subject.names(snapshot) if name}
    spellings = Vocabulary(known)
    by_ending = {
        other[dot + 1 :]: other
        for other in sorted(known, reverse=True)
        for dot, sign in enumerate(other)
        if sign == "."
    }
    for name in dict.fromkeys(exempt):
        if name not in known:
            meant = by_ending.get(name) or spellings.closest(name)
            message = f"`audit-exempt` names `{name}`, which is no entry's identity or C symbol{did_you_mean(meant)}"
            yield SETTING.at(locate_word(source, name), message)


def _subjects(snapshot: Snapshot, project: Package) -> Iterator[Subject]:
    for package in (*all_dependencies(snapshot, project), project):
        yield from (Subject(package, entry) for entry in entries(snapshot, package.root).functions)
