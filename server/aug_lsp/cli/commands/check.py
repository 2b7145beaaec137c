"""`aug-lsp --check`."""

import argparse

from aug_lsp.cli import inputs, options
from aug_lsp.project.headers import expect_headers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_report_options(parser)
    options.add_search_options(parser)
    options.add_native_options(parser)
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument("--unsafe-fixes", action="store_true", help="apply the other fixes too; review the result")
    parser.add_argument("--diff", action="store_true", help="only show what fixing would change")


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    for name in arguments.paths:
        expect_headers(snapshot, inputs.existing_path(name))
    # Only now, so that libclang loads in its own process while this one imports the rules.
    from aug_lsp.cli.checking import check

    return check(snapshot, arguments)
