"""The tokens before a cursor in August source. A line that is being typed has no syntax tree worth reading."""

import re

from msgspec import Struct

from aug_lsp.project.layout import MAIN
from aug_lsp.syntax import nodes
from aug_lsp.syntax.lexer import CLOSERS, EOF, INTERPOLATION, OPEN_COMMENT, OPEN_STRING, STRING, Tokens
from aug_lsp.syntax.walk import item_index, walk

_WORD_REST = re.compile(rb"\w*")


class Token(Struct, frozen=True, gc=False):
    text: str
    """A string of any kind is just `"`."""
    start: int
    end: int
    depth: int
    """How many brackets are open around it."""


class Cursor(Struct, frozen=True):
    offset: int
    word_start: int
    word_end: int
    prefix: str
    """The part of a word that has been typed."""
    tokens: list[Token]
    """From the start of the declaration up to the word."""
    open_brackets: list[int]
    """Indices of tokens, outermost first."""
    statement: list[Token]
    """The last tokens, those of the statement or header that the cursor is in."""

    @property
    def start(self) -> int:
        """Where the statement begins."""
        return self.statement[0].start if self.statement else self.word_start

    def last(self, back: int = 1) -> str:
        return self.statement[-back].text if len(self.statement) >= back else ""


def read_cursor(parsed: nodes.Module, offset: int, *, in_literals: bool = False) -> Cursor | None:
    """Lexes up to `offset`. None in a comment or markup text, and in a string or number unless `in_literals`."""
    data = parsed.source.data
    start, skipped = _where_to_lex(parsed, offset)
    scanned = None if start is None else _scan(Tokens(parsed.source, offset), start, skipped)
    if scanned is None:
        return None
    tokens, open_brackets, is_in_string = scanned
    prefix = ""
    if tokens and tokens[-1].end == offset and (tokens[-1].text[0].isalnum() or tokens[-1].text[0] == "_"):
        prefix = tokens.pop().text
    if (is_in_string or prefix[:1].isdigit()) and not in_literals:
        return None
    word_start, rest = offset - len(prefix), _WORD_REST.match(data, offset)
    statement = _statement(data, tokens, open_brackets, word_start)
    return Cursor(offset, word_start, rest.end() if rest else offset, prefix, tokens, open_brackets, statement)


def is_in_header(parsed: nodes.Module, cursor: Cursor) -> bool:
    """Whether the cursor's statement declares something: it stands at the top level of a module, or among members."""
    source, start = parsed.source, cursor.start
    if source.path.name == MAIN:
        return False
    if cursor.statement and cursor.statement[0].text == "extern":
        return True
    depth = cursor.statement[0].depth if cursor.statement else len(cursor.open_brackets)
    if depth == 0 and not source.data[source.line_start(start) : start]:
        return True
    holder = parsed.items[index] if (index := item_index(parsed, start)) >= 0 else None
    if not isinstance(holder, nodes.Class | nodes.Interface):
        return False
    members = [*holder.methods, *holder.broken, *(holder.fields if isinstance(holder, nodes.Class) else ())]
    indentation = source.indentation(start)
    is_level = [source.indentation(member.start) == indentation for member in members if member.start > holder.start]
    return depth <= 1 and any(is_level) and indentation != source.indentation(holder.start)


def _where_to_lex(parsed: nodes.Module, offset: int) -> tuple[int | None, dict[int, int]]:
    """Where to begin, and the markup to jump over, whose text has rules of its own."""
    index = item_index(parsed, offset)
    if index < 0:
        return 0, {}
    item = parsed.items[index]
    start: int | None = item.start
    skipped = {}
    if re.compile(rb"</|/>").search(parsed.source.data, item.start, item.end):
        for node in walk(item):
            if isinstance(node, nodes.Markup) and node.start < offset < node.end:
                start = next((hole.start for hole in node.holes if hole.start <= offset <= hole.end), None)
            elif isinstance(node, nodes.Markup) and node.end <= offset:
                skipped[node.start] = node.end
    return start, skipped


def _scan(lexer: Tokens, at: int, skipped: dict[int, int]) -> tuple[list[Token], list[int], bool] | None:
    """The tokens up to the lexer's limit, the open brackets, and whether a string is open. None in a comment."""
    tokens: list[Token] = []
    open_brackets: list[int] = []
    quote_of_hole: dict[int, str] = {}
    while (found := lexer.at(at)).kind not in (EOF, OPEN_COMMENT):
        text, at = '"' if found.kind == STRING else found.text, found.end
        quote = text[1] if found.kind == INTERPOLATION else None
        if found.kind == OPEN_STRING:
            return tokens, open_brackets, True
        if not "!" <= text[0] <= "~":
            continue
        if found.start in skipped:
            text, at = '"', skipped[found.start]
        elif open_brackets and CLOSERS[tokens[open_brackets[-1]].text] == text:
            quote = quote_of_hole.get(open_brackets.pop())
        if quote is not None:
            at, stop = lexer.skip_text(quote, at)
            while stop == "}":
                at, stop = lexer.skip_text(quote, at + 1)
            if stop not in ("{", quote):
                return tokens, open_brackets, True
            text, at = "{" if stop == "{" else '"', at + 1
            quote_of_hole[len(tokens)] = quote
        tokens.append(Token(text, found.start, at, len(open_brackets)))
        if text in CLOSERS:
            open_brackets.append(len(tokens) - 1)
    return None if lexer.ends_in_comment(at) else (tokens, open_brackets, False)


def _statement(data: bytes, tokens: list[Token], open_brackets: list[int], end: int) -> list[Token]:
    """The current statement's tokens: back to a line break, `;` or block brace outside `(...)` and `[...]`."""
    blocks = 0
    while blocks < len(open_brackets) and _opens_block(tokens, open_brackets[blocks]):
        blocks += 1
    first, inner = len(tokens), len(open_brackets)
    while first and tokens[first - 1].depth >= blocks:
        token = tokens[first - 1]
        is_free = inner == blocks and token.text not in ("(", "[", "{", ".", "=", "and")
        if is_free and (token.text == ";" or data.find(b"\n", token.end, end) >= 0):
            break
        first, end = first - 1, token.start
        inner = token.depth + (token.text in CLOSERS.values())
    return tokens[first:]


def _opens_block(tokens: list[Token], index: int) -> bool:
    """Whether a `{` opens a block. Where an operand is expected, it opens a set or a map instead."""
    brace = tokens[index]
    if brace.text != "{" or brace.end - brace.start > 1 or index == 0:
        return False
    before = tokens[index - 1].text
    return before not in ("return", "to", "in", "yield") and (before[-1].isalnum() or before[-1] in '_)]}>"')
