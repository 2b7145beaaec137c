"""`// >>>` examples: code in comments, with the value it should give in the comment below."""

import re
from typing import TypeAlias

from msgspec import Struct, structs

from aug_lsp.base.text import Location, Source
from aug_lsp.syntax.nodes import Module

_PROMPT = re.compile(rb"//[ \t]*>>>(?: |$)")
_EXPECTED = re.compile(rb"//[ \t]*(?=\S)(?!aug-lsp:)")
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class ExampleLine(Struct, frozen=True):
    code: Location
    """From after the prompt to the end of the line."""
    expected: Location | None = None
    """The text of the comment below, without its marker."""


ExampleLines: TypeAlias = tuple[ExampleLine, ...]
"""Adjacent lines, which share a scope."""


def examples_in(parsed: Module) -> list[ExampleLines]:
    source = parsed.source
    if b">>>" not in source.data:
        return []
    runs: list[list[ExampleLine]] = []
    next_line = -1
    for comment in parsed.comments:
        if not source.begins_line(comment.start):
            continue
        line = source.lines.line_at(comment.start)
        text = source.data[comment.start : comment.end].rstrip()
        end = comment.start + len(text)
        if prompt := _PROMPT.match(text):
            if line != next_line:
                runs.append([])
            runs[-1].append(ExampleLine(Location(source.path, comment.start + prompt.end(), end)))
            next_line = line + 1
        elif line == next_line and runs[-1][-1].expected is None and (marker := _EXPECTED.match(text)):
            expected = Location(source.path, comment.start + marker.end(), end)
            runs[-1][-1] = structs.replace(runs[-1][-1], expected=expected)
            next_line = line + 1
    return [tuple(run) for run in runs]


def example_source(source: Source, lines: ExampleLines) -> Source:
    """The example's code alone, each byte at the offset it has in the file."""
    data = bytearray(source.data[: lines[-1].code.end].translate(_BLANK))
    for line in lines:
        data[line.code.start : line.code.end] = source.data[line.code.start : line.code.end]
    return Source(source.path, bytes(data))


def without_prompts(code: bytes) -> bytes:
    """Selected lines of an example as plain code. The expected values stay comments."""
    return re.sub(rb"(?m)^([ \t]*)" + _PROMPT.pattern, rb"\1", code)


def after_earlier_lines(source: Source, example: ExampleLines, line: int, code: bytes) -> bytes:
    """Code that was selected from `line` of an example, as plain code that begins with the lines above it."""
    lines = source.lines
    earlier = source.data[lines.start(lines.line_at(example[0].code.start)) : lines.start(line)]
    own = next((each.code for each in example if lines.line_at(each.code.start) == line), None)
    if own is not None and not code.lstrip().startswith(b"//"):
        # The selection begins after the prompt, so it lacks the indentation that its line has within the example.
        text = source.data[own.start : own.end]
        code = source.data[lines.start(line) : own.end - len(text.lstrip())] + code.lstrip()
    return without_prompts(earlier + code)
