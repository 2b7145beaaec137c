"""The options that several commands share, and the snapshot that they describe."""

import argparse
import os
from pathlib import Path

from aug_lsp.cli.errors import CannotRun
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.settings import MAX_TIMEOUT
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.catalogue import selector_fault

FORMATS = ("full", "concise", "json", "sarif", "github")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """For every command that prints findings."""
    parser.add_argument("--format", choices=FORMATS, default="full", help="how findings are printed (default: full)")
    for option, purpose in (("--select", "report only"), ("--ignore", "do not report")):
        text = f"{purpose} these codes or families; comma-separated and repeatable"
        parser.add_argument(option, action="extend", type=_selectors, metavar="CODES", help=text)
    parser.add_argument("--strict", action="store_true", default=None, help="fail on warnings too")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    """For every command that looks for projects under a folder."""
    text = "skip these paths, written as in .gitignore; repeatable"
    parser.add_argument("--exclude", action="append", metavar="GLOB", help=text)


def add_native_options(parser: argparse.ArgumentParser) -> None:
    for option, name, what in (("--header", "headers", "C header"), ("--library", "libraries", "built library")):
        text = f"use this {what} instead of searching for one; repeatable"
        parser.add_argument(option, dest=name, action="append", metavar="FILE", help=text)


def add_timeout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for one case or evaluation (default: 10)")


def open_snapshot(arguments: argparse.Namespace) -> Snapshot:
    """Whichever of the shared options were given override every project's settings."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    overrides: dict[str, object] = {name: given[name] for name in ("strict", "timeout") if name in given}
    overrides |= {name: tuple(given[name]) for name in ("select", "ignore") if name in given}
    overrides |= {name: tuple(map(_existing_file, given[name])) for name in ("headers", "libraries") if name in given}
    return Snapshot(overrides)


def select_packages(snapshot: Snapshot, arguments: argparse.Namespace, names: list[str]) -> list[Package]:
    """Each project once: those under the named folders, and those that hold the named files."""
    paths = [existing_path(name) for name in names or ["."]]
    globs = tuple(glob.removeprefix("./") for glob in getattr(arguments, "exclude", None) or ())
    # A glob speaks of the working directory, or of a named folder that lies outside it.
    here = Path.cwd().resolve()
    tops = dict.fromkeys([here, *(path for path in paths if path.is_dir() and not path.is_relative_to(here))])
    excluded = tuple(Patterns(top, globs) for top in tops) if globs else ()
    files = tuple(path for path in paths if not path.is_dir())
    snapshot.set_overrides({**snapshot.overrides, "named_files": files, "excluded_outright": excluded})
    found: list[Package] = []
    for path in paths:
        found += packages_under(snapshot, path) if path.is_dir() else [package_of(snapshot, path)]
    return list(dict.fromkeys(_consumer_of(snapshot, package) for package in found))


def existing_path(name: str) -> Path:
    """A path from the command line, resolved."""
    try:
        os.stat(name)
    except OSError as error:
        raise CannotRun(f"{name}: {error.strerror}") from None
    return Path(os.path.realpath(name))


def _existing_file(name: str) -> Path:
    path = existing_path(name)
    if path.is_dir():
        raise CannotRun(f"{name} is a folder, and a file is needed")
    return path


def _consumer_of(snapshot: Snapshot, package: Package) -> Package:
    """An installed package is checked as a part of the project that installed it."""
    return (package.installed_in and enclosing_package(snapshot, package.installed_in)) or package


def _selectors(text: str) -> list[str]:
    selectors = [part.strip() for part in text.split(",")]
    for fault in filter(None, map(selector_fault, selectors)):
        raise argparse.ArgumentTypeError(fault)
    return selectors


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= MAX_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a number of seconds above 0, {MAX_TIMEOUT:,} at most")
