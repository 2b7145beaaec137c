"""Everything that comparing a package's headers with its descriptor shows, merged over the manifest's targets."""

import re
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.contract.header.model import Problem
from aug_lsp.contract.header.text import tests_foreign_macros
from aug_lsp.contract.lowering import ERROR_RECORD, Role, Signature, lower_entries
from aug_lsp.project.header_units import Unit, header_unit
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR, SETTINGS
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import locate_word
from aug_lsp.project.snapshot import Snapshot, Unreadable, read
from aug_lsp.semantics.headers.choice import chosen_headers, is_cpp, target_triples
from aug_lsp.semantics.headers.comparison import Comparer, Mismatch, Prototype, record_fault

Triples: TypeAlias = list[str]


class Remark(Struct, frozen=True):
    location: Location
    message: str
    help: str | None = None


class HeaderReport(Struct):
    """Each fault is here once, with the targets that have it."""

    headers: tuple[Path, ...] = ()
    triples: tuple[str, ...] = ()
    signatures: dict[str, list[Signature]] = {}
    prototypes: dict[str, list[Prototype]] = {}
    """Of every function in the headers, whether or not the descriptor names it."""
    handles: dict[str, str] = {}
    agreeing: dict[str, Triples] = {}
    mismatches: dict[tuple[Path, int, Signature], tuple[Mismatch, Triples]] = {}
    undeclared: dict[str, Triples] = {}
    record_faults: dict[Remark, Triples] = {}
    invalid: dict[Remark, Triples] = {}
    unchecked: dict[Remark, Triples] = {}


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
            if isinstance(unit, Unreadable):
                target.add_unreadable(unit, _where_named(snapshot, root))
            else:
                target.add(unit)
        target.compare()
        for symbol in filter(target.lacks, descriptor_symbols(snapshot, root)):
            report.undeclared.setdefault(symbol, []).append(triple)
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
        self._is_whole = True
        """Whether every file was read, so that a symbol which none of them mentions is certainly absent."""

    def add_unreadable(self, header: Unreadable, named_at: Location) -> None:
        self._is_whole = False
        self._note(self._report.invalid, Remark(named_at, f"{header.path.name} cannot be read: {header.reason}"))

    def add(self, unit: Unit) -> None:
        if unit.reply.failure:
            self._give_up(Remark(unit.locate(None, 0), f"this header was not checked: {unit.reply.failure}"))
        elif is_cpp(unit):
            advice = "August reads it as C11; put what is C++ inside `#ifdef __cplusplus`"
            place = self._place(unit, unit.reply.problems[0])
            self._give_up(Remark(place, "this is C++, so the header was not checked", advice))
        else:
            self._add_problems(unit)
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

    def _add_outcome(self, prototype: Prototype, signature: Signature, mismatch: Mismatch | None) -> None:
        if mismatch is not None:
            key = (prototype.source.path, prototype.declaration.offset, signature)
            self._report.mismatches.setdefault(key, (mismatch, []))[1].append(self._triple)
        elif len(prototype.declaration.params) == len(signature.params):
            self._report.agreeing.setdefault(signature.symbol, []).append(self._triple)
        else:
            message = f"`{signature.symbol}` is declared without its parameters, so they were not checked"
            self._note(self._report.unchecked, Remark(prototype.name, message))

    def _check_record(self, users: list[Prototype]) -> None:
        for unit in self._units:
            record = unit.reply.error_record
            fault = record_fault(record) if record and not record.doubtful else None
            if fault is not None and not self._is_guesswork(unit):
                self._note(self._report.record_faults, Remark(unit.locate(*fault[1:]), fault[0]))
        without = next((prototype for prototype in users if prototype.error_type is None), None)
        if without is not None and not any(unit.reply.problems for unit in self._units):
            message = f"the header does not define the type `{ERROR_RECORD}`, through which failures are reported"
            self._note(self._report.record_faults, Remark((without.parameters or (without.name,))[-1], message))

    def _add_declarations(self, unit: Unit) -> None:
        self._units.append(unit)
        record, is_guesswork = unit.reply.error_record, self._is_guesswork(unit)
        for declaration in unit.reply.declarations:
            prototype = Prototype(unit.closure.sources[declaration.file], declaration, record.plain if record else None)
            if declaration.doubtful or is_guesswork:
                self._doubtful.add(declaration.symbol)
            for table in (self._prototypes, self._report.prototypes):
                earlier = table.setdefault(declaration.symbol, [])
                if not earlier or all(other.name != prototype.name for other in earlier):
                    earlier.append(prototype)

    def _add_problems(self, unit: Unit) -> None:
        missing = [problem for problem in unit.reply.problems if problem.missing]
        for problem in missing:
            name = f"`{problem.missing}`" if self._is_quotable(unit, problem) else "a file that this one includes"
            message = f"{name} was not found, so the prototypes that may depend on it were not checked"
            advice = "add its folder to `include` in aug-lsp.toml"
            self._give_up(Remark(self._place(unit, problem), message, advice))
        for problem in () if missing else unit.reply.problems[:1]:
            place = self._place(unit, problem)
            if not self._is_quotable(unit, problem):
                self._give_up(Remark(place, "a file outside the project is not valid C; what uses it was not checked"))
            elif _may_be_valid_in_a_build(unit, problem):
                message = f"not every prototype was checked, as Clang says: {problem.message}"
                self._give_up(Remark(place, message, "`define` in aug-lsp.toml can supply the build's macros"))
            else:
                self._note(self._report.invalid, Remark(place, f"this is not valid C: {problem.message}"))

    def _is_guesswork(self, unit: Unit) -> bool:
        """Whether a missing file may have switched a condition."""
        is_missing = any(problem.missing for problem in unit.reply.problems)
        return is_missing and any(tests_foreign_macros(source.data) for source in unit.closure.sources)

    def _is_quotable(self, unit: Unit, problem: Problem) -> bool:
        path, header = unit.locate(problem.file, 0).path, unit.closure.sources[0].path
        return path == header or path.is_relative_to(self._root)

    def _place(self, unit: Unit, problem: Problem) -> Location:
        """For a problem outside the project, the include that leads to it."""
        if self._is_quotable(unit, problem):
            return unit.locate(problem.file, problem.offset)
        includer, include, _ = next(link for link in unit.closure.links if link[2] == problem.file)
        offset = max(unit.closure.sources[includer].data.find(include.name.encode()) - 1, 0)
        return self._place(unit, Problem(problem.message, includer, offset))

    def _give_up(self, remark: Remark) -> None:
        self._is_whole = False
        self._note(self._report.unchecked, remark)

    def _note(self, remarks: dict[Remark, Triples], remark: Remark) -> None:
        remarks.setdefault(remark, []).append(self._triple)


def _may_be_valid_in_a_build(unit: Unit, problem: Problem) -> bool:
    """A build has the real standard headers, and may define macros on its command line."""
    if problem.file is None:
        return True
    source = unit.closure.sources[problem.file]
    line = source.lines.text(source.lines.line_at(problem.offset))
    if re.match(r"\s*#\s*error", line):
        return True
    is_unknown_name = re.search(r"unknown type|undeclared|without types|specifier missing|incomplete", problem.message)
    if is_unknown_name and (unit.closure.uses_partial_stub or "int_fast" in line):
        return True
    macros = set(re.findall(r"\b(?:[A-Z][A-Z\d_]+|__\w+)\b", re.split(r"/[/*]", line)[0])) - {"__attribute__"}
    texts = [source.data for source in unit.closure.sources]
    return any(not any(re.search(rb"#\s*define\s+%b\b" % name.encode(), text) for text in texts) for name in macros)
