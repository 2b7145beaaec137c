"""`aug-lsp test`."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import closest, counted, did_you_mean, listing
from aug_lsp.cli import inputs, options, run_support
from aug_lsp.cli.exit_status import CLEAN, COULD_NOT_RUN, FAILED, CannotRun
from aug_lsp.cli.report import Report, fails, print_report
from aug_lsp.cli.run_report import stand_ins
from aug_lsp.cli.terminal import Palette, printable, shown_path
from aug_lsp.evaluation.results import CaseResult, Status
from aug_lsp.evaluation.session import case_job
from aug_lsp.interpreter.testing.cases import Case, cases_in
from aug_lsp.project.discovery import exclusions
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.selection import selected
from aug_lsp.rules.syntax.parse_errors import check_syntax

_COLOURS: dict[Status, str] = {"passed": "green", "failed": "red", "unsupported": "yellow"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "run only the cases whose id holds this text; repeatable"
    parser.add_argument("--case", dest="filters", action="append", default=[], metavar="ID", help=text)
    modes = parser.add_mutually_exclusive_group()
    run_support.add_audit_option(modes)
    modes.add_argument(
        "--debugger", metavar="COMMAND", help="run one case under gdb or lldb, with any options of theirs"
    )
    options.add_search_options(parser)
    run_support.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    named = [_folder_or_module(snapshot, name) for name in arguments.paths]
    packages = inputs.select_packages(snapshot, arguments.paths, arguments.exclude)
    files = {package: _files(snapshot, package, named) for package in packages}
    homes = {path: package for package, paths in files.items() for path in paths}
    cases = _filtered([case for path in homes for case in cases_in(snapshot, path)], arguments.filters)
    with run_support.session_for(snapshot, arguments, [case.location.path for case in cases]) as session:
        if arguments.debugger is not None:
            from aug_lsp.cli.debugging import debug

            # An id in full means that case alone, even if it begins another's.
            exact = [case for case in cases if case.id in arguments.filters]
            return debug(snapshot, session, exact or cases, arguments.debugger, arguments.format)
        for case in cases:
            session.prepare(case.location.path)
        audit = None
        if arguments.audit and cases:
            from aug_lsp.cli.audit_support import Audit

            audit = Audit(snapshot, session, homes)
        results = _run_all(cases, audit.run if audit else lambda case: session.run(case_job(snapshot, case)))
        breaches = {package: audit.finish(package) for package in packages} if audit else {}
    if cases:
        print(file=sys.stderr, flush=True)
    ran = [(case.location.path, result) for case, result in zip(cases, results, strict=True)]
    found: list[Diagnostic] = []
    failed = False
    for package, paths in files.items():
        own = [result for path, result in ran if homes[path] == package]
        # A test that does not parse yields no case, so its syntax error is reported instead.
        problems = (item for path in paths for item in check_syntax(Context(snapshot, path)))
        unparsed = list(selected(snapshot, package, problems))
        broken = list(selected(snapshot, package, breaches.get(package, ())))
        found += unparsed + _not_caused_by(unparsed, run_support.shown_findings(snapshot, package, own)) + broken
        strict = settings(snapshot, package.root).strict
        bad = ("failed", "unsupported") if strict else ("failed",)
        failed |= any(result.status in bad for result in own) or fails(unparsed + broken, strict)
    records = [
        {"id": result.id, "status": result.status, "path": shown_path(path), "output": result.output}
        for path, result in ran
    ]
    extra: dict[str, object] = {"cases": records, "libraries": run_support.library_records(results)}
    tested = dict.fromkeys(homes[path] for path, _ in ran)
    remarks = dict.fromkeys(line for package in tested for line in stand_ins(snapshot, package))
    summary = "\n".join([*remarks, _summary(results)])
    if not cases and (arguments.strict or any(settings(snapshot, package.root).strict for package in packages)):
        summary += " A strict run needs at least one."
        failed = True
    if audit:
        extra["audit"] = audit.coverage.record()
        summary += "\n" + audit.summary(found)
    print_report(Report(snapshot, list(dict.fromkeys(found)), summary, extra), arguments.format)
    if results and all(result.status == "unsupported" for result in results):
        return COULD_NOT_RUN
    return FAILED if failed else CLEAN


def _not_caused_by(unparsed: Sequence[Diagnostic], found: Sequence[Diagnostic]) -> list[Diagnostic]:
    causes = {item.location for item in unparsed}
    return [item for item in found if causes.isdisjoint([item.location, *(note.location for note in item.related)])]


def _folder_or_module(snapshot: Snapshot, name: str) -> Path:
    """Refuses a path that is neither a folder nor an August file: it has no cases, so the run would pass."""
    path = inputs.existing_path(name)
    return path if path.is_dir() else run_support.existing_module(snapshot, name)


def _files(snapshot: Snapshot, package: Package, named: Sequence[Path]) -> list[Path]:
    """The package's modules to run. Naming a file or folder inside a project selects only that part."""
    excluded = exclusions(snapshot, package.root)
    return [
        run_support.existing_module(snapshot, shown_path(path))
        for path in source_tree(snapshot, package).modules
        if any(path.is_relative_to(top) for top in named)
        and (path in named or not any(patterns.verdict(path) for patterns in excluded))
    ]


def _filtered(cases: list[Case], filters: Sequence[str]) -> list[Case]:
    def fits(case: Case, text: str) -> bool:
        return text in case.id or text in unquote(case.id)

    for text in filters:
        if not any(fits(case, text) for case in cases):
            names = {name for case in cases for name in (case.id, *unquote(case.id).split(":"))}
            raise CannotRun(f"no case has `{text}` in its id{did_you_mean(closest(text, names))}")
    return [case for case in cases if not filters or any(fits(case, text) for text in filters)]


def _run_all(cases: Sequence[Case], run_case: Callable[[Case], CaseResult]) -> list[CaseResult]:
    """Runs the cases, with progress on standard error. Each is named before it runs, to show a slow one."""
    palette, results = Palette(sys.stderr), []
    for number, case in enumerate(cases, 1):
        count = palette.paint("dim", f"[{number:>{len(str(len(cases)))}}/{len(cases)}]")
        print(f"{count} {printable(case.id)} ... ", end="", file=sys.stderr, flush=True)
        results.append(result := run_case(case))
        print(palette.paint(_COLOURS[result.status], result.status), file=sys.stderr, flush=True)
    return results


def _summary(results: Sequence[CaseResult]) -> str:
    if not results:
        return "Found no test case or example to run."
    counts = Counter(result.status for result in results)
    outcome = listing(f"{counts[status]:,} {status}" for status in _COLOURS if counts[status])
    return "\n".join([*run_support.library_remarks(results), f"Ran {counted(len(results), 'case')}: {outcome}."])
