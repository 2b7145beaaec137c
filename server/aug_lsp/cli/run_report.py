"""Prints the outcome of `eval` and `run`, and picks their exit status."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from aug_lsp.cli import run_support
from aug_lsp.cli.exit_status import FAILED
from aug_lsp.cli.report import Report, fails, print_report
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.project.dependencies import folders_in_place
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot

FORMATS_FOR_PEOPLE = ("full", "concise")


def conclude(
    snapshot: Snapshot,
    path: Path,
    result: CaseResult,
    format_name: str,
    subject: str,
    extra: Mapping[str, object],
    audited: Report | None = None,
) -> int:
    """Print what there is to report, and return the exit status. `subject` is what ran, as in "The program".

    `audited` has an audit's findings, summary and keys, which are added.
    """
    lines = [*stand_ins(snapshot, package_of(snapshot, path)), *run_support.library_remarks([result])]
    package, status = package_of(snapshot, path), result.exit_status or run_support.EXIT_STATUS[result.status]
    found = run_support.shown_findings(snapshot, package, [result])
    if result.status != "passed":
        lines.insert(0, f"{subject} did not run to its end{'' if found else '; `select` or `ignore` hides why'}.")
    elif format_name not in FORMATS_FOR_PEOPLE:
        value = "" if result.result is None else f", and gave `{result.result.full_text}`"
        lines.insert(0, f"{subject} ran to its end{value}.")
    if audited is not None:
        found, extra = [*found, *audited.diagnostics], {**extra, **audited.extra}
        lines.append(audited.summary)
        if fails(audited.diagnostics, settings(snapshot, package.root).strict):
            status = result.exit_status or FAILED
    if result.status != "passed" or format_name not in FORMATS_FOR_PEOPLE:
        keys = {**extra, "libraries": run_support.library_records([result])}
        print_report(Report(snapshot, found, "\n".join(lines), keys), format_name)
    elif found:
        # Standard output holds the value of code that ran to its end, and nothing else.
        with redirect_stdout(sys.stderr):
            print_report(Report(snapshot, found, "\n".join(lines), {}), format_name)
    elif lines:
        print(printable("\n".join(lines), keep_lines=True), file=sys.stderr)
    return status


def stand_ins(snapshot: Snapshot, package: Package) -> list[str]:
    """A sentence for each published address that the package in the same repository stands in for."""
    return [
        f"Used the package in {shown_path(folder.package.root)} for {named.specifier}, which is not installed."
        for named, folder in folders_in_place(snapshot, package).items()
        if folder.found_by == "repository"
    ]
