"""Builds the libraries that a job needs, and makes them the ones that the snapshot's projects load."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.libraries import libraries, named_by_user
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.settings import is_built_here, settings, settings_file
from aug_lsp.project.snapshot import Snapshot, exists, read_or_empty

if TYPE_CHECKING:
    from aug_lsp.build.recipe import Variant


class Builder:
    """Builds each project at most once. It runs the projects' commands, so it is only for trusted callers."""

    def __init__(
        self, snapshot: Snapshot, variant: "Variant | None" = None, say: Callable[[str], None] = lambda _: None
    ) -> None:
        self._snapshot = snapshot
        self._variant = variant
        self._say = say
        self._errors: dict[Path, tuple[Diagnostic, ...]] = {}

    def build_for(self, path: Path) -> tuple[Diagnostic, ...]:
        """Builds a module's project and what that depends on, and returns the errors. Raises `CannotEvaluate`."""
        roots = _roots_used_by(self._snapshot, package_of(self._snapshot, path))
        return tuple(error for root in roots for error in self.build_project(root))

    def build_project(self, root: Path) -> tuple[Diagnostic, ...]:
        if root not in self._errors:
            for _, fault in settings_file(self._snapshot, root).faults:
                raise CannotEvaluate(f"in {root / SETTINGS}: {fault}")
            self._errors[root] = self._build(root) if is_built_here(self._snapshot, root) else ()
        return self._errors[root]

    def _build(self, root: Path) -> tuple[Diagnostic, ...]:
        from aug_lsp.build.builder import build
        from aug_lsp.build.errors import BuildFailed, CannotBuild
        from aug_lsp.build.progress import Progress
        from aug_lsp.build.recipe import PLAIN, recipe_for

        snapshot = self._snapshot
        try:
            recipe = recipe_for(snapshot, root)
            library = build(recipe, self._variant or PLAIN, Progress(self._say)) if recipe else None
        except CannotBuild as reason:
            raise CannotEvaluate(str(reason)) from None
        except BuildFailed as failure:
            return failure.findings
        if library is None:
            snapshot.refresh()
            _require_result(snapshot, root)
        else:
            # An application's `library` setting serves its installed packages, so those libraries stay.
            others = () if is_native(snapshot, root) else settings(snapshot, root).libraries
            built = {**settings(snapshot, root).built_libraries, root: (library, *others)}
            snapshot.set_overrides({**snapshot.overrides, "built_libraries": built})
        return ()


def describe_errors(snapshot: Snapshot, errors: Sequence[Diagnostic]) -> str:
    """A failed build as text, for a caller that shows no findings."""
    lines = ["the library does not build:"]
    for error in errors:
        place = error.location
        number = read_or_empty(snapshot, place.path).lines.line_at(place.start) + 1
        lines.append(f"{place.path}:{number}: {error.message}" + (f"; {error.help}" if error.help else ""))
    return "\n".join(lines)


def _require_result(snapshot: Snapshot, root: Path) -> None:
    """Refuses a command that made nothing, since the bundled library would otherwise stand in."""
    chosen, package = settings(snapshot, root), enclosing_package(snapshot, root)
    for path in chosen.libraries:
        if not exists(snapshot, path):
            raise CannotEvaluate(f"`{chosen.build_command}` succeeded, but did not make the library {path}")
    if package is not None and is_native(snapshot, root) and not libraries(snapshot, package):
        raise CannotEvaluate(f"`{chosen.build_command}` succeeded; name what it made as `library` in {SETTINGS}")


def _roots_used_by(snapshot: Snapshot, package: Package) -> list[Path]:
    """The projects whose settings may supply a library to a package, dependencies first."""
    dependencies = reversed(all_dependencies(snapshot, package))
    packages = [*(each for each in dependencies if not named_by_user(snapshot, each, package.root)), package]
    return list(dict.fromkeys(each.installed_in or each.root for each in packages))
