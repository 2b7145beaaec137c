"""The findings for which the compiler would reject some code. Evaluation stops with them when it reaches that code."""

from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.memo import query
from aug_lsp.project.dependencies import doubtful_folders
from aug_lsp.project.layout import MAIN
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot, under_settings
from aug_lsp.rules.check import module_findings
from aug_lsp.rules.families import COMPILER_FAMILIES
from aug_lsp.rules.registry import MODULE_CHECKS
from aug_lsp.rules.selection import is_silenced
from aug_lsp.semantics.names.import_order import ImportRank, import_rank
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Names
from aug_lsp.syntax import nodes

# These compile, and fail only when they run, so they are left to do that.
_COMPILES = {"call/bounds", "ownership/use-in-catch", "ownership/consumed-field"}
# The interpreter reports a missing package itself, as unsupported.
_LEFT_TO_THE_INTERPRETER = {"import/not-installed"}
# The checks that judge statements by the rules that hold in every file.
_SNIPPET_CHECKS = ("body_faults", "declaration.data", "declaration.written_types", "effect.bodies", "imports.undefined",
                   "name.redeclared", "type_faults")  # fmt: skip
_ALLOWED_IN_SNIPPETS = {"call/unsafe"}


@query
def rejections(snapshot: Snapshot, path: Path) -> tuple[Diagnostic, ...]:
    """A module's compile errors, in order. An ignore comment removes one, so that a false error can be overruled."""
    package = package_of(snapshot, path)
    if package.kind == "standard":
        return ()
    if doubtful := tuple(doubtful_folders(snapshot, package)):
        found = under_settings(snapshot, {"unknown_folders": doubtful}, lambda other: module_findings(other, path))
    else:
        found = module_findings(snapshot, path)
    kept = (finding for finding in found if _is_rejection(finding) and not is_silenced(snapshot, finding))
    return tuple(sorted(kept, key=lambda finding: finding.location))


def snippet_rejections(snapshot: Snapshot, path: Path, snippet: nodes.Module, names: Names) -> list[Diagnostic]:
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
    checks = (check for check in MODULE_CHECKS if check.name.partition(":")[0] in _SNIPPET_CHECKS)
    found = [
        # A fix may add lines or imports, which a snippet has no place for.
        structs.replace(finding, fixes=())
        for check in checks
        for finding in check(snapshot, imaginary)
        if _is_rejection(finding) and finding.code not in _ALLOWED_IN_SNIPPETS
    ]
    found = [finding for finding in found if not is_silenced(snapshot, finding, imaginary)]
    return sorted(found, key=lambda finding: finding.location)


def _is_rejection(finding: Diagnostic) -> bool:
    is_exempt = finding.code in _COMPILES or finding.code in _LEFT_TO_THE_INTERPRETER
    return finding.severity is Severity.ERROR and finding.family in COMPILER_FAMILIES and not is_exempt
