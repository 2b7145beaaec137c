"""`aug-lsp run`."""

import argparse
import sys
from contextlib import redirect_stdout

from aug_lsp.cli import evaluating, options
from aug_lsp.cli.errors import CannotRun
from aug_lsp.cli.report import Report, print_report
from aug_lsp.cli.terminal import printable
from aug_lsp.host.evaluation.session import main_job
from aug_lsp.project.layout import MAIN
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import is_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="the application (default: .)")
    text = "a word for the program's `arguments()`; repeatable"
    parser.add_argument("--argument", dest="words", action="append", default=[], metavar="WORD", help=text)
    evaluating.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    named = options.existing_path(arguments.folder)
    path = named if named.name == MAIN else named / MAIN
    if not is_file(snapshot, path):
        raise CannotRun(f"there is no {MAIN} in {arguments.folder}; `aug-lsp test` and `aug-lsp eval` run a library")
    path = evaluating.existing_module(snapshot, str(path))
    with evaluating.open_session(snapshot) as session:
        result = session.run(main_job(path, arguments.words), evaluating.own_streams())
    remarks = evaluating.library_remarks([result])
    # Standard output is the program's alone.
    with redirect_stdout(sys.stderr):
        if result.status != "passed":
            found = evaluating.shown_findings(snapshot, package_of(snapshot, path), [result])
            summary = "\n".join(["The program did not run to its end.", *remarks])
            extra = {"libraries": evaluating.library_records([result])}
            print_report(Report(snapshot, found, summary, extra), arguments.format)
        elif remarks:
            print(printable("\n".join(remarks), keep_lines=True))
    return result.exit_status or evaluating.EXIT_STATUS[result.status]
