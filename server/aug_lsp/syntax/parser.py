"""Parses one file."""

import re
import sys

from tree_sitter import Language, Parser, Tree

from aug_lsp.base.text import Source
from aug_lsp.syntax import _grammar
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.limits import RECURSION_LIMIT
from aug_lsp.syntax.lowering.base import NeedsDiagnosis
from aug_lsp.syntax.lowering.items import ItemLowering

_LANGUAGE = Language(_grammar.language())


def parse(source: Source, previous: n.Module | None = None, *, keep_tree: bool = False) -> n.Module:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    tree = Parser(_LANGUAGE).parse(source.data)
    comments = _comments(source, tree)
    lowering = ItemLowering(source, bool(comments), {})
    items: list[n.Item] = []
    for part in lowering.parts(tree.root_node):
        try:
            if part.has_error:
                raise NeedsDiagnosis
            items.append(lowering.item(part))
        except NeedsDiagnosis:
            items.append(
                n.Broken(*part.byte_range, None, frozenset(re.findall(r"\w+", source.text(n.Node(*part.byte_range)))))
            )
    if tree.root_node.has_error or any(isinstance(item, n.Broken) for item in items):
        at = next((item.start for item in items if isinstance(item, n.Broken)), 0)
        lowering.report(n.Node(at, at + 1), "this does not parse")
    return n.Module(source, tuple(items), comments, tuple(lowering.problems))


def _comments(source: Source, tree: Tree) -> tuple[n.Comment, ...]:
    comments = []
    for found in re.finditer(rb"#|/[/*]", source.data):
        token = tree.root_node.descendant_for_byte_range(found.start(), found.start() + 1)
        if token and token.type == "comment" and token.start_byte == found.start():
            comments.append(n.Comment(*token.byte_range, source.text(n.Node(*token.byte_range))))
    return tuple(comments)
