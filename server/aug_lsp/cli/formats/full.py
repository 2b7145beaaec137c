"""Each finding with an excerpt of every side, carets under the exact tokens, and its fixes."""

import sys
import unicodedata
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.text import Location
from aug_lsp.cli.formats.concise import COLOURS, headline, place
from aug_lsp.cli.report import Report
from aug_lsp.cli.terminal import Palette, printable
from aug_lsp.project.snapshot import read_or_empty

MAX_SHOWN = 500
_MAX_NOTES = 12
_BYTES_AROUND = 100
"""How much of a long line, such as a descriptor written on one, is shown on each side of the carets."""


def render(report: Report) -> Iterator[str]:
    palette = Palette(sys.stdout)
    for finding in report.diagnostics[:MAX_SHOWN]:
        yield from _finding(report, finding, palette)
        yield ""
    if len(report.diagnostics) > MAX_SHOWN:
        yield f"{len(report.diagnostics) - MAX_SHOWN:,} more are not shown; `--format concise` lists them all."
    yield printable(report.summary, keep_lines=True)


def _finding(report: Report, finding: Diagnostic, palette: Palette) -> Iterator[str]:
    sides = [(finding.location, "", COLOURS[finding.severity])]
    sides += [(note.location, note.message, "blue") for note in finding.related[:_MAX_NOTES]]
    margin = " " * max(len(str(report.ends(location)[0].line)) for location, _, _ in sides)
    yield headline(finding, palette)
    for index, (location, label, colour) in enumerate(sides):
        yield f"{margin}{palette.paint('blue', ':::' if index else '-->')} {place(report, location)}"
        before, marked, after = _excerpt(report, location)
        if not (before or marked or after or label):
            continue
        number = str(report.ends(location)[0].line).rjust(len(margin))
        carets = f"{'^' * max(_width(marked), 1)} {printable(label)}".rstrip()
        yield f"{palette.paint('blue', f'{number} |')} {before}{marked}{after}".rstrip()
        yield f"{palette.paint('blue', f'{margin} |')} {' ' * _width(before)}{palette.paint(colour, carets)}"
    for kind, text in _remarks(finding):
        first, *more = printable(text, keep_lines=True).split("\n")
        yield f"{margin} {palette.paint('blue', '=')} {palette.paint('bold', kind)}: {first}"
        yield from (f"{margin}   {' ' * len(kind)}  {line}" for line in more)


def _remarks(finding: Diagnostic) -> Iterator[tuple[str, str]]:
    if len(finding.related) > _MAX_NOTES:
        yield "note", f"{len(finding.related) - _MAX_NOTES:,} more places are not shown"
    if finding.help:
        yield "help", finding.help
    for fix in finding.fixes:
        yield "fix" if fix.safe else "fix (unsafe)", fix.title


def _excerpt(report: Report, location: Location) -> tuple[str, str, str]:
    """Splits a location's first line into the text before the carets, above them and after them."""
    source = read_or_empty(report.snapshot, location.path)
    line = source.lines.line_at(location.start)
    first, last = source.lines.start(line), source.lines.end(line)
    start = min(max(location.start, first), last)
    end = min(max(location.end, start), last, start + 2 * _BYTES_AROUND)
    left, right = max(first, start - _BYTES_AROUND), min(last, end + _BYTES_AROUND)
    # A cut must not fall inside a character.
    while left < start and left > first and source.data[left] & 0xC0 == 0x80:
        left += 1
    while end < right < last and source.data[right] & 0xC0 == 0x80:
        right -= 1
    before, marked, after = (
        printable(source.data[low:high].decode("utf-8", "replace").replace("\t", "    "))
        for low, high in ((left, start), (start, end), (end, right))
    )
    return "..." * (left > first) + before, marked, after + "..." * (right < last)


def _width(text: str) -> int:
    """How many terminal cells the text takes."""
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)
