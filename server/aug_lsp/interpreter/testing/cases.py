"""A file's test cases and `// >>>` examples, found without running anything."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from aug_lsp.base.edits import Edit, insert, replace
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.syntax import nodes
from aug_lsp.syntax.examples import ExampleLine, ExampleLines, examples_in


class TestCase(Struct, frozen=True):
    id: str
    location: Location
    """The case's title."""
    suite: nodes.TestSuite
    group: nodes.TestGroup
    node: nodes.TestCase
    row: nodes.Expression | None = None


class Example(Struct, frozen=True):
    """Adjacent `// >>>` lines, which share a scope."""

    id: str
    location: Location
    """The example's first line."""
    lines: ExampleLines


Case = TestCase | Example


@query
def cases_in(snapshot: Snapshot, path: Path) -> tuple[Case, ...]:
    """A file's cases in source order. Each row of a table test is a separate case."""
    parsed = module(snapshot, path)
    file = path.relative_to(package_of(snapshot, path).root).as_posix()
    found: list[Case] = list(_tests(parsed, file))
    for lines in examples_in(parsed):
        number = parsed.source.lines.line_at(lines[0].code.start) + 1
        found.append(Example(f"{file}:example:{number}", lines[0].code, lines))
    return tuple(sorted(found, key=lambda case: case.location.start))


def written_name(case: Case) -> str:
    """A case as its author knows it, for use in a sentence. Its id has escapes, and more than fits in a message."""
    last_part = case.id.rpartition(":")[2]
    if isinstance(case, Example):
        return f"the example on line {last_part}"
    title = f'"{case.node.title.text}"'
    return title if case.row is None else f"row {last_part} of {title}"


def write_expected(source: Source, line: ExampleLine, text: str) -> Edit:
    """The edit that makes `text` the line's expected value."""
    if line.expected is not None:
        return replace(source, line.expected, text)
    end = source.lines.end(source.lines.line_at(line.code.start))
    return insert(source, end, f"\n{source.indentation(line.code.start)}// {text}")


def _tests(parsed: nodes.Module, file: str) -> Iterator[TestCase]:
    for suite in parsed.items:
        if not isinstance(suite, nodes.TestSuite):
            continue
        for group in suite.groups:
            for node in group.cases:
                # The compiler writes type arguments without spaces. They tell a generic class's suites apart.
                names = (spelt(suite.subject).replace(", ", ","), group.title.text, node.title.text)
                name = ":".join([file, *(quote(text, safe="!*'()", errors="replace") for text in names)])
                place = parsed.source.locate(node.title)
                if not isinstance(node.rows, nodes.Collection):
                    yield TestCase(name, place, suite, group, node)
                    continue
                for number, row in enumerate(node.rows.items, 1):
                    yield TestCase(f"{name}:{number}", place, suite, group, node, row)
