"""Paths as GitHub reads them in annotations and SARIF: from the repository's root, wherever the command ran."""

import os
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.cli.terminal import shown_path
from aug_lsp.project.snapshot import Snapshot, exists


def repository_path(snapshot: Snapshot, path: Path) -> str:
    """A path from the repository's root. The working directory's repository is preferred, so that a file in a submodule
    keeps the submodule's folder.
    """
    return shown_path(path, _root_of(snapshot, Path.cwd()) or _root_of(snapshot, path.parent))


@query
def _root_of(snapshot: Snapshot, folder: Path) -> Path | None:
    folders = (folder, *folder.parents)
    if top := next((above for above in folders if exists(snapshot, above / ".git")), None):
        return top
    # On a runner without git, GitHub's checkout action unpacks an archive, which has no `.git`.
    workspace = os.environ.get("GITHUB_WORKSPACE")
    return root if workspace and (root := Path(workspace).resolve()) in folders else None
