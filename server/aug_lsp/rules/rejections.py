"""The findings for which the compiler would reject some code. Evaluation stops with them when it reaches that code."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Rejection, Severity
from aug_lsp.base.memo import query
from aug_lsp.project.dependencies import doubtful_folders
from aug_lsp.project.layout import MAIN
from aug_lsp.project.packages import Package, module, package_of
from aug_lsp.project.snapshot import Snapshot, under_settings
from aug_lsp.rules.check import module_findings
from aug_lsp.rules.families import COMPILER_FAMILIES
from aug_lsp.rules.registry import MODULE_CHECKS
from aug_lsp.rules.selection import is_silenced
from aug_lsp.semantics.names.import_order import ImportRank, import_rank
from aug_lsp.semantics.names.imports import imported_files, imported_symbols, scope
from aug_lsp.semantics.names.symbols import Names
from aug_lsp.syntax import nodes

# These compile, and fail only when they run, so they are left to do that.
_COMPILES = {"call/bounds", "ownership/use-in-catch", "ownership/consumed-field"}
# The interpreter reports a missing package itself, as unsupported.
_LEFT_TO_THE_INTERPRETER = {"import/not-installed"}
# The checks that judge statements by the rules that hold in every file.
_SNIPPET_RULES = ("body_faults", "declaration.data", "declaration.written_types", "effect.bodies", "imports.undefined",
                  "name.redeclared", "type_faults")  # fmt: skip
_SNIPPET_CHECKS = [check for check in MODULE_CHECKS if check.name.partition(":")[0] in _SNIPPET_RULES]
_ALLOWED_IN_SNIPPETS = {"call/unsafe"}


@query
def rejections(snapshot: Snapshot, path: Path) -> tuple[Rejection, ...]:
    """A module's compile errors, in order. An ignore comment removes one, so that a false error can be overruled."""
    package = package_of(snapshot, path)
    if package.kind == "standard":
        return ()
    if doubtful := tuple(doubtful_folders(snapshot, package)):
        return under_settings(snapshot, {"unknown_folders": doubtful}, lambda other: _rejections(other, path))
    return _rejections(snapshot, path)


def _rejections(snapshot: Snapshot, path: Path) -> tuple[Rejection, ...]:
    errors = _kept(snapshot, module_findings(snapshot, path))
    found = [*(Rejection(error.location, error) for error in errors), *_cyclic_imports(snapshot, path)]
    if module(snapshot, path).problems and (syntax := [error for error in errors if error.family == "syntax"]):
        # Such a suspicion may only follow from the syntax error, so that is what is shown.
        known = {error.location for error in errors}
        suspects = _kept(snapshot, (item for check in MODULE_CHECKS for item in check.as_if_intact(snapshot, path)))
        found += (Rejection(suspect.location, syntax[0]) for suspect in suspects if suspect.location not in known)
    return tuple(sorted(found, key=lambda rejection: rejection.place))


def _cyclic_imports(snapshot: Snapshot, path: Path) -> Iterator[Rejection]:
    """A cycle is reported once, in one of its files, but no import along it compiles."""

    def cycle_of(file: Path) -> Path | None:
        rank = import_rank(snapshot, file)
        return rank.cycle if rank else None

    own = cycle_of(path)
    partners = {file for file in imported_files(snapshot, path) if own and cycle_of(file) == own}
    if not partners:
        return
    parsed = module(snapshot, path)
    for finding in _cycles(snapshot, package_of(snapshot, path)):
        if cycle_of(finding.location.path) == own:
            for line in (item for item in parsed.items if isinstance(item, nodes.Import)):
                if any(symbol.path in partners for symbol in imported_symbols(snapshot, path, line)):
                    yield Rejection(parsed.source.locate(line.path[0]), finding)


@query
def _cycles(snapshot: Snapshot, package: Package) -> list[Diagnostic]:
    from aug_lsp.rules.imports.cycles import check_cycles

    return _kept(snapshot, check_cycles(snapshot, package))


def _kept(snapshot: Snapshot, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [finding for finding in findings if _is_rejection(finding) and not is_silenced(snapshot, finding)]


def import_snippet_checks() -> None:
    """For a process that forks many children, each of which would otherwise import them again."""
    for check in _SNIPPET_CHECKS:
        check.load()


def snippet_rejections(snapshot: Snapshot, path: Path, snippet: nodes.Module, names: Names) -> list[Rejection]:
    """The compile errors of an example, or of code given as text, that runs with `names` in the module at `path`.

    The snippet is checked as the main.aug of an imaginary folder: statements may stand there and print, but since it is
    not the project's own main.aug, errors may escape from it. That module stays in the snapshot, so only a child
    process may call this.
    """
    imaginary = path.parent / f"<code {id(snippet)}>" / MAIN
    rank = import_rank(snapshot, path)
    snapshot.assume(module, (imaginary,), snippet)
    snapshot.assume(package_of, (imaginary,), package_of(snapshot, path))
    snapshot.assume(scope, (imaginary,), names)
    snapshot.assume(import_rank, (imaginary,), ImportRank(imaginary, rank.tier if rank else 0))
    found = [
        # A fix may add lines or imports, which a snippet has no place for.
        structs.replace(finding, fixes=())
        for check in _SNIPPET_CHECKS
        for finding in check(snapshot, imaginary)
        if _is_rejection(finding) and finding.code not in _ALLOWED_IN_SNIPPETS
    ]
    found = [finding for finding in found if not is_silenced(snapshot, finding, imaginary)]
    return [Rejection(finding.location, finding) for finding in sorted(found, key=lambda finding: finding.location)]


def _is_rejection(finding: Diagnostic) -> bool:
    is_exempt = finding.code in _COMPILES or finding.code in _LEFT_TO_THE_INTERPRETER
    return finding.severity is Severity.ERROR and finding.family in COMPILER_FAMILIES and not is_exempt
