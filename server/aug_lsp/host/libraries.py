"""The libraries that a project could evaluate against, and those that it uses now."""

import os
from pathlib import Path
from typing import Final, Literal

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.base.wording import listing
from aug_lsp.build.cache import last_built
from aug_lsp.evaluation.library_choice import own_library, own_library_among, program_libraries
from aug_lsp.host.consent import Grant, WayToBuild
from aug_lsp.host.workspace import Workspace
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.libraries import libraries
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import is_built_here, settings
from aug_lsp.project.snapshot import Snapshot, stamp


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
            return structs.replace(before, dependencies=tuple(dict.fromkeys(before.dependencies + self.files)))
        # Choosing another library ends the building of this one.
        return Grant(self.files, before.dependencies, before.build if before.library in ((), self.files) else None)


BUNDLED = Library()


class BuildOffer(Struct, frozen=True):
    """What building a project would run, and then load."""

    way: WayToBuild
    files: tuple[Path, ...]
    """Real paths. Empty for a command whose result no setting names, which then needs consent of its own."""

    def is_covered_by(self, given: Grant | None) -> bool:
        return given is not None and given.build == self.way and self.files in ((), given.library)

    def added_to(self, before: Grant | None) -> Grant:
        before = before or Grant()
        return Grant(self.files or before.library, before.dependencies, self.way)


@query
def build_offer(snapshot: Snapshot, project: Package) -> BuildOffer | None:
    if not is_built_here(snapshot, project.root):
        return None
    chosen = settings(snapshot, project.root)
    if not chosen.build_command:
        return BuildOffer(WayToBuild(None), (last_built(project.root),))
    for path in chosen.libraries:
        stamp(snapshot, path)  # So that this is worked out again when one becomes a link.
    files = dict.fromkeys(Path(os.path.realpath(path)) for path in chosen.libraries)
    return BuildOffer(WayToBuild(chosen.build_command), tuple(files))


class Status(Struct, frozen=True):
    project: Path
    in_use: tuple[Library, ...]
    """The project's own or the bundled one, and then those of its dependencies."""
    trusted: bool
    untrusted: tuple[Library, ...]
    live_evaluation: bool
    building: Literal["unavailable", "untrusted", "trusted"]

    @property
    def libraries(self) -> list[Library]:
        return [*(library for library in self.in_use if library != BUNDLED), *self.untrusted, BUNDLED]


def status_of(workspace: Workspace, project: Package) -> Status:
    given = workspace.consent(project.root)
    allowed = given or Grant()
    in_use = (Library(allowed.library), *(Library((file,), of_dependency=True) for file in allowed.dependencies))
    untrusted = tuple(library for library in candidates(workspace.snapshot, project) if library not in in_use)
    offer, is_live = build_offer(workspace.snapshot, project), workspace.preferences.live_evaluation
    building: Final = "unavailable" if offer is None else "trusted" if offer.is_covered_by(given) else "untrusted"
    return Status(project.root, in_use, given is not None, untrusted, is_live, building)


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
    dependencies = (each for each in all_dependencies(snapshot, project) if _has_own(snapshot, each, project.root))
    needed = [own_library(snapshot, each, project.root) for each in dependencies]
    files = (file for choice in (*needed, program_libraries(snapshot, project)) for file in choice.needing_consent)
    return tuple(dict.fromkeys([*own, *(Library((file,), of_dependency=True) for file in files)]))


def _has_own(snapshot: Snapshot, package: Package, user: Path) -> bool:
    return bool(libraries(snapshot, package, user)) or is_built_here(snapshot, package.root)
