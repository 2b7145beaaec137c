"""The options that several commands share, and the snapshot that they describe."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.inputs import existing_file
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.settings import MAX_TIMEOUT, Settings, option_fault
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.catalogue import selector_fault

FORMATS = ("full", "concise", "json", "sarif", "github")
_BUILD_LISTS = (
    ("sources", "sources", "GLOB", "compile these C or C++ files into the library; quote the glob"),
    ("include", "include_folders", "DIR", "search this folder for headers"),
    ("define", "defines", "NAME[=VALUE]", "define this macro"),
    ("link", "link", "NAME", "link this library, named as in -l"),
    ("pkg-config", "pkg_config", "NAME", "compile and link with this pkg-config package"),
)
"""Each repeatable option of a build, with its field of `Settings`."""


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


def add_build_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("building", "As the settings of the same names. Those of lists are repeatable.")
    for key, field, metavar, text in _BUILD_LISTS:
        group.add_argument(
            f"--{key}", dest=field, action="append", type=partial(_setting, key), metavar=metavar, help=text
        )
    text = "run this shell command first, at the project's root; --library names its result"
    group.add_argument("--build", dest="build_command", type=partial(_setting, "build"), metavar="COMMAND", help=text)
    text = "compile `sources` with the address and undefined-behaviour sanitizers"
    group.add_argument("--sanitize", action="store_true", help=text)


def add_timeout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS", help="for one case or evaluation (default: 10)")


def open_snapshot(arguments: argparse.Namespace) -> Snapshot:
    """A snapshot in which the shared options that were given override every project's settings."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    overrides: dict[str, object] = {name: given[name] for name in ("strict", "timeout") if name in given}
    overrides |= {name: tuple(given[name]) for name in ("select", "ignore") if name in given}
    # What `--build` is going to make need not exist yet.
    to_path = _resolved if "build_command" in given else existing_file
    overrides |= {name: tuple(map(to_path, given[name])) for name in ("headers", "libraries") if name in given}
    if "build_command" in given or any(field in given for _, field, _, _ in _BUILD_LISTS):
        overrides["build_options"] = _build_options(given)
    return Snapshot(overrides)


def _build_options(given: dict[str, Any]) -> dict[Path | None, Settings]:
    """They are for the project that holds the first source, else for the one that holds the working directory."""
    from glob import escape

    from aug_lsp.project.sources import matching_sources

    for other, option in (("build_command", "--build"), ("libraries", "--library")):
        if "sources" in given and other in given:
            raise CannotRun(f"--sources and {option} both say where the library comes from; give one of them")
    snapshot, here = Snapshot(), Path.cwd().resolve()
    files: list[Path] = []
    for glob in given.get("sources", ()):
        if not (matches := matching_sources(snapshot, here, glob)):
            raise CannotRun(f"--sources {glob} matches no C or C++ file")
        files += matches
    chosen = Settings(
        sources=tuple(escape(str(file)) for file in files),
        include_folders=tuple(map(_resolved, given.get("include_folders", ()))),
        defines=tuple(given.get("defines", ())),
        link=tuple(str(_resolved(name)) if "/" in name else name for name in given.get("link", ())),
        pkg_config=tuple(given.get("pkg_config", ())),
        build_command=given.get("build_command"),
    )
    owner = (files and enclosing_package(snapshot, files[0].parent)) or enclosing_package(snapshot, here)
    return {owner.installed_in or owner.root if owner else None: chosen}


def _resolved(name: str) -> Path:
    return Path(os.path.realpath(name))


def _setting(key: str, text: str) -> str:
    if wanted := option_fault(key, text):
        raise argparse.ArgumentTypeError(f"`{text}` is wrong: the setting takes {wanted}")
    return text


def _selectors(text: str) -> list[str]:
    selectors = [part.strip() for part in text.split(",")]
    for fault in filter(None, map(selector_fault, selectors)):
        raise argparse.ArgumentTypeError(fault)
    return selectors


def seconds(text: str) -> float:
    try:
        if 0 < float(text) <= MAX_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a number of seconds above 0, {MAX_TIMEOUT:,} at most")
