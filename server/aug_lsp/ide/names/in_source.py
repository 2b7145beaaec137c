"""The names in a source file, its examples included."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import Occurrence, Role
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.syntax import nodes
from aug_lsp.syntax.examples import ExampleLine, ExampleLines, example_source, examples_in
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.walk import item_index

_SHOWN_WORD = re.compile(rb'"(?:[^"\\]|\\.)*"|(\w+)')


def resolver_at(snapshot: Snapshot, path: Path, offset: int) -> Resolver:
    """The resolver for the example or item at an offset. Between items it is the next, whose doc comment is there."""
    parsed = module(snapshot, path)
    for number, example in enumerate(_examples(snapshot, path)):
        if example[0].code.start <= offset <= _end_of(example):
            return _example_resolver(snapshot, path, number)
    index = item_index(parsed, offset)
    if index < 0 or (offset > parsed.items[index].end and index + 1 < len(parsed.items)):
        index += 1
    return item_resolver(snapshot, parsed, index)


def code_at(snapshot: Snapshot, path: Path, offset: int) -> nodes.Module:
    """The file; or, on a line of an example, that example's code down to this line."""
    parsed = module(snapshot, path)
    for example in _examples(snapshot, path):
        for index, line in enumerate(example):
            if line.code.start <= offset <= parsed.source.line_end(line.code.start):
                # With its trailing spaces, among which the cursor may stand.
                typed = ExampleLine(Location(path, line.code.start, parsed.source.line_end(offset)))
                return parse(example_source(parsed.source, (*example[:index], typed)))
    return parsed


def item_resolver(snapshot: Snapshot, parsed: nodes.Module, index: int) -> Resolver:
    items = parsed.items[index : index + 1]
    if items and isinstance(items[0], nodes.Statement):
        items = tuple(item for item in parsed.items if isinstance(item, nodes.Statement))
    return Resolver(snapshot, parsed, items)


def resolvers_mentioning(snapshot: Snapshot, path: Path, word: str) -> Iterator[Resolver]:
    """A resolver for each item or example whose text contains the word."""
    parsed = module(snapshot, path)
    data, wanted = parsed.source.data, word.encode()
    start, has_statements = 0, False
    for index, item in enumerate(parsed.items):
        is_statement = isinstance(item, nodes.Statement)
        if data.find(wanted, start, item.end) >= 0 and not (is_statement and has_statements):
            has_statements |= is_statement
            yield item_resolver(snapshot, parsed, index)
        start = item.end
    for number, example in enumerate(_examples(snapshot, path)):
        if data.find(wanted, example[0].code.start, _end_of(example)) >= 0:
            yield _example_resolver(snapshot, path, number)


@query
def _examples(snapshot: Snapshot, path: Path) -> tuple[ExampleLines, ...]:
    return tuple(examples_in(module(snapshot, path)))


@query
def _example_module(snapshot: Snapshot, path: Path, number: int) -> nodes.Module:
    return parse(example_source(module(snapshot, path).source, _examples(snapshot, path)[number]))


def _example_resolver(snapshot: Snapshot, path: Path, number: int) -> Resolver:
    code = _example_module(snapshot, path, number)
    resolver = Resolver(snapshot, code, [item for item in code.items if isinstance(item, nodes.Statement)])
    resolver.occurrences += _types_shown(snapshot, path, _examples(snapshot, path)[number])
    return resolver


def _types_shown(snapshot: Snapshot, path: Path, example: ExampleLines) -> Iterator[Occurrence]:
    """The resource, record and error types named in an example's expected values."""
    data, names = module(snapshot, path).source.data, scope(snapshot, path)
    for expected in filter(None, (line.expected for line in example)):
        for found in _SHOWN_WORD.finditer(data, expected.start, expected.end):
            symbol = found[1] and names.get(found[1].decode())
            if isinstance(symbol, Symbol) and symbol.form in (Form.RESOURCE, Form.CLASS, Form.RECORD):
                yield Occurrence(*found.span(), symbol.name, Role.DOCUMENTATION, symbol)


def _end_of(example: ExampleLines) -> int:
    last = example[-1]
    return (last.expected or last.code).end
