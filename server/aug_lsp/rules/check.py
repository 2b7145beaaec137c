"""Runs every check on a package. The server and the command line both call this, so they cannot disagree."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.project.dependencies import doubtful_folders, installed_packages
from aug_lsp.project.layout import EXPORT, INSTALLED, MAIN, MANIFEST
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot, is_file, under_settings
from aug_lsp.rules.registry import MODULE_CHECKS, PACKAGE_CHECKS, Check
from aug_lsp.rules.selection import selected


@query
def check_package(snapshot: Snapshot, package: Package) -> tuple[Diagnostic, ...]:
    """A project's findings and its installed packages' errors, without the silenced ones, sorted by place."""
    return _shown(snapshot, package, partial(all_findings, snapshot))


def check_past_faults(
    snapshot: Snapshot, package: Package, on_fault: Callable[[Exception], None]
) -> tuple[Diagnostic, ...]:
    """Like `check_package`, but skips a check that raises.

    It is not a query, because a query cannot cache a failure.
    """

    def attempt(check: Check, subject: Path | Package) -> tuple[Diagnostic, ...]:
        try:
            return _run(snapshot, check, subject)
        except Exception as error:
            on_fault(error)
            return ()

    def surviving(each: Package) -> Iterator[Diagnostic]:
        yield from (item for check in PACKAGE_CHECKS for item in attempt(check, each))
        for path in source_tree(snapshot, each).modules:
            yield from (item for check in MODULE_CHECKS for item in attempt(check, path))

    with suppress(Exception):
        return check_package(snapshot, package)
    return _shown(snapshot, package, surviving)


def _shown(
    snapshot: Snapshot, package: Package, findings_in: Callable[[Package], Iterable[Diagnostic]]
) -> tuple[Diagnostic, ...]:
    if not package.is_editable:
        return ()
    found = list(findings_in(package))
    for installed in installed_packages(snapshot, package):
        found += (item for item in findings_in(installed) if item.severity is Severity.ERROR)
    chosen = map(_without_edits_to_installed, selected(snapshot, package, found))
    kept = dict.fromkeys(_in_a_real_file(snapshot, package, finding) for finding in chosen)
    return tuple(sorted(kept, key=lambda item: (item.location, item.code, item.message)))


@query
def all_findings(snapshot: Snapshot, package: Package) -> tuple[Diagnostic, ...]:
    """A package's own findings, before any setting or comment silences one."""
    if doubtful := tuple(doubtful_folders(snapshot, package)):
        # Another version of these packages could explain any fault in their use, so their names count as unknown.
        return under_settings(snapshot, {"unknown_folders": doubtful}, lambda other: _findings(other, package))
    return _findings(snapshot, package)


def _findings(snapshot: Snapshot, package: Package) -> tuple[Diagnostic, ...]:
    found = package_findings(snapshot, package)
    found += (item for path in source_tree(snapshot, package).modules for item in module_findings(snapshot, path))
    return tuple(found)


def package_findings(snapshot: Snapshot, package: Package) -> list[Diagnostic]:
    """What the checks of the package as a whole find."""
    return [item for check in PACKAGE_CHECKS for item in _run(snapshot, check, package)]


@query
def module_findings(snapshot: Snapshot, path: Path) -> tuple[Diagnostic, ...]:
    """One query for all checks: nearly each reads the module's text, so a query for each would spare no work."""
    return _with_comments_kept(snapshot, [item for check in MODULE_CHECKS for item in check(snapshot, path)])


@query
def _run(snapshot: Snapshot, check: Check, subject: Path | Package) -> tuple[Diagnostic, ...]:
    return _with_comments_kept(snapshot, list(check(snapshot, subject)))


def _with_comments_kept(snapshot: Snapshot, findings: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    if not findings:
        return ()
    from aug_lsp.rules.fixing import with_comments_kept

    return tuple(with_comments_kept(snapshot, finding) for finding in findings)


def _in_a_real_file(snapshot: Snapshot, package: Package, finding: Diagnostic) -> Diagnostic:
    """Moves a finding on a pipe, a folder or a broken link to the project's main file, where an editor can show it."""
    if is_file(snapshot, finding.location.path):
        return finding
    places = (package.root / MANIFEST, package.root / MAIN, package.source_root / EXPORT)
    place = next((path for path in places if is_file(snapshot, path)), None)
    return structs.replace(finding, location=Location(place, 0, 0)) if place else finding


def _without_edits_to_installed(finding: Diagnostic) -> Diagnostic:
    fixes = tuple(fix for fix in finding.fixes if not any(INSTALLED in edit.path.parts for edit in fix.edits))
    return structs.replace(finding, fixes=fixes)
