"""The definitions in a package's C, C++ and Objective-C sources against its descriptor, over the manifest's targets."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, is_utf16
from aug_lsp.contract.c_signatures import Signature, lower_entries
from aug_lsp.contract.header.model import STILL_READING, Linkage
from aug_lsp.project.header_units import Unit, target_triples
from aug_lsp.project.headers import header_files
from aug_lsp.project.native import entries
from aug_lsp.project.native_code import adapter_sources, all_code_files
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, Unreadable, read
from aug_lsp.project.source_units import source_unit
from aug_lsp.semantics.native.definitions import defining_sources, possible_definers, written_bodies
from aug_lsp.semantics.native.headers.calls import CallComparer, misplaced_inputs
from aug_lsp.semantics.native.headers.comparison import Mismatch, Prototype

_NOT_EXPORTED = (Linkage.STATIC, Linkage.CPP, Linkage.OVERLOAD)


class Gap(Struct, frozen=True):
    """Why definitions in one file were not compared, or only in part."""

    location: Location
    reason: str
    symbols: tuple[str, ...] = ()


class SourceReport(Struct):
    triples: tuple[str, ...] = ()
    definitions: dict[str, dict[Location, Prototype]] = {}
    """By symbol, and by where the name is written."""
    handles: dict[Path, dict[str, str]] = {}
    """What each file calls the resources' handles."""
    mismatches: dict[tuple[Location, Signature], tuple[Mismatch, list[str]]] = {}
    misordered: dict[Location, tuple[Prototype, Signature]] = {}
    """Definitions whose types fit, but whose parameters have each other's labels."""
    unexported: dict[Location, tuple[Prototype, list[str]]] = {}
    compared: set[str] = set()
    """The symbols whose every definition was compared in every part."""
    verified: set[str] = set()
    """Those of them that agree, and are not known to be unexported."""
    unknown_linkage: set[str] = set()
    """The symbols for which a macro or an absent header decides whether the definition is exported."""
    gaps: list[Gap] = []
    is_still_reading: bool = False

    @property
    def has_faults(self) -> bool:
        return any((self.mismatches, self.misordered, self.unexported, self.gaps))


@query
def source_report(snapshot: Snapshot, package: Package) -> SourceReport:
    return _Reporter(snapshot, package).report()


