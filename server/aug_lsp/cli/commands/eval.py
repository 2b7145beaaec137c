"""`aug-lsp eval`."""

import argparse

from aug_lsp.cli import evaluating, options
from aug_lsp.cli.concluding import FORMATS_FOR_PEOPLE, conclude
from aug_lsp.host.evaluation.session import code_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the module whose names, private ones included, the code sees")
    parser.add_argument("code", metavar="CODE", help="statements; write `--` before code that starts with a minus")
    evaluating.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    path = evaluating.existing_module(snapshot, arguments.file)
    job = code_job(path, evaluating.code_source(snapshot, arguments.code))
    is_for_people = arguments.format in FORMATS_FOR_PEOPLE
    with evaluating.open_session(snapshot) as session:
        result = session.run(job, evaluating.own_streams() if is_for_people else None)
    value = None if result.result is None else result.result.full_text
    if is_for_people and value is not None:
        print(value, flush=True)
    return conclude(snapshot, path, result, arguments.format, "The code", {"value": value, "output": result.output})
