"""The libraries that a project could evaluate against, and which one it does."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.wording import listing
from aug_lsp.host.consent import Grant, grant
from aug_lsp.host.evaluation.results import Consent
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings


class Library(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    """Resolved. Empty for the bundled library."""
    of_dependency: bool = False

    @property
    def name(self) -> str:
        return listing(file.name for file in self.files) or "bundled"

    def added_to(self, before: Grant | None) -> Grant:
        """A project uses one library of its own, and any number of its dependencies'."""
        before = before or Grant()
        if self.of_dependency:
            return Grant(before.library, tuple(dict.fromkeys(before.dependencies + self.files)))
        return Grant(self.files, before.dependencies)


BUNDLED = Library()


class Status(Struct, frozen=True):
    project: Path
    in_use: tuple[Library, ...]
    """The project's own or the bundled one, and then those of its dependencies."""
    trusted: bool
    untrusted: tuple[Library, ...]
    live_evaluation: bool

    @property
    def libraries(self) -> list[Library]:
        return [*(library for library in self.in_use if library != BUNDLED), *self.untrusted, BUNDLED]


def status_of(workspace: Workspace, project: Package, held_back: Iterable[Consent]) -> Status:
    """`held_back` is what evaluations asked for, which is how we learn of the libraries that dependencies need."""
    given = grant(workspace.snapshot, project.root)
    allowed = given or Grant()
    in_use = (Library(allowed.library), *(Library((file,), of_dependency=True) for file in allowed.dependencies))
    own = _own_libraries(workspace, project)
    known = {project.root, *(file for library in (*own, *in_use) for file in library.files)}
    needed = sorted({item.path for item in held_back if item.project == project.root} - known)
    candidates = [*own, *(Library((file,), of_dependency=True) for file in needed)]
    untrusted = tuple(library for library in candidates if library not in in_use)
    return Status(project.root, in_use, given is not None, untrusted, workspace.preferences.live_evaluation)


def _own_libraries(workspace: Workspace, project: Package) -> list[Library]:
    configured = settings(workspace.snapshot, project.root).libraries
    groups = [configured] if configured else []
    return list(dict.fromkeys(Library(tuple(Path(os.path.realpath(file)) for file in files)) for files in groups))
