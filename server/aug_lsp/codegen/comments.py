"""Keeps the comments of August and C code that is removed, replaced or reordered."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Source, Span
from aug_lsp.syntax.words import COMMENT_PATTERN, STRING_PATTERN

_BLOCK = rb"/\*(?s:.*?)\*/"
_C_COMMENT = rb"//(?:\\\r?\n|[^\n])*?(?<!\\)(?<!\\\r)(?=\r?\n|\Z)|" + _BLOCK
_LINE_END = rb"[ \t]*(?:\r?\n|\Z)"


def keep_comments(source: Source, edits: Sequence[Edit]) -> list[Edit]:
    """The edits of one file, each with the comments that it would delete put back behind its text.

    A comment that one edit deletes and another writes has only moved. Each edit must start between two tokens.
    """
    written = Counter(_words(found) for edit in edits for found in _comments(source, _encoded(edit.text)))
    kept = []
    for edit in edits:
        lost = []
        for found in _comments(source, source.data[edit.start : edit.end]):
            written[_words(found)] -= 1
            if written[_words(found)] < 0:
                lost.append(found)
        kept.append(_with_comments(source, edit, lost) if lost else edit)
    return kept


def reorder(source: Source, opened: int, items: Sequence[Span], origins: Mapping[int, int]) -> list[Edit]:
    """Puts item `origins[n]` in the place of item `n`, with its comments. The list's `(` ends at `opened`."""
    places, data = list(_places(source, opened, items)), source.data
    edits = []
    for index, origin in origins.items():
        here, moved = places[index], places[origin]
        remark = data[moved.remark_start : moved.remark_end]
        if remark and not re.compile(_LINE_END).match(data, here.remark_end):
            remark += _new_line(source, here.start)
        edits.append(_edit(source, here.start, here.end, data[moved.start : moved.end]))
        if remark or here.remark_start < here.remark_end:
            edits.append(_edit(source, here.remark_start, here.remark_end, remark))
    return edits


class _Place(Struct, frozen=True):
    """The range of a list item with its adjacent comments, and that of the comment after its comma."""

    start: int
    end: int
    remark_start: int
    remark_end: int


def _places(source: Source, opened: int, items: Sequence[Span]) -> Iterator[_Place]:
    comment = _comment_pattern(source)
    remark = rb"(?:(?:[ \t]*(?>%b))++(?=%b))?" % (comment, _LINE_END)
    behind = re.compile(rb"((?:(?:[ \t]*(?>%b))++(?=[ \t]*[,)]))?)(?:[ \t]*,)?(%b)" % (_BLOCK, remark))
    before = re.compile(rb"%b(?:(?:\s|(?>%b))*+,)?\s*" % (remark, comment))
    done = opened
    for item in items:
        gap, tail = before.match(source.data, done), behind.match(source.data, item.end)
        assert gap is not None
        assert tail is not None
        yield _Place(min(gap.end(), item.start), tail.end(1), *tail.span(2))
        done = tail.end()


def _with_comments(source: Source, edit: Edit, comments: Sequence[re.Match[bytes]]) -> Edit:
    """The edit with `comments` appended to its text.

    A comment that had its own line keeps one, and a line break is added wherever code would follow a line comment.
    """
    new = _encoded(edit.text)
    text, is_line_closed = new.rstrip(b" \t"), False
    for found in comments:
        start = edit.start + found.start()
        if is_line_closed or (source.line_start(start) > edit.start and source.begins_line(start)):
            text += _new_line(source, start)
        elif text or not source.data[edit.start - 1 : edit.start].isspace():
            text += b" "
        text += found[0]
        is_line_closed = not found[0].startswith(b"/*")
    if not re.compile(_LINE_END).match(source.data, edit.end):
        if is_line_closed:
            text += _new_line(source, edit.end)
        elif source.data[edit.end : edit.end + 1] not in b" \t,)":
            text += b" "
    return _edit(source, edit.start, edit.end, text)


def _comments(source: Source, code: bytes) -> list[re.Match[bytes]]:
    found = re.finditer(rb"%b|(%b)" % (STRING_PATTERN.encode(), _comment_pattern(source)), code)
    return [match for match in found if match[1]]


def _comment_pattern(source: Source) -> bytes:
    return COMMENT_PATTERN.encode() if source.path.suffix == ".aug" else _C_COMMENT


def _words(comment: re.Match[bytes]) -> tuple[bytes, ...]:
    """A comment's words, by which it is recognised even after it was indented differently."""
    return tuple(comment[0].split())


def _new_line(source: Source, offset: int) -> bytes:
    """A line end, and the indentation of the line at `offset`."""
    return _encoded(source.newline + source.indentation(offset))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _edit(source: Source, start: int, end: int, text: bytes) -> Edit:
    return Edit(source.path, start, end, text.decode("utf-8", "surrogateescape"))
