"""GitHub Actions workflow commands, which become annotations on a pull request."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.cli.formats.paths import repository_path
from aug_lsp.cli.report import Report
from aug_lsp.cli.terminal import printable

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}


def render(report: Report) -> Iterator[str]:
    for finding in report.diagnostics:
        yield _annotation(report, finding)
    # The runner obeys `::` at the start of a line, and its older `##[` anywhere.
    summary = printable(report.summary.replace("\n", " ")).replace("##[", "# #[")
    yield f"aug-lsp: {summary}"


def _annotation(report: Report, finding: Diagnostic) -> str:
    start, end = report.ends(finding.location)
    path = repository_path(report.snapshot, finding.location.path)
    properties = {"file": path, "line": start.line, "endLine": end.line}
    # GitHub refuses columns on an annotation of several lines.
    if start.line == end.line:
        properties |= {"col": start.column, "endColumn": end.column}
    properties["title"] = f"aug-lsp ({finding.code})"
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    lines = [finding.message, *(f"{_place(report, note.location)}: {note.message}" for note in finding.related)]
    text = "\n".join([*lines, finding.help] if finding.help else lines)
    return f"::{_LEVELS[finding.severity]} {listed}::{_data(text)}"


def _place(report: Report, location: Location) -> str:
    start, _ = report.ends(location)
    return f"{printable(repository_path(report.snapshot, location.path))}:{start.line}:{start.column}"


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
