"""`aug-lsp run`."""

import argparse
import sys
from contextlib import redirect_stdout

from aug_lsp.cli import inputs, options, run_support
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.run_report import conclude
from aug_lsp.evaluation.session import main_job
from aug_lsp.project.layout import MAIN
from aug_lsp.project.snapshot import is_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="the application (default: .)")
    text = "a word for the program's `arguments()`; repeatable"
    parser.add_argument("--argument", dest="words", action="append", default=[], metavar="WORD", help=text)
    run_support.add_audit_option(parser)
    run_support.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    named = inputs.existing_path(arguments.folder)
    path = named if named.name == MAIN else named / MAIN
    if not is_file(snapshot, path):
        raise CannotRun(f"there is no {MAIN} in {arguments.folder}; `aug-lsp test` and `aug-lsp eval` run a library")
    path = run_support.existing_module(snapshot, str(path))
    with run_support.session_for(snapshot, arguments, [path]) as session:
        job, streams = main_job(path, arguments.words), run_support.own_streams()
        if arguments.audit:
            from aug_lsp.cli.audit_support import audit_program

            result, audited = audit_program(snapshot, session, job, streams)
        else:
            result, audited = session.run(job, streams), None
    # Standard output is the program's alone.
    with redirect_stdout(sys.stderr):
        return conclude(snapshot, path, result, arguments.format, "The program", {}, audited)
