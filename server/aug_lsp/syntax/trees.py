"""Running tree-sitter."""

import re

from tree_sitter import Language, Node, Parser, Tree

from aug_lsp.base.edits import changed_range
from aug_lsp.base.text import Source
from aug_lsp.syntax import _grammar
from aug_lsp.syntax.limits import MAX_DEPTH
from aug_lsp.syntax.nodes import Comment

LANGUAGE = Language(_grammar.language())

_CHUNK = 1 << 16
_COMMENT_MARKER = re.compile(rb"#|/[/*]")
_NEXT_COMMENT = re.compile(rb"\s*+((?:#|//)[^\n]*|/\*.*?\*/)", re.DOTALL)


def sound_tree(data: bytes, old: Tree | None = None) -> Tree | None:
    """Parses the text, or returns None at its first error. tree-sitter's own recovery is slow on junk, and unused."""
    parser = Parser(LANGUAGE)
    view = memoryview(data)

    def read(offset: int, _point: object) -> memoryview:
        return view[offset : offset + _CHUNK]

    try:
        if old is None:
            tree = parser.parse(read, progress_callback=_stop_at_error)
        else:
            tree = parser.parse(read, old, progress_callback=_stop_at_error)
    except ValueError:
        return None
    return None if tree.root_node.has_error else tree


def _stop_at_error(_offset: int, has_error: bool) -> bool:
    return has_error


def edited(tree: Tree, old: bytes, new: bytes) -> Tree:
    """Copies the tree of `old` and marks the range that differs in `new`, for incremental parsing."""
    start, old_end, new_end = changed_range(old, new)
    copy = tree.copy()
    copy.edit(start, old_end, new_end, _point(old, start), _point(old, old_end), _point(new, new_end))
    return copy


def _point(data: bytes, offset: int) -> tuple[int, int]:
    return data.count(b"\n", 0, offset), offset - data.rfind(b"\n", 0, offset) - 1


def comments(source: Source, tree: Tree) -> tuple[Comment, ...]:
    """Finds all comments. Searching for markers and asking the tree about each is much cheaper than walking it."""
    found, offset, root = [], 0, tree.root_node
    while marker := _COMMENT_MARKER.search(source.data, offset):
        start, offset = marker.start(), marker.start() + 1
        token = root.descendant_for_byte_range(start, offset)
        if token and token.type == "comment":
            while comment := _NEXT_COMMENT.match(source.data, start):
                written, start = comment[1].removesuffix(b"\r"), comment.end()
                found.append(
                    Comment(comment.start(1), comment.start(1) + len(written), written.decode(errors="replace"))
                )
            offset = start
        elif token and token.child_count == 0 and token.start_byte <= start:
            offset = max(offset, token.end_byte)
    return tuple(found)


def is_too_deep(item: Node) -> bool:
    pending = [(item, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            return True
        if depth + node.descendant_count > MAX_DEPTH:
            pending += [(child, depth + 1) for child in node.named_children]
    return False
