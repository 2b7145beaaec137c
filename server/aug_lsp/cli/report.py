"""What a command found, and printing it in the chosen format."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location, Position
from aug_lsp.base.wording import counted, listing
from aug_lsp.cli.terminal import printable
from aug_lsp.project.snapshot import Snapshot, read_or_empty


class Report(Struct, frozen=True):
    snapshot: Snapshot
    diagnostics: Sequence[Diagnostic]
    summary: str
    """The closing line or lines, which say what was checked and how it went."""
    extra: Mapping[str, object] = {}
    """Further keys of the JSON report, such as `cases`."""

    def ends(self, location: Location) -> tuple[Position, Position]:
        """Where a location starts and ends, counting lines and code points from 1."""
        lines = read_or_empty(self.snapshot, location.path).lines
        start, end = lines.position(location.start), lines.position(location.end)
        return Position(start.line + 1, start.column + 1), Position(end.line + 1, end.column + 1)


def print_report(report: Report, format_name: str) -> None:
    """Prints a report with the `render(report)` of the format's module, which yields lines."""
    if not report.diagnostics and format_name == "full":
        # The usual outcome needs no format's module.
        sys.stdout.write(printable(report.summary, keep_lines=True) + "\n")
        return
    for line in import_module(f"aug_lsp.cli.formats.{format_name}").render(report):
        sys.stdout.write(line + "\n")


def tally(diagnostics: Sequence[Diagnostic], first: Sequence[str] = ()) -> str:
    """Counts findings in words, such as "2 errors and 1 warning", after those in `first`. Empty for none."""
    counts = Counter(item.severity for item in diagnostics)
    nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
    parts = (counted(counts[severity], noun) for severity, noun in nouns.items() if counts[severity])
    return listing([*first, *parts])


def fails(diagnostics: Sequence[Diagnostic], strict: bool) -> bool:
    failing = (Severity.ERROR, Severity.WARNING) if strict else (Severity.ERROR,)
    return any(item.severity in failing for item in diagnostics)
