"""Running tree-sitter."""

from tree_sitter import Language, Parser, Tree

from aug_lsp.base.edits import changed_range
from aug_lsp.syntax import _grammar

LANGUAGE = Language(_grammar.language())

_CHUNK = 1 << 16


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


def is_small_edit(old: bytes, new: bytes) -> bool:
    """Whether an incremental parse pays. Over a changed range it is slower than a fresh one."""
    start, _, end = changed_range(old, new)
    return 2 * (end - start) <= len(new)


def edited(tree: Tree, old: bytes, new: bytes) -> Tree:
    """Copies the tree of `old` and marks the range that differs in `new`, for incremental parsing."""
    start, old_end, new_end = changed_range(old, new)
    copy = tree.copy()
    copy.edit(start, old_end, new_end, _point(old, start), _point(old, old_end), _point(new, new_end))
    return copy


def _point(data: bytes, offset: int) -> tuple[int, int]:
    return data.count(b"\n", 0, offset), offset - data.rfind(b"\n", 0, offset) - 1
