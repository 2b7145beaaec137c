"""`aug-lsp breaking`."""

import argparse
import os
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import counted, listing
from aug_lsp.cli import git, options
from aug_lsp.cli.errors import CLEAN, FAILED, CannotRun
from aug_lsp.cli.report import Report, fails, print_report, tally
from aug_lsp.cli.terminal import shown_path
from aug_lsp.contract.descriptor import Descriptor, read_descriptor
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, Unreadable, exists, read
from aug_lsp.rules.breaking.compare import BINARY, SOURCE, breaks, lost_descriptor
from aug_lsp.rules.contract.faults import descriptor_of, finding
from aug_lsp.rules.selection import selected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="folders or files (default: .)")
    text = "a git revision, or a folder with an earlier copy"
    parser.add_argument("--against", required=True, metavar="REV|DIR", help=text)
    options.add_report_options(parser)
    options.add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    packages = options.select_packages(snapshot, arguments, arguments.paths)
    packages = [package for package in packages if _may_have_descriptor(snapshot, package)]
    against, is_copy = arguments.against, os.path.exists(arguments.against)
    if is_copy:
        earlier = _from_copy(snapshot, packages, options.existing_path(against), arguments.paths)
    else:
        earlier = _from_git(packages, against)
    found: list[Diagnostic] = []
    for package, old in earlier.items():
        found += selected(snapshot, package, _compare(snapshot, package, old, is_copy))
    added = [package for package in packages if package not in earlier and descriptor_of(snapshot, package)]
    print_report(Report(snapshot, found, _summary(against, len(earlier), added, found)), arguments.format)
    return FAILED if fails(found, bool(arguments.strict)) else CLEAN


def _may_have_descriptor(snapshot: Snapshot, package: Package) -> bool:
    return package.only.name == DESCRIPTOR if package.only else exists(snapshot, package.root / MANIFEST)


def _from_git(packages: list[Package], revision: str) -> dict[Package, Descriptor]:
    earlier = {}
    if not packages:
        git.resolve_revision(Path.cwd(), revision)
    # Each project is asked on its own, since they may lie in different repositories.
    for package in packages:
        path = package.root / DESCRIPTOR
        tree = git.resolve_revision(package.root, revision)
        if tree is not None and (data := git.read_at(tree, path)) is not None:
            earlier[package] = read_descriptor(Source(path, data))
    return earlier


def _from_copy(snapshot: Snapshot, packages: list[Package], copy: Path, names: list[str]) -> dict[Package, Descriptor]:
    """The copy stands for the working directory, for a named folder, or for the only project."""
    packages = [package for package in packages if copy not in (package.root, *package.root.parents)] or packages
    if not copy.is_dir() and len(packages) > 1:
        raise CannotRun(f"{shown_path(copy)} is one file, but there are {len(packages)} projects; name one of them")
    tops = [options.existing_path(name) for name in (".", *names)]
    earlier = {}
    for package in packages:
        paths = [copy / package.root.relative_to(top) / DESCRIPTOR for top in tops if package.root.is_relative_to(top)]
        paths += [copy / DESCRIPTOR if copy.is_dir() else copy] if len(packages) == 1 else []
        path = next((path for path in paths if exists(snapshot, path)), None)
        if path is not None:
            earlier[package] = read_descriptor(_readable(snapshot, path))
    if packages and not earlier and not any(copy.rglob(MANIFEST)) and not any(copy.rglob("export.aug")):
        raise CannotRun(f"{shown_path(copy)} holds no August package to compare with")
    return earlier


def _compare(snapshot: Snapshot, package: Package, old: Descriptor, old_is_file: bool) -> list[Diagnostic]:
    path = package.root / DESCRIPTOR
    if not exists(snapshot, path):
        return lost_descriptor(old, Location(package.root / MANIFEST, 0, 0))
    new = read_descriptor(_readable(snapshot, path))
    # A faulty entry cannot be compared, and passing over it in silence would vouch for it.
    faults = [item for item in map(finding, new.faults) if item.severity is Severity.ERROR]
    return faults + breaks(old, new, old_is_file=old_is_file)


def _readable(snapshot: Snapshot, path: Path) -> Source:
    source = read(snapshot, path)
    if isinstance(source, Unreadable):
        raise CannotRun(f"{shown_path(path)} cannot be read: {source.reason}")
    return source


def _summary(against: str, compared: int, added: list[Package], found: list[Diagnostic]) -> str:
    lines = [f"{shown_path(item.root / DESCRIPTOR)} is new since {against}, so it breaks nothing." for item in added]
    if not compared:
        return "\n".join(lines) or "Found no descriptor to compare."
    counts = {rule.code.partition("/")[2]: sum(item.code == rule.code for item in found) for rule in (BINARY, SOURCE)}
    parts = [counted(count, f"{kind} break") for kind, count in counts.items() if count]
    others = tally([item for item in found if item.code not in (BINARY.code, SOURCE.code)])
    outcome = listing(filter(None, [*parts, others])) or "no breaking changes"
    return "\n".join([*lines, f"Compared {counted(compared, 'descriptor')} with {against}: {outcome}."])
