"""Everything that comparing a package's headers with its descriptor shows, merged over the manifest's targets."""

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.contract.c_signatures import ERROR_RECORD, Role, Signature, lower_entries
from aug_lsp.contract.header.model import STILL_READING
from aug_lsp.contract.header.text import find_word
from aug_lsp.project.header_units import Unit, header_unit, target_triples
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR, SETTINGS
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import locate_word
from aug_lsp.project.snapshot import Snapshot, Unreadable, read
from aug_lsp.semantics.native.headers.clang_errors import Judgement, Remark, Verdict, is_cpp, is_guesswork, judge
from aug_lsp.semantics.native.headers.comparison import Comparer, Mismatch, Prototype, record_fault
from aug_lsp.semantics.native.headers.discovery import chosen_headers

Triples: TypeAlias = list[str]


class HeaderReport(Struct):
    """The result of comparing a package's headers. Each fault appears once, with the targets that have it."""

    headers: tuple[Path, ...] = ()
    triples: tuple[str, ...] = ()
    signatures: dict[str, list[Signature]] = {}
    prototypes: dict[str, list[Prototype]] = {}
    """The prototypes of every function in the headers, whether or not the descriptor names it."""
    handles: dict[str, str] = {}
    agreeing: dict[str, Triples] = {}
    mismatches: dict[tuple[Path, int, Signature], tuple[Mismatch, Triples]] = {}
    undeclared: dict[str, Triples] = {}
    mentions: dict[str, Location] = {}
    """Where an undeclared symbol appears anyway: in a branch that is not compiled, or not as a function."""
    record_faults: dict[Remark, Triples] = {}
    invalid: dict[Remark, Triples] = {}
    unchecked: dict[Remark, Triples] = {}
    compared: dict[str, Triples] = {}
    """The symbols whose prototypes were compared, whether or not they agreed."""
    compared_files: set[Path] = set()
    is_still_reading: bool = False

    @property
    def has_faults(self) -> bool:
        return any((self.mismatches, self.undeclared, self.record_faults, self.invalid, self.unchecked))


@query
def header_report(snapshot: Snapshot, package: Package) -> HeaderReport:
    root, headers = package.root, chosen_headers(snapshot, package)
    if not headers:
        return HeaderReport()
    report = HeaderReport(headers, target_triples(snapshot, root), lower_entries(entries(snapshot, root)))
    for triple in report.triples:
        target = _Target(report, root, triple)
        for path in headers:
            unit = header_unit(snapshot, root, path, triple)
            if isinstance(unit, Unit):
                target.add(unit)
            elif header_files(snapshot, package).named:
                target.add_unreadable_named(unit, _where_named(snapshot, root))
            else:
                target.add_unreadable_found(path, unit.reason)
        target.compare()
        for symbol in filter(target.lacks, descriptor_symbols(snapshot, root)):
            target.add_undeclared(symbol)
        target.add_problems()
    # A package may bind a few of a vendored library's functions directly, and have no header of its own.
    is_deep = set(headers) <= set(header_files(snapshot, package).private)
    if is_deep and 2 * len(report.undeclared) > len(descriptor_symbols(snapshot, root)):
        report.undeclared = {}
    return report


def _where_named(snapshot: Snapshot, root: Path) -> Location:
    source = read(snapshot, root / SETTINGS)
    return Location(root / DESCRIPTOR, 0, 0) if isinstance(source, Unreadable) else locate_word(source, "header")


