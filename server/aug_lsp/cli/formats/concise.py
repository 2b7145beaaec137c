"""One line for each finding."""

import sys
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.cli.report import Report
from aug_lsp.cli.terminal import Palette, printable, shown_path

COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}


def render(report: Report) -> Iterator[str]:
    palette = Palette(sys.stdout)
    for finding in report.diagnostics:
        yield f"{place(report, finding.location)}: {headline(finding, palette)}"
    yield printable(report.summary, keep_lines=True)


def place(report: Report, location: Location) -> str:
    start, _ = report.ends(location)
    return f"{printable(shown_path(location.path))}:{start.line}:{start.column}"


def headline(finding: Diagnostic, palette: Palette) -> str:
    label = palette.paint(COLOURS[finding.severity], f"{finding.severity}[{finding.code}]")
    return f"{label}: {palette.paint('bold', printable(finding.message))}"
