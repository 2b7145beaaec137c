"""What silences a finding: `select`, `ignore`, `exclude` and ignore comments."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.project.discovery import exclusions
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.packages import Package, module
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

_IGNORE = r"(?://|#)\s*aug-lsp:\s*ignore\[([^\]]*)\]"


class IgnoreComment(Struct, frozen=True):
    location: Location
    selectors: tuple[str, ...]
    start: int
    end: int
    """`start` and `end` bound the bytes that the comment silences."""


def selected(snapshot: Snapshot, package: Package, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    chosen = settings(snapshot, package.root)
    excluded = exclusions(snapshot, package.root)
    for finding in findings:
        path = finding.location.path
        # A misspelt `select` would otherwise hide everything, its own finding included.
        is_selected = not chosen.select or matches(finding, chosen.select) or path.name == SETTINGS
        if not is_selected or matches(finding, chosen.ignore):
            continue
        is_named = path in chosen.named_files or path == package.only
        if not is_named and any(patterns.verdict(path) for patterns in excluded):
            continue
        if path.suffix != ".aug" or not is_silenced(snapshot, finding):
            yield finding


def matches(finding: Diagnostic, selectors: tuple[str, ...]) -> bool:
    return finding.code in selectors or finding.family in selectors


@query
def ignore_comments(snapshot: Snapshot, path: Path) -> tuple[IgnoreComment, ...]:
    """A comment after code silences its line; one on a line of its own, the declaration or statement under it."""
    parsed = module(snapshot, path)
    likely = (comment for comment in parsed.comments if "aug-lsp:" in comment.text)
    marked = [(comment, found) for comment in likely if (found := re.search(_IGNORE, comment.text))]
    if not marked:
        return ()
    source, lines = parsed.source, parsed.source.lines
    units = _units(parsed)
    comments = []
    for comment, found in marked:
        line = lines.line_at(comment.start)
        start, end = lines.start(line), lines.end(line)
        below = bisect_left(units, comment.end, key=lambda unit: unit.start)
        if not source.data[start : comment.start].strip() and below < len(units):
            end = max(units[below].end, lines.end(lines.line_at(units[below].start)))
        selectors = tuple(part.strip() for part in found[1].split(","))
        comments.append(IgnoreComment(source.locate(comment), selectors, start, end))
    return tuple(comments)


def _units(parsed: nodes.Module) -> list[nodes.Node]:
    """Every node by its start, the largest first among those that start together."""
    return sorted((node for item in parsed.items for node in walk(item)), key=lambda node: (node.start, -node.end))


def is_silenced(snapshot: Snapshot, finding: Diagnostic, path: Path | None = None) -> bool:
    """Whether an ignore comment covers it. `path` is the module with the comments, if not the finding's own file."""
    ranges, offset = _silenced_ranges(snapshot, path or finding.location.path), finding.location.start
    for own in (ranges.get(finding.code, []), ranges.get(finding.family, [])):
        index = bisect_right(own, offset, key=lambda span: span[0])
        if index and offset <= own[index - 1][1]:
            return True
    return False


@query
def _silenced_ranges(snapshot: Snapshot, path: Path) -> Mapping[str, list[tuple[int, int]]]:
    """Each selector's sorted byte ranges. Each end is the largest so far, so that one binary search is enough."""
    ranges: dict[str, list[tuple[int, int]]] = {}
    for comment in ignore_comments(snapshot, path):
        for selector in comment.selectors:
            own = ranges.setdefault(selector, [])
            own.append((comment.start, max(comment.end, own[-1][1] if own else 0)))
    return ranges
