"""`aug-lsp --check`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aug_lsp.base.cancellation import Interrupted, cancellable
from aug_lsp.project.header_search import expect_headers
from aug_lsp.project.snapshot import Snapshot

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from aug_lsp.project.packages import Package


def add_arguments(parser: "ArgumentParser") -> None:
    from aug_lsp.cli import options

    options.add_report_options(parser)
    options.add_search_options(parser)
    options.add_native_options(parser)
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument("--unsafe-fixes", action="store_true", help="apply the other fixes too; review the result")
    parser.add_argument("--diff", action="store_true", help="only show what fixing would change")


def run(arguments: "Namespace") -> int:
    from aug_lsp.cli.options import open_snapshot

    return _check(
        open_snapshot(arguments),
        arguments.paths,
        exclude=arguments.exclude,
        format_name=arguments.format,
        fix=arguments.fix,
        unsafe_fixes=arguments.unsafe_fixes,
        diff=arguments.diff,
    )


def run_without_options(paths: Sequence[str]) -> int:
    return _check(Snapshot(), paths or ["."])


def _check(snapshot: Snapshot, paths: Sequence[str], exclude: Sequence[str] = (), **options: Any) -> int:
    """libclang loads and reads in a process of its own. Each import here waits until that process has work to do."""
    expects_c = [expect_headers(snapshot, Path(os.path.realpath(name))) for name in paths]
    from aug_lsp.cli.inputs import select_packages

    packages = select_packages(snapshot, paths, exclude)
    if packages and any(expects_c):
        _begin_reading_c(snapshot, packages[0])
    from aug_lsp.cli.checking import check

    return check(snapshot, packages, **options)


def _begin_reading_c(snapshot: Snapshot, package: "Package") -> None:
    """Sends libclang the check's first request, and does not wait. The check takes the reply when it asks the same."""
    from aug_lsp.contract.header.isolation import is_reading
    from aug_lsp.project.headers import header_files
    from aug_lsp.project.native_code import adapter_sources

    if not package.is_editable:
        return
    with suppress(Interrupted), cancellable(when=is_reading):
        if adapter_sources(snapshot, package):
            from aug_lsp.semantics.native.headers.sources import source_report

            source_report(snapshot, package)
        elif header_files(snapshot, package):
            from aug_lsp.semantics.native.headers.report import header_report

            header_report(snapshot, package)
