"""`aug-lsp breaking`."""

import argparse
import os
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import counted
from aug_lsp.cli import git, inputs, options
from aug_lsp.cli.baseline import in_copy, in_revision
from aug_lsp.cli.exit_status import CLEAN, FAILED
from aug_lsp.cli.report import Report, fails, print_report, tally
from aug_lsp.cli.terminal import shown_path
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.project.discovery import exclusions
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, exists
from aug_lsp.rules.breaking.compare import BINARY, SOURCE, breaks, lost_descriptor
from aug_lsp.rules.descriptor.invalid_descriptor import finding
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.rules.selection import selected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "a git revision, or a folder with an earlier copy"
    parser.add_argument("--against", required=True, metavar="REV|DIR", help=text)
    options.add_report_options(parser)
    options.add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    names = [_descriptor_if_alone(name) for name in arguments.paths]
    packages = inputs.select_packages(snapshot, names, arguments.exclude)
    packages = [package for package in packages if _may_have_descriptor(snapshot, package)]
    against, is_copy = arguments.against, os.path.exists(arguments.against)
    if is_copy:
        earlier = in_copy(snapshot, packages, inputs.existing_path(against), arguments.paths)
    else:
        earlier = in_revision(snapshot, packages, against, arguments.paths)
    found: list[Diagnostic] = []
    for package, old in earlier.items():
        found += selected(snapshot, package, _compare(snapshot, package, old, is_copy))
    added = [package for package in packages if package not in earlier and descriptor_of(snapshot, package)]
    summary = [*_absent_submodules(snapshot, arguments.paths), _summary(against, len(earlier), added, found)]
    print_report(Report(snapshot, found, "\n".join(summary)), arguments.format)
    return FAILED if fails(found, bool(arguments.strict)) else CLEAN


def _descriptor_if_alone(name: str) -> str:
    """Replaces a folder that has a descriptor but no manifest by that file, since the search would skip it."""
    is_alone = Path(name, DESCRIPTOR).is_file() and not Path(name, MANIFEST).exists()
    return os.path.join(name, DESCRIPTOR) if is_alone else name


def _may_have_descriptor(snapshot: Snapshot, package: Package) -> bool:
    return package.only.name == DESCRIPTOR if package.only else exists(snapshot, package.root / MANIFEST)


def _compare(snapshot: Snapshot, package: Package, old: Descriptor, old_is_file: bool) -> list[Diagnostic]:
    path = package.root / DESCRIPTOR
    if not exists(snapshot, path):
        return lost_descriptor(old, Location(package.root / MANIFEST, 0, 0))
    new = read_descriptor(inputs.readable(snapshot, path))
    if new.document.source.data == old.document.source.data:
        return []
    # A faulty entry cannot be compared, so it is reported: silence would suggest that it is compatible.
    faults = [item for item in map(finding, new.faults) if item.severity is Severity.ERROR]
    return faults + breaks(old, new, old_is_file=old_is_file)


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
        return "\n".join(lines) or "Found no descriptor to compare."
    counts = {rule.code.partition("/")[2]: sum(item.code == rule.code for item in found) for rule in (BINARY, SOURCE)}
    parts = [counted(count, f"{kind} break") for kind, count in counts.items() if count]
    others = [item for item in found if item.code not in (BINARY.code, SOURCE.code)]
    outcome = tally(others, parts) or "no breaking changes"
    return "\n".join([*lines, f"Compared {counted(compared, 'descriptor')} with {against}: {outcome}."])
