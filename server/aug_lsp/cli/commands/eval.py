"""`aug-lsp eval`."""

import argparse
import sys

from aug_lsp.cli import evaluating, options
from aug_lsp.cli.report import Report, print_report
from aug_lsp.cli.terminal import printable
from aug_lsp.host.evaluation.session import code_job
from aug_lsp.project.packages import package_of

_FOR_PEOPLE = ("full", "concise")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the module whose names, private ones included, the code sees")
    parser.add_argument("code", metavar="CODE", help="statements; write `--` before code that starts with a minus")
    evaluating.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    path = evaluating.existing_module(snapshot, arguments.file)
    job = code_job(path, evaluating.code_source(snapshot, arguments.code))
    is_for_people = arguments.format in _FOR_PEOPLE
    with evaluating.open_session(snapshot) as session:
        result = session.run(job, evaluating.own_streams() if is_for_people else None)
    value = None if result.result is None else result.result.full_text
    remarks = "\n".join(evaluating.library_remarks([result]))
    if is_for_people and result.status == "passed":
        if value is not None:
            print(value, flush=True)
        if remarks:
            print(printable(remarks, keep_lines=True), file=sys.stderr)
    else:
        found = evaluating.shown_findings(snapshot, package_of(snapshot, path), [result])
        extra = {"value": value, "output": result.output, "libraries": evaluating.library_records([result])}
        summary = "" if result.status == "passed" else "The code did not run to its end.\n"
        print_report(Report(snapshot, found, f"{summary}{remarks}".rstrip(), extra), arguments.format)
    return result.exit_status or evaluating.EXIT_STATUS[result.status]