class _Target:
    """Adds one target's results to the report."""

    def __init__(self, report: HeaderReport, root: Path, triple: str) -> None:
        self._report = report
        self._root = root
        self._triple = triple
        self._prototypes: dict[str, list[Prototype]] = {}
        self._doubtful: set[str] = set()
        self._units: list[Unit] = []
        self._judgements: list[Judgement] = []
        self._is_whole = True
        """Whether every file was read, so that a symbol which none of them mentions is certainly absent."""

    def add_unreadable_named(self, header: Unreadable, named_at: Location) -> None:
        self._is_whole = False
        self._note(self._report.invalid, Remark(named_at, f"{header.path.name} cannot be read: {header.reason}"))

    def add_unreadable_found(self, path: Path, reason: str) -> None:
        self._is_whole = False
        message = f"`{path.relative_to(self._root).as_posix()}` was not checked, as it cannot be read: {reason}"
        self._note(self._report.unchecked, Remark(Location(path, 0, 0), message))

    def add(self, unit: Unit) -> None:
        self._report.is_still_reading |= unit.reply == STILL_READING
        judgements = judge(unit, self._root)
        self._judgements += judgements
        self._is_whole &= all(judgement.verdict is not Verdict.INCOMPLETE for judgement in judgements)
        if not unit.reply.failure and not is_cpp(unit):
            self._add_declarations(unit)

    def compare(self) -> None:
        report = self._report
        certain = {symbol: found for symbol, found in self._prototypes.items() if symbol not in self._doubtful}
        opaque = frozenset[str]().union(*(unit.reply.opaque for unit in self._units))
        comparer = Comparer(self._triple, report.signatures, certain, opaque)
        report.handles = {resource: handle.written for resource, handle in comparer.handles.items()} | report.handles
        reporting = []
        for symbol, signatures in report.signatures.items():
            for prototype in certain.get(symbol, ()):
                for signature in signatures:
                    self._add_outcome(prototype, signature, comparer.compare(prototype, signature))
                    if signature.params and signature.params[-1].role is Role.ERROR:
                        reporting.append(prototype)
        if reporting:
            self._check_record(reporting)

    def lacks(self, symbol: str) -> bool:
        if symbol in self._prototypes or not self._is_whole:
            return False
        # An error may have swallowed the prototype.
        texts = (source.data for unit in self._units if unit.reply.problems for source in unit.closure.sources)
        return not any(symbol.encode() in text or b"##" in text for text in texts)

    def add_undeclared(self, symbol: str) -> None:
        self._report.undeclared.setdefault(symbol, []).append(self._triple)
        for source in (source for unit in self._units for source in unit.closure.sources):
            if mention := find_word(source.data, symbol):
                self._report.mentions.setdefault(symbol, source.locate(mention))

    def add_problems(self) -> None:
        """Adds Clang's errors. Call it last: it omits those that did no harm or that a better finding explains."""
        for judgement in self._judgements:
            if judgement.verdict is Verdict.INVALID:
                if not self._is_explained(judgement):
                    self._note(self._report.invalid, judgement.remark)
            elif judgement.verdict is Verdict.INCOMPLETE or not self._is_all_compared():
                self._note(self._report.unchecked, judgement.remark)

    def _is_explained(self, judgement: Judgement) -> bool:
        problem, report = judgement.problem, self._report
        if problem and problem.message.startswith("static assertion") and ERROR_RECORD in problem.message:
            return bool(report.record_faults)
        return any(problem and problem.conflicting == signature.symbol for _, _, signature in report.mismatches)

    def _is_all_compared(self) -> bool:
        records = (unit.reply.error_record for unit in self._units)
        return not any(record and record.doubtful for record in records) and all(
            symbol not in self._doubtful and (symbol in self._prototypes or self.lacks(symbol))
            for symbol in self._report.signatures
        )

    def _add_outcome(self, prototype: Prototype, signature: Signature, mismatch: Mismatch | None) -> None:
        if mismatch is not None:
            key = (prototype.source.path, prototype.declaration.offset, signature)
            self._report.mismatches.setdefault(key, (mismatch, []))[1].append(self._triple)
        elif len(prototype.declaration.params) == len(signature.params):
            self._report.agreeing.setdefault(signature.symbol, []).append(self._triple)
        else:
            message = f"`{signature.symbol}` is declared without its parameters, so they were not checked"
            self._note(self._report.unchecked, Remark(prototype.name, message))
            return
        self._report.compared.setdefault(signature.symbol, []).append(self._triple)
        self._report.compared_files.add(prototype.source.path)

    def _check_record(self, users: list[Prototype]) -> None:
        for unit in self._units:
            record = unit.reply.error_record
            fault = record_fault(record) if record and not record.doubtful else None
            if fault is not None and not is_guesswork(unit):
                self._note(self._report.record_faults, Remark(unit.locate(*fault[1:]), fault[0]))
        without = next((prototype for prototype in users if prototype.error_type is None), None)
        if without is not None and not any(unit.reply.problems for unit in self._units):
            message = f"the header does not define the type `{ERROR_RECORD}`, through which failures are reported"
            self._note(self._report.record_faults, Remark((without.parameters or (without.name,))[-1], message))

    def _add_declarations(self, unit: Unit) -> None:
        self._units.append(unit)
        record, is_guessed = unit.reply.error_record, is_guesswork(unit)
        for declaration in unit.reply.declarations:
            prototype = Prototype(unit.closure.sources[declaration.file], declaration, record.plain if record else None)
            if declaration.doubtful or is_guessed:
                self._doubtful.add(declaration.symbol)
            for table in (self._prototypes, self._report.prototypes):
                earlier = table.setdefault(declaration.symbol, [])
                if not earlier or all(other.name != prototype.name for other in earlier):
                    earlier.append(prototype)

    def _note(self, remarks: dict[Remark, Triples], remark: Remark) -> None:
        remarks.setdefault(remark, []).append(self._triple)