class _Reporter:
    def __init__(self, snapshot: Snapshot, package: Package) -> None:
        self._snapshot, self._package, self._root = snapshot, package, package.root
        self._signatures = lower_entries(entries(snapshot, package.root))
        self._report = SourceReport(target_triples(snapshot, package.root))
        self._partly_known: set[str] = set()
        self._only_namesakes: set[str] = set()

    def report(self) -> SourceReport:
        report, paths = self._report, defining_sources(self._snapshot, self._package)
        units: dict[Path, Unit] = {}
        for triple in report.triples:
            units = {path: source_unit(self._snapshot, self._root, path, triple) for path in paths}
            report.is_still_reading |= any(unit.reply == STILL_READING for unit in units.values())
            self._compare(triple, list(units.values()))
        self._drop_other_targets()
        faulty = {signature.symbol for _, signature in report.mismatches}
        faulty |= {definition.declaration.symbol for definition, _ in report.unexported.values()}
        self._find_misordered(report.definitions.keys() - faulty)
        faulty |= {signature.symbol for _, signature in report.misordered.values()}
        report.compared = report.definitions.keys() - self._partly_known
        report.verified = report.compared - faulty
        for path in adapter_sources(self._snapshot, self._package):
            if isinstance(source := read(self._snapshot, path), Unreadable):
                if self._signatures.keys() - report.definitions.keys():
                    report.gaps.append(Gap(Location(path, 0, 0), f"it cannot be read: {source.reason}"))
            elif path in units:
                report.gaps += self._gaps(units[path], faulty)
        return report

    def _compare(self, triple: str, units: list[Unit]) -> None:
        report = self._report
        found: dict[str, dict[Location, tuple[Prototype, Unit]]] = {}
        for unit in units:
            for definition in _definitions(unit):
                if definition.declaration.symbol in self._signatures:
                    found.setdefault(definition.declaration.symbol, {})[definition.name] = definition, unit
        certain: dict[str, list[Prototype]] = {}
        for symbol, candidates in found.items():
            for definition in self._entry_points(symbol, list(candidates.values()), triple):
                report.definitions.setdefault(symbol, {}).setdefault(definition.name, definition)
                if not definition.declaration.is_fully_known:
                    self._partly_known.add(symbol)
                if definition.declaration.linkage is Linkage.UNKNOWN:
                    report.unknown_linkage.add(symbol)
                if not definition.declaration.doubtful:
                    certain.setdefault(symbol, []).append(definition)
        comparer = CallComparer(triple, self._signatures, certain)
        for symbol, definitions in certain.items():
            for mismatch in filter(
                None, (comparer.compare_with_any(each, self._signatures[symbol]) for each in definitions)
            ):
                path = mismatch.prototype.source.path
                key = (mismatch.prototype.name, mismatch.signature)
                report.mismatches.setdefault(key, (mismatch, []))[1].append(triple)
                report.handles[path] = _handle_names(comparer, mismatch) | report.handles.get(path, {})

    def _find_misordered(self, symbols: set[str]) -> None:
        for symbol in sorted(symbols):
            signature, *others = self._signatures[symbol]
            for place, definition in () if others else self._report.definitions[symbol].items():
                found = definition.declaration
                if len(found.names) == len(signature.params) and misplaced_inputs(found, signature):
                    self._report.misordered[place] = definition, signature

    def _drop_other_targets(self) -> None:
        """With a file for each platform, a definition that fits some target is taken to be meant for that one."""
        report = self._report
        for key, (mismatch, triples) in list(report.mismatches.items()):
            files = {place.path for place in report.definitions[mismatch.signature.symbol]}
            if len(files) > 1 and len(triples) < len(report.triples):
                del report.mismatches[key]

    def _entry_points(self, symbol: str, candidates: list[tuple[Prototype, Unit]], triple: str) -> list[Prototype]:
        """The definitions that August would call. A helper or an overload may have the same name."""
        if exported := [each for each, _ in candidates if each.declaration.linkage not in _NOT_EXPORTED]:
            return exported
        (definition, unit), *others = candidates
        definers = possible_definers(self._snapshot, self._root, symbol)
        if others or definers - {definition.source.path} or self._has_unseen_body(definition):
            self._only_namesakes.add(symbol)
            return []
        if definition.declaration.doubtful or (
            definition.declaration.linkage is Linkage.CPP and self._may_lack_its_prototype(unit, symbol)
        ):
            self._partly_known.add(symbol)
        else:
            self._report.unexported.setdefault(definition.name, (definition, []))[1].append(triple)
        return [definition]

    def _has_unseen_body(self, definition: Prototype) -> bool:
        """Whether the file defines the name again, in a branch that is not compiled or where Clang lost track."""
        return len(written_bodies(self._snapshot, definition.source.path, definition.declaration.symbol)) > 1

    def _may_lack_its_prototype(self, unit: Unit, symbol: str) -> bool:
        """Whether an include that was not found may be the package's own, which would give the symbol C linkage."""
        missing = [problem for problem in unit.reply.problems if problem.missing]
        own = (*all_code_files(self._snapshot, self._root), *header_files(self._snapshot, self._package).named)
        if {path.name for path in own} & {Path(problem.missing or "").name for problem in missing}:
            return True
        from aug_lsp.semantics.native.headers.report import header_report

        # Without any header in sight, the build may generate one.
        quoted = any(unit.closure.sources[each.file or 0].data.startswith(b'"', each.offset) for each in missing)
        return quoted and symbol not in header_report(self._snapshot, self._package).prototypes

    def _gaps(self, unit: Unit, faulty: set[str]) -> Iterator[Gap]:
        """At most one, for the definitions that the file plainly has and that an error kept from being compared."""
        source, reply = unit.closure.sources[0], unit.reply
        settled = self._report.verified | faulty | self._only_namesakes
        unverified = (symbol for symbol in self._signatures if symbol not in settled)
        places = {symbol: at[0] for symbol in unverified if (at := written_bodies(self._snapshot, source.path, symbol))}
        absent = [problem.missing for problem in reply.problems if problem.missing and problem.file == 0]
        errors = [each for each in reply.problems if each.file == 0 and not each.missing]
        # A slip among the parameters can hide a definition from the search of the text, but not from Clang.
        for each in _definitions(unit) if errors and not absent else ():
            if each.declaration.doubtful and each.source is source and each.declaration.symbol not in settled:
                places.setdefault(each.declaration.symbol, each.name)
        if not places or reply == STILL_READING:
            return
        place = min(places.values())
        nearest = min(errors, key=lambda problem: abs(problem.offset - place.start), default=None)
        if is_utf16(source.data):
            place, reason = Location(source.path, 0, 0), "the file is saved as UTF-16"
        elif reply.failure:
            reason = reply.failure.replace("headers", "sources")
        elif nearest is not None:
            reason = f"Clang says: {nearest.message}"
        elif places.keys() & self._partly_known:
            reason = "a header that is absent here may change them" + (f", such as `{absent[0]}`" if absent else "")
        else:
            return  # They are in branches that no target compiles.
        yield Gap(place, reason, tuple(places))


def _definitions(unit: Unit) -> Iterator[Prototype]:
    record = unit.reply.error_record
    for declaration in unit.reply.declarations:
        yield Prototype(unit.closure.sources[declaration.file], declaration, record.plain if record else None)


def _handle_names(comparer: CallComparer, mismatch: Mismatch) -> dict[str, str]:
    """How a fix spells each handle. One that no definition names is `void`."""
    resources = (slot.resource for slot in mismatch.signature.params if slot.resource)
    return {name: comparer.handles[name].written if name in comparer.handles else "void" for name in resources}
