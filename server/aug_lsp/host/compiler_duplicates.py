"""Hides the findings that August's own editor extension also shows, because its compiler reports them."""

from collections.abc import Sequence
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.packages import module, package_of
from aug_lsp.rules.families import COMPILER_FAMILIES
from aug_lsp.syntax.examples import examples_in

# The compiler has no limit on depth, and is given an open file's text by the editor.
_OURS_ALONE = {"syntax/too-deep", "syntax/encoding", "syntax/unreadable"}
# Faults for which the compiler drops the whole contract, besides those of the two files' own families.
_ENTRY_FAULTS = {"ownership/entry", "thread/entry", "error/entry"}


def without_compiler_findings(workspace: Workspace, findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Drops the errors that the compiler shows too.

    It reports only on open August files, and compares them only with a descriptor that is saved and valid.
    """
    contracts = {path for path in workspace.documents if path.name in (DESCRIPTOR, MANIFEST)}
    unread = {path.parent for path in contracts if workspace.documents[path].is_edited}
    unread |= {finding.location.path.parent for finding in findings if _spoils_contract(finding)}
    return [finding for finding in findings if not _is_shown_by_compiler(workspace, finding, unread)]


def _spoils_contract(finding: Diagnostic) -> bool:
    return (
        finding.severity is Severity.ERROR
        and finding.location.path.name in (DESCRIPTOR, MANIFEST)
        and (finding.family in ("descriptor", "manifest") or finding.code in _ENTRY_FAULTS)
    )


def _is_shown_by_compiler(workspace: Workspace, finding: Diagnostic, unread: set[Path]) -> bool:
    path = finding.location.path
    if finding.severity is not Severity.ERROR or path.suffix != ".aug" or path not in workspace.documents:
        return False
    examples = examples_in(module(workspace.snapshot, path))
    if any(line.code.touches(finding.location) for example in examples for line in example):
        return False  # To the compiler an example is only a comment.
    compared = {note.location.path.parent for note in finding.related if note.location.path.name == DESCRIPTOR}
    if finding.family == "symbol":
        compared.add(package_of(workspace.snapshot, path).root)
    return finding.family in COMPILER_FAMILIES and finding.code not in _OURS_ALONE and unread.isdisjoint(compared)
