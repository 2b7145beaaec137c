"""The tags in markup that call a function, which the syntax tree does not keep."""

import re
from collections.abc import Iterator

from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import COMMENT_PATTERN, STRING_PATTERN

_ATTRIBUTE = re.compile(rf"{STRING_PATTERN}|{COMMENT_PATTERN}|([\w:-]+)|(>)".encode())
_TAG = re.compile(rb"</?\s*([\w:-]+)")


def component_tags(source: Source, markup: nodes.Markup) -> Iterator[tuple[nodes.Name, list[nodes.Name]]]:
    """Each opening or closing tag that begins with a capital, with the names of its attributes."""
    text = bytearray(source.data[markup.start : markup.end])
    for hole in markup.holes:
        text[hole.start - markup.start : hole.end - markup.start] = b" " * (hole.end - hole.start)

    def name(found: re.Match[bytes]) -> nodes.Name:
        return nodes.Name(markup.start + found.start(1), markup.start + found.end(1), found[1].decode())

    at = 0
    while tag := _TAG.search(text, at):
        attributes, at = [], tag.end()
        for found in _ATTRIBUTE.finditer(text, at):
            at = found.end()
            if found[2]:
                break
            attributes += [name(found)] if found[1] else []
        if tag[1][:1].isupper():
            yield name(tag), attributes
