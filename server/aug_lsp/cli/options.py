"""The options that several commands share, and the snapshot that they describe."""

import argparse

from aug_lsp.cli.inputs import existing_file
from aug_lsp.project.settings import MAX_TIMEOUT
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.catalogue import selector_fault

FORMATS = ("full", "concise", "json", "sarif", "github")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options of every command that prints findings."""
    parser.add_argument("--format", choices=FORMATS, default="full", help="how findings are printed (default: full)")
    for option, purpose in (("--select", "report only"), ("--ignore", "do not report")):
        text = f"{purpose} these codes or families; comma-separated and repeatable"
        parser.add_argument(option, action="extend", type=_selectors, metavar="CODES", help=text)
    parser.add_argument("--strict", action="store_true", default=None, help="fail on warnings too")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options of every command that searches folders for projects."""
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="folders or files (default: .)")
    text = "skip these paths, written as in .gitignore; repeatable"
    parser.add_argument("--exclude", action="append", default=[], metavar="GLOB", help=text)


def add_native_options(parser: argparse.ArgumentParser) -> None:
    for option, name, what in (("--header", "headers", "C header"), ("--library", "libraries", "built library")):
        text = f"use this {what} instead of searching for one; repeatable"
        parser.add_argument(option, dest=name, action="append", metavar="FILE", help=text)


def add_timeout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for one case or evaluation (default: 10)")


def open_snapshot(arguments: argparse.Namespace) -> Snapshot:
    """A snapshot in which the shared options that were given override every project's settings."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    overrides: dict[str, object] = {name: given[name] for name in ("strict", "timeout") if name in given}
    overrides |= {name: tuple(given[name]) for name in ("select", "ignore") if name in given}
    overrides |= {name: tuple(map(existing_file, given[name])) for name in ("headers", "libraries") if name in given}
    return Snapshot(overrides)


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
