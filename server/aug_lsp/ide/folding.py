"""The parts of a source file, a descriptor or a manifest that can be folded away."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.ide.results import Fold
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\\n]++|\\.)*+"?)*+(?:([\[{])|([\]}])|\Z)')
_FOLDED = (
    nodes.Block | nodes.Match | nodes.MatchExpression | nodes.TestSuite | nodes.TestGroup | nodes.Composition
    | nodes.Parameters | nodes.Call | nodes.Collection | nodes.MapLiteral | nodes.Markup
)  # fmt: skip


def folding_ranges(snapshot: Snapshot, path: Path) -> list[Fold]:
    source = read(snapshot, path)
    if not isinstance(source, Source) or path.suffix not in (".aug", ".json"):
        return []
    if path.suffix == ".json":
        return _in_json(source.data)
    lines = source.editor_lines
    by_line: dict[int, Fold] = {}
    for fold in sorted(_in_module(module(snapshot, path)), key=lambda fold: (fold.start, -fold.end)):
        first, last = lines.line_at(fold.start), lines.line_at(fold.end)
        # A closing bracket that begins its line stays in view, with whatever follows it.
        is_bracket = source.data[lines.start(last) : fold.end].strip() in (b")", b"]", b"}")
        if is_bracket and len(source.indentation(fold.end)) <= len(source.indentation(fold.start)):
            last -= 1
        if first < last:
            by_line.setdefault(first, Fold(fold.start, lines.end(last), fold.kind))
    return list(by_line.values())


def _in_module(parsed: nodes.Module) -> Iterator[Fold]:
    for node in walk(parsed):
        if isinstance(node, nodes.Class | nodes.Interface):
            yield Fold(node.name.start, node.end)
        elif isinstance(node, _FOLDED):
            yield Fold(node.start, node.end)
    for is_import, group in groupby(parsed.items, key=lambda item: isinstance(item, nodes.Import)):
        if is_import:
            imports = list(group)
            yield Fold(imports[0].start, imports[-1].end, "imports")
    yield from _comments(parsed)


def _comments(parsed: nodes.Module) -> list[Fold]:
    """Line comments that stand alone on adjacent lines fold together."""
    source = parsed.source
    folds: list[Fold] = []
    continues_at = -1
    for comment in parsed.comments:
        line = source.lines.line_at(comment.start)
        is_alone = not comment.text.startswith("/*") and source.begins_line(comment.start)
        start = folds.pop().start if is_alone and line == continues_at else comment.start
        folds.append(Fold(start, comment.end, "comment"))
        continues_at = line + 1 if is_alone else -1
    return folds


def _in_json(data: bytes) -> list[Fold]:
    """Folds JSON by its brackets alone, to survive syntax errors. Keeps the outermost fold of each line."""
    opened: list[int] = []
    by_line_end: dict[int, Fold] = {}
    for found in _NEXT_BRACKET.finditer(data):
        if found[1]:
            opened.append(found.start(1))
        elif found[2] and opened:
            start, closer = opened.pop(), found.start(2)
            end = found.start() + len(data[found.start() : closer].rstrip())
            if (line_end := data.find(b"\n", start, end)) >= 0:
                by_line_end[line_end] = Fold(start, end)
    return [fold for _, fold in sorted(by_line_end.items())]
