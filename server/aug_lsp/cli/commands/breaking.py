"""`aug-lsp breaking`."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import counted
from aug_lsp.cli import git, inputs, options
from aug_lsp.cli.baseline import Earlier, in_copy, in_revision
from aug_lsp.cli.exit_status import CLEAN, FAILED
from aug_lsp.cli.report import Report, fails, print_report, tally
from aug_lsp.cli.terminal import shown_path
from aug_lsp.codegen.imports import dependency_roots
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.project.discovery import exclusions
from aug_lsp.project.in_place import library_at
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot, exists
from aug_lsp.rules.breaking.compare import BINARY, SOURCE, breaks, lost_descriptor
from aug_lsp.rules.breaking.exports import EXPORTED, export_breaks, same_sources
from aug_lsp.rules.breaking.offer import Offer
from aug_lsp.rules.breaking.versions import announces_break, next_breaking
from aug_lsp.rules.descriptor.invalid_descriptor import finding
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.rules.selection import selected

_BREAKS = (BINARY.code, SOURCE.code, EXPORTED.code)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "a git revision, or a folder with an earlier copy"
    parser.add_argument("--against", required=True, metavar="REV|DIR", help=text)
    parser.add_argument("--semver", action="store_true", help="pass the breaks that the manifest's version announces")
    options.add_report_options(parser)
    options.add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    names = [_descriptor_if_alone(name) for name in arguments.paths]
    packages = inputs.select_packages(snapshot, names, arguments.exclude)
    packages = [package for package in packages if _may_have_descriptor(snapshot, package)]
    against, is_copy = arguments.against, os.path.exists(arguments.against)
    found: list[Diagnostic] = []
    verdicts: list[str] = []
    with TemporaryDirectory(prefix="aug-lsp-") as scratch:
        if is_copy:
            earlier = in_copy(snapshot, packages, inputs.existing_path(against), arguments.paths)
        else:
            earlier = in_revision(snapshot, packages, against, arguments.paths, Path(scratch).resolve())
        for package, old in earlier.items():
            own = _compare_descriptors(snapshot, package, old.descriptor, is_copy)
            own = list(selected(snapshot, package, own + _compare_exports(snapshot, package, old.root, is_copy)))
            if arguments.semver and any(item.code in _BREAKS for item in own):
                own, verdict = _judge_by_version(snapshot, package, old, own)
                verdicts.append(verdict)
            found += own
    had_one = {package for package, old in earlier.items() if old.descriptor}
    added = [package for package in packages if package not in had_one and descriptor_of(snapshot, package)]
    summary = [*_absent_submodules(snapshot, arguments.paths), *verdicts, _summary(against, len(earlier), added, found)]
    print_report(Report(snapshot, found, "\n".join(summary)), arguments.format)
    return FAILED if fails(found, bool(arguments.strict)) else CLEAN


def _descriptor_if_alone(name: str) -> str:
    """Replaces a folder that has a descriptor but no manifest by that file, since the search would skip it."""
    is_alone = Path(name, DESCRIPTOR).is_file() and not Path(name, MANIFEST).exists()
    return os.path.join(name, DESCRIPTOR) if is_alone else name


def _may_have_descriptor(snapshot: Snapshot, package: Package) -> bool:
    return package.only.name == DESCRIPTOR if package.only else exists(snapshot, package.root / MANIFEST)


def _compare_descriptors(
    snapshot: Snapshot, package: Package, old: Descriptor | None, old_is_file: bool
) -> list[Diagnostic]:
    path = package.root / DESCRIPTOR
    if old is None:
        return []
    if not exists(snapshot, path):
        return lost_descriptor(old, Location(package.root / MANIFEST, 0, 0))
    new = read_descriptor(inputs.readable(snapshot, path))
    if new.document.source.data == old.document.source.data:
        return []
    # A faulty entry cannot be compared, so it is reported: silence would suggest that it is compatible.
    faults = [item for item in map(finding, new.faults) if item.severity is Severity.ERROR]
    return faults + breaks(old, new, old_is_file=old_is_file)


def _compare_exports(snapshot: Snapshot, package: Package, root: Path | None, old_is_file: bool) -> list[Diagnostic]:
    # The earlier version has nothing installed, so it borrows the present one's dependencies.
    modules = source_tree(snapshot, package).modules
    folders = {name: found.root for path in modules for name, _, found in dependency_roots(snapshot, path)}
    then = Snapshot({"dependencies": folders})
    earlier = library_at(then, root) if root else None
    if earlier is None:
        return []
    old, new = Offer(then, earlier), Offer(snapshot, package)
    return [] if same_sources(old, new) else list(export_breaks(old, new, old_is_file=old_is_file))


def _judge_by_version(
    snapshot: Snapshot, package: Package, old: Earlier, found: list[Diagnostic]
) -> tuple[list[Diagnostic], str]:
    """Makes the breaks infos if the version announces them. The sentence says whether it does."""
    manifests = (root and manifest(snapshot, root) for root in (old.root, package.root))
    before, now = (each.version if each else None for each in manifests)
    shown = shown_path(package.root / MANIFEST)
    if before is None or now is None:
        return found, f"{shown} has no valid {'earlier ' if now else ''}version, so no break is announced."
    if not announces_break(before, now):
        return found, f"{shown} says {now}, but a break after {before} needs {next_breaking(before)} or later."
    passed = [structs.replace(item, severity=Severity.INFO) if item.code in _BREAKS else item for item in found]
    return passed, f"{shown} went from {before} to {now}, which announces its breaks."


def _absent_submodules(snapshot: Snapshot, names: list[str]) -> list[str]:
    """A sentence for each submodule that is not checked out. They fail nothing, as they may hold no August."""
    absent = dict.fromkeys(
        path
        for folder in map(inputs.existing_path, names)
        if folder.is_dir()
        for path in git.absent_submodules(folder)
        if not any(patterns.verdict(path, is_folder=True) for patterns in exclusions(snapshot, folder))
    )
    return [f"The submodule {shown_path(path)} is not checked out, so it was not compared." for path in absent]


def _summary(against: str, compared: int, added: list[Package], found: list[Diagnostic]) -> str:
    lines = [f"{shown_path(item.root / DESCRIPTOR)} is new since {against}, so it breaks nothing." for item in added]
    if not compared:
        return "\n".join(lines) or "Found no earlier package to compare."
    counts = {code.partition("/")[2]: sum(item.code == code for item in found) for code in _BREAKS}
    parts = [counted(count, f"{kind} break") for kind, count in counts.items() if count]
    others = [item for item in found if item.code not in _BREAKS]
    outcome = tally(others, parts) or "no breaking changes"
    return "\n".join([*lines, f"Compared {counted(compared, 'package')} with {against}: {outcome}."])
