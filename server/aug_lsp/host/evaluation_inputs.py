"""What an evaluation is given, and what its result depends on."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.evaluation.results import Policy, Request
from aug_lsp.host.consent import Grant
from aug_lsp.host.file_versions import library_versions
from aug_lsp.host.libraries import candidates
from aug_lsp.host.moving_findings import is_compiled_source
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.layout import CONFIGURATION, DESCRIPTOR, MANIFEST
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.project.sources import newer_source
from aug_lsp.semantics.native.prototypes import disagreement

_PROJECT_FILES = (MANIFEST, DESCRIPTOR, CONFIGURATION)


def request_for(workspace: Workspace, path: Path, case_id: str | None = None, code: str | None = None) -> Request:
    snapshot = workspace.snapshot
    root = package_of(snapshot, path).root
    overrides, policy = dict(snapshot.overrides), Policy()
    if (given := workspace.consent(root)) is not None:
        policy = Policy(consented=frozenset([root, *given.library, *given.dependencies]))
        overrides |= {"libraries": given.library} if given.library else {}
    # A library's line numbers are those of its saved sources.
    buffers = {file: text for file, text in snapshot.buffers.items() if not is_compiled_source(file)}
    return Request(path, buffers, overrides, policy, case_id, code)


@query
def evaluation_inputs(snapshot: Snapshot, project: Package, given: Grant | None) -> object:
    """A value that changes whenever a project's evaluation results may change.

    Opening or saving an August file does not change it, nor do the files that a case writes.
    """
    texts = [
        read(snapshot, path)
        for package in (project, *all_dependencies(snapshot, project))
        for path in (*source_tree(snapshot, package).modules, *(package.root / name for name in _PROJECT_FILES))
    ]
    native = candidates(snapshot, project), _prototype_faults(snapshot, project)
    is_outdated = newer_source(snapshot, project, given.library if given else ()) is not None
    return given, library_versions(snapshot, given), is_outdated, texts, native, settings(snapshot, project.root)


@query
def _prototype_faults(snapshot: Snapshot, project: Package) -> list[str | None]:
    """Each entry's disagreement with the headers, which is all that evaluation takes from them."""
    return [disagreement(snapshot, project, entry) for entry in entries(snapshot, project.root).functions]
