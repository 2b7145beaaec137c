"""Resolves the code around a half-typed statement, by replacing that statement with one that parses."""

from collections.abc import Iterator

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.ide.cursor import Cursor, Token
from aug_lsp.ide.names.in_source import item_resolver
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.project.layout import MAIN
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.lexer import CLOSERS
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.walk import item_index, nodes_at
from aug_lsp.syntax.words import is_name, is_word


class CursorContext(Struct, frozen=True):
    resolver: Resolver
    offset: int
    """The offset of the cursor's statement in the resolver's text."""
    receiver: Type = UNTYPED


def cursor_context(snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, dot: int | None = None) -> CursorContext:
    """Resolves the code at the cursor. Given the index of a `.` token, also finds the type of its receiver."""
    around = nodes_at(parsed, cursor.offset)
    is_sound = bool(around) and isinstance(around[-1], nodes.Name | nodes.Call) and around[-1].start < cursor.offset
    if dot is None:
        if is_sound and not _is_damaged(parsed, cursor):
            return CursorContext(item_resolver(snapshot, parsed, item_index(parsed, cursor.offset)), cursor.offset)
    elif found := _at_member(snapshot, parsed, cursor, cursor.tokens[dot]):
        return found
    receiver = _receiver(cursor.tokens, dot) if dot is not None else []
    data = parsed.source.data
    stand_in = b"(%b)" % data[receiver[0].start : receiver[-1].end] if receiver else b"pass"
    return _with_stand_in(snapshot, parsed, cursor, stand_in)


def _at_member(snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, dot: Token) -> CursorContext | None:
    """Types the receiver in its own statement, where the variables of closures, comprehensions and arms exist."""
    for version in _versions(parsed, cursor, dot):
        for node in nodes_at(version, dot.start):
            if isinstance(node, nodes.Member) and node.receiver.end <= dot.start < node.name.start:
                resolver = item_resolver(snapshot, version, item_index(version, dot.start))
                if (receiver := resolver.types.of(node.receiver)).is_known:
                    return CursorContext(resolver, dot.start, receiver)
    return None


def _versions(parsed: nodes.Module, cursor: Cursor, dot: Token) -> Iterator[nodes.Module]:
    """The text as it is; with a name after the dot; and with the open brackets closed after that name."""
    source, data = parsed.source, parsed.source.data
    is_unnamed = cursor.tokens[-1] is dot and cursor.word_start == cursor.word_end
    if not is_unnamed and not _is_damaged(parsed, cursor):
        yield parsed
        return
    first = _start_of_scope(parsed, cursor.start)
    before = _blank(first) + data[first : dot.end] + b"name"
    later = (item.start for item in parsed.items if item.start > cursor.offset and not source.indentation(item.start))
    last = next(later, len(data))
    if cursor.tokens[-1] is dot:
        yield parse(Source(source.path, before + data[cursor.word_end : last]))
    closers = b"".join(_closers(cursor, cursor.start, dot.start))
    yield parse(Source(source.path, before + closers + data[source.line_end(cursor.offset) : last]))


def _closers(cursor: Cursor, start: int, end: int) -> list[bytes]:
    """What closes the brackets that were opened between two offsets and are still open, innermost first."""
    opened = (cursor.tokens[index] for index in reversed(cursor.open_brackets))
    return [CLOSERS[token.text].encode() for token in opened if start <= token.start < end]


def _blank(length: int) -> bytes:
    """Stands in for earlier declarations, so that offsets stay as they are."""
    return b" " * (length - 1) + b"\n"[:length]


def _is_damaged(parsed: nodes.Module, cursor: Cursor) -> bool:
    end = parsed.source.line_end(cursor.offset)
    return any(cursor.start <= problem.end and problem.start <= end for problem in parsed.problems)


def _with_stand_in(snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, stand_in: bytes) -> CursorContext:
    """Parses the text up to the statement, then the stand-in. Later code cannot affect what is in scope."""
    data = parsed.source.data
    start = cursor.start
    first = _start_of_scope(parsed, start)
    closers = b"".join(b"\n" + closer for closer in _closers(cursor, 0, start))
    repaired = parse(Source(parsed.source.path, _blank(first) + data[first:start] + stand_in + closers))
    resolver = item_resolver(snapshot, repaired, max(item_index(repaired, start), 0))
    statements = [node for node in nodes_at(repaired, start + 1) if isinstance(node, nodes.Evaluate)]
    return CursorContext(resolver, start, resolver.types.of(statements[-1].value) if statements else UNTYPED)


def _start_of_scope(parsed: nodes.Module, offset: int) -> int:
    """The start of the declaration that contains the offset; 0 for top-level statements, which share a scope."""
    earlier = parsed.items[: item_index(parsed, offset) + 1]
    holder = next((item for item in reversed(earlier) if not parsed.source.indentation(item.start)), None)
    if holder is None or parsed.source.path.name == MAIN:
        return 0
    return parsed.source.line_start(holder.start)


def before_type_arguments(tokens: list[Token], last: int) -> int:
    """If type arguments end at the index `last`, the index of the name before them. Otherwise `last`."""
    depth = 0
    for at in range(last, 0, -1):
        text = tokens[at].text
        depth += (text == ">") - (text == "<")
        if depth <= 0:
            return at - 1 if at < last else last
        if not (text in ("<", ">", ",") or is_name(text) or text in ("optional", "immutable")):
            break
    return last


def _receiver(tokens: list[Token], dot: int) -> list[Token]:
    """The tokens of the receiver before a dot: a chain of names, calls and indices."""
    first = dot
    while first > 0:
        first -= 1
        last = tokens[first]
        if last.text in (")", "]", "}"):
            first = next((index for index in range(first - 1, -1, -1) if tokens[index].depth <= last.depth), 0)
            before = tokens[first - 1]
            if first and before.end == tokens[first].start and (is_word(before.text) or before.text in (")", "]")):
                continue
            callee = before_type_arguments(tokens, first - 1)
            if callee == first - 1:
                break
            first = callee + 1
            continue
        if first < 2 or tokens[first - 1].text != ".":
            return tokens[first:dot] if is_name(last.text) or last.text[0] in '"0123456789' else []
        first -= 1
    return tokens[first:dot]
