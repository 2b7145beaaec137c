"""Running tree-sitter."""

from typing import TypeAlias

from tree_sitter import Language, Parser, Tree

from aug_lsp.base.edits import changed_range
from aug_lsp.syntax import _grammar

LANGUAGE = Language(_grammar.language())

Changes: TypeAlias = list[tuple[int, int, bytes]]
"""Ranges of an old text, in order, each with the text that replaces it."""

_CHUNK = 1 << 16
_LANDMARK_BYTES = 128
_MOST_SPLITS = 3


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


def is_small_edit(changes: Changes, new: bytes) -> bool:
    """Whether an incremental parse pays. Over a changed range it is slower than a fresh one."""
    return 2 * sum(len(written) for _, _, written in changes) <= len(new)


def edited(tree: Tree, old: bytes, changes: Changes) -> Tree:
    """Copies the tree of `old` and marks the changed ranges, for incremental parsing."""
    copy = tree.copy()
    # The last one goes first, so that the offsets of the others stay valid.
    for start, end, written in reversed(changes):
        new_end = start + len(written)
        copy.edit(start, end, new_end, _point(old, start), _point(old, end), _point(old[:start] + written, new_end))
    return copy


def changes_between(old: bytes, new: bytes, offset: int = 0, splits: int = _MOST_SPLITS) -> Changes:
    """Where `new` differs from `old`.

    A rename or several cursors change places that lie far apart. So a changed range is split at a piece from its
    middle that the new text has just once.
    """
    start, old_end, new_end = changed_range(old, new)
    old, new, offset = old[start:old_end], new[start:new_end], offset + start
    middle = len(old) // 2
    landmark = old[middle : middle + _LANDMARK_BYTES]
    if splits and len(landmark) == _LANDMARK_BYTES and new.count(landmark) == 1:
        found = new.find(landmark)
        before = changes_between(old[:middle], new[:found], offset, splits - 1)
        return before + changes_between(old[middle:], new[found:], offset + middle, splits - 1)
    return [(offset, offset + len(old), new)] if old or new else []


def _point(data: bytes, offset: int) -> tuple[int, int]:
    return data.count(b"\n", 0, offset), offset - data.rfind(b"\n", 0, offset) - 1
