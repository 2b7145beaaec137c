"""The libraries that a project could evaluate against, and those that it uses now."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.wording import listing
from aug_lsp.evaluation.library_choice import own_library, own_library_among, program_libraries
from aug_lsp.host.consent import Grant
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.libraries import libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import is_built_here
from aug_lsp.project.snapshot import Snapshot


class Library(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    """Real paths. Empty for the bundled library."""
    of_dependency: bool = False

    @property
    def name(self) -> str:
        return listing(file.name for file in self.files) or "bundled"

    def added_to(self, before: Grant | None) -> Grant:
        """The grant that also allows this library. A project has one of its own, and any number of dependencies'."""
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


def status_of(workspace: Workspace, project: Package) -> Status:
    given = workspace.consent(project.root)
    allowed = given or Grant()
    in_use = (Library(allowed.library), *(Library((file,), of_dependency=True) for file in allowed.dependencies))
    untrusted = tuple(library for library in candidates(workspace.snapshot, project) if library not in in_use)
    return Status(project.root, in_use, given is not None, untrusted, workspace.preferences.live_evaluation)


@query
def candidates(snapshot: Snapshot, project: Package) -> tuple[Library, ...]:
    """The libraries to offer: the command line's choice, other builds for this machine, then dependencies'."""
    usual = own_library(snapshot, project)
    others: dict[Path | None, list[Path]] = {}
    for found in libraries(snapshot, project):
        if found.origin != "named" and found.path not in usual.files and any(each.is_for_host for each in found.builds):
            others.setdefault(found.folder, []).append(found.path)
    choices = (usual, *(own_library_among(snapshot, project, files) for files in others.values()))
    own = [Library(choice.needing_consent) for choice in choices if choice.files]
    needed = [own_library(snapshot, each) for each in all_dependencies(snapshot, project) if _has_own(snapshot, each)]
    files = (file for choice in (*needed, program_libraries(snapshot, project)) for file in choice.needing_consent)
    return tuple(dict.fromkeys([*own, *(Library((file,), of_dependency=True) for file in files)]))


def _has_own(snapshot: Snapshot, package: Package) -> bool:
    return bool(libraries(snapshot, package)) or is_built_here(snapshot, package.root)
