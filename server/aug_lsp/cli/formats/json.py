"""The report for programs. Keys may be added to it, but none is ever changed or removed."""

import json
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.text import Location
from aug_lsp.cli.report import Report
from aug_lsp.cli.terminal import shown_path


def render(report: Report) -> Iterator[str]:
    diagnostics = [_finding(report, finding) for finding in report.diagnostics]
    yield json.dumps({"version": 1, "diagnostics": diagnostics, **report.extra, "summary": report.summary}, indent=2)


def _finding(report: Report, finding: Diagnostic) -> dict[str, object]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        **_place(report, finding.location),
        "help": finding.help,
        "related": [{"message": note.message, **_place(report, note.location)} for note in finding.related],
        "fixes": [{"title": fix.title, "safe": fix.safe} for fix in finding.fixes],
    }


def _place(report: Report, location: Location) -> dict[str, object]:
    start, end = ({"line": side.line, "column": side.column} for side in report.ends(location))
    return {"path": shown_path(location.path), "start": start, "end": end}
