"""A file's test cases and `// >>>` examples, found without running anything."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct, structs

from aug_lsp.base.edits import Edit, insert, replace
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes

_PROMPT = re.compile(r"//[ \t]*>>>(?: |$)")
_EXPECTED = re.compile(r"//[ \t]*(?=\S)(?!aug-lsp:)")


class TestCase(Struct, frozen=True):
    id: str
    location: Location
    """Its title."""
    suite: nodes.TestSuite
    group: nodes.TestGroup
    node: nodes.TestCase
    row: nodes.Expression | None = None


class ExampleLine(Struct, frozen=True):
    code: Location
    """From after the prompt to the end of the line."""
    expected: Location | None = None
    """The text of the comment below, without its marker."""


class Example(Struct, frozen=True):
    """Adjacent `// >>>` lines, which share a scope."""

    id: str
    location: Location
    """Its first line."""
    lines: tuple[ExampleLine, ...]


Case = TestCase | Example


@query
def cases_in(snapshot: Snapshot, path: Path) -> tuple[Case, ...]:
    """In source order. Each row of a test is a case of its own."""
    parsed = module(snapshot, path)
    file = path.relative_to(package_of(snapshot, path).root).as_posix()
    found: list[Case] = [*_tests(parsed, file), *_examples(parsed, file)]
    return tuple(sorted(found, key=lambda case: case.location.start))


def write_expected(source: Source, line: ExampleLine, text: str) -> Edit:
    """The edit that makes `text` the line's expected value."""
    if line.expected is not None:
        return replace(source, line.expected, text)
    end = source.lines.end(source.lines.line_at(line.code.start))
    return insert(source, end, f"\n{source.indentation(line.code.start)}// {text}")


def example_source(source: Source, example: Example) -> Source:
    """The example's code alone, each byte at the offset it has in the file."""
    data = bytearray(b" " * example.lines[-1].code.end)
    for line in example.lines:
        data[line.code.start : line.code.end] = source.data[line.code.start : line.code.end]
        if line_start := source.lines.start(source.lines.line_at(line.code.start)):
            data[line_start - 1] = ord("\n")
        # The marker's width must not count as indentation, but what follows the prompt does.
        prompt_width = line.code.start - line_start
        first = example.lines[0].code.start
        surplus = prompt_width - (first - source.lines.start(source.lines.line_at(first)))
        if surplus > 0:
            data[line_start + surplus - 1] = ord("\n")
    return Source(source.path, bytes(data))


def _tests(parsed: nodes.Module, file: str) -> Iterator[TestCase]:
    for suite in parsed.items:
        if not isinstance(suite, nodes.TestSuite):
            continue
        for group in suite.groups:
            for node in group.cases:
                names = (suite.subject.name.text, group.title.text, node.title.text)
                name = ":".join([file, *(quote(text, safe="!*'()", errors="replace") for text in names)])
                place = parsed.source.locate(node.title)
                if not isinstance(node.rows, nodes.Collection):
                    yield TestCase(name, place, suite, group, node)
                    continue
                for number, row in enumerate(node.rows.items, 1):
                    yield TestCase(f"{name}:{number}", place, suite, group, node, row)


def _examples(parsed: nodes.Module, file: str) -> Iterator[Example]:
    source = parsed.source
    if b">>>" not in source.data:
        return
    runs: list[list[ExampleLine]] = []
    next_line = -1
    for comment in parsed.comments:
        line = source.lines.line_at(comment.start)
        if source.data[source.lines.start(line) : comment.start].strip():
            continue
        end = comment.start + len(source.data[comment.start : comment.end].rstrip())
        text = source.text(Location(source.path, comment.start, end))
        if prompt := _PROMPT.match(text):
            if line != next_line:
                runs.append([])
            runs[-1].append(ExampleLine(Location(source.path, comment.start + prompt.end(), end)))
            next_line = line + 1
        elif line == next_line and runs[-1][-1].expected is None and (marker := _EXPECTED.match(text)):
            expected = Location(source.path, comment.start + marker.end(), end)
            runs[-1][-1] = structs.replace(runs[-1][-1], expected=expected)
            next_line = line + 1
    for run in runs:
        yield Example(f"{file}:example:{source.lines.line_at(run[0].code.start) + 1}", run[0].code, tuple(run))
