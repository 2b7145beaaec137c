"""What the syntax tests share."""

import re
from pathlib import Path

from msgspec.structs import astuple

from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.walk import walk

GRAMMAR = Path(__file__).parents[2] / "grammar"


def source_of(text, name="sample.aug"):
    return Source(Path(name), text.encode() if isinstance(text, str) else text)


def parsed(text, name="sample.aug"):
    return parse(source_of(text, name))


def valid(text):
    module = parsed(text)
    assert module.problems == (), (text, module.problems)
    return module


def broken_texts(module):
    return [module.source.text(node) for node in walk(module) if isinstance(node, n.Broken)]


def contents(value):
    """Nodes compare by identity; this compares by what they hold, offsets included."""
    if isinstance(value, n.Module):
        return contents((value.items, value.comments, value.type_names)), value.problems
    if isinstance(value, n.Node):
        return type(value).__name__, contents(astuple(value))
    return tuple(contents(item) for item in value) if isinstance(value, tuple) else value


def _corpus(*, with_errors):
    """The inputs of the grammar's own tests."""
    paths = [path for path in sorted(GRAMMAR.glob("test/corpus/*.txt")) if (path.stem == "errors") == with_errors]
    return [text for path in paths for text in re.findall(rb"(?s)={80}\n\n(.*?)\n-{80}", path.read_bytes())]


VALID = [*_corpus(with_errors=False), *(path.read_bytes() for path in sorted(GRAMMAR.glob("test/highlight/*.aug")))]
INVALID = _corpus(with_errors=True)
