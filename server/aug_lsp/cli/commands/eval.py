"""`aug-lsp eval`."""

import argparse

from aug_lsp.cli import options, run_support
from aug_lsp.cli.run_report import FORMATS_FOR_PEOPLE, conclude
from aug_lsp.evaluation.session import code_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the module whose names, private ones included, the code sees")
    parser.add_argument("code", metavar="CODE", help="statements; write `--` before code that starts with a minus")
    run_support.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    path = run_support.existing_module(snapshot, arguments.file)
    job = code_job(path, run_support.code_source(snapshot, arguments.code))
    is_for_people = arguments.format in FORMATS_FOR_PEOPLE
    with run_support.session_for(snapshot, arguments, [path]) as session:
        result = session.run(job, run_support.own_streams() if is_for_people else None)
    value = None if result.result is None else result.result.full_text
    if is_for_people and value is not None:
        print(value, flush=True)
    return conclude(snapshot, path, result, arguments.format, "The code", {"value": value, "output": result.output})
