"""A lexer that reads tokens on demand from any offset, for error recovery and for the text before a cursor."""

import re
from functools import cached_property

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.syntax.words import COMMENT_PATTERN, RESERVED, STRING_PATTERN

NAME, NUMBER, STRING, INTERPOLATION = "<name>", "<number>", "<string>", "<interpolation>"
OPEN_STRING, OPEN_COMMENT, STRAY, EOF = "<open string>", "<open comment>", "<stray>", "<eof>"
MARKUP = "<markup>"

CLOSERS = {"(": ")", "[": "]", "{": "}"}
ASSIGNS = ("=", "to")
FUNCTION_NAMES = (NAME, "start", "wait")

# The text has one character per byte, so wider characters appear in their UTF-8 form.
_SPACE = r"[ \t-\r]|\xc2\xa0|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80|\xef\xbb\xbf"
_TOKEN = re.compile(
    rf"""(?:{_SPACE}|{COMMENT_PATTERN})*+
    (?: (?P<word>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<number>[0-9]+(?:\.[0-9]+)?)
      | (?P<quote>["'])
      | (?P<open_comment>/\*.*)
      | (?P<interpolation>\$["'])
      | (?P<symbol>[=!<>]=|[=-]>|&&|\|\||\?\?|[-+*/%=<>!?{{}}()\[\],;:.])
      | (?P<stray>[\xc2-\xf4][\x80-\xbf]{{1,3}}|.)
      | (?P<eof>) )""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED_COMMENT = re.compile(rf"(?s)(?:{_SPACE}|(?:\#|//)[^\n]*+\n|/\*.*?\*/)*+(?:\#|/[/*])")
_KINDS = {
    "number": NUMBER, "open_comment": OPEN_COMMENT,
    "interpolation": INTERPOLATION, "stray": STRAY, "eof": EOF,
}  # fmt: skip
_STRING = re.compile(STRING_PATTERN)
_TEXT = {quote: re.compile(rf"(?s)(?:[^{quote}{{}}\\]|\\.|\{{\{{|\}}\}})*+") for quote in "\"'"}
_TEXT[MARKUP] = re.compile(r"[^<{]*")
_NEXT_DELIMITER = re.compile(r"""[()\[\]{}"'$#/]""")
"""Finds what may begin a bracket, a string or a comment."""


class Token(Struct, frozen=True, gc=False):
    kind: str
    """The text itself for a symbol or a reserved word."""
    text: str
    start: int
    end: int
    after_break: bool

    @property
    def is_word(self) -> bool:
        return self.kind == NAME or self.kind in RESERVED


class Tokens:
    def __init__(self, source: Source, limit: int | None = None) -> None:
        self.source = source
        self.text = source.data.decode("latin-1")
        self.limit = len(self.text) if limit is None else limit
        """The lexer acts as if the text ended here."""
        self._unclosed_from = dict.fromkeys("\"'", len(self.text))
        """For each quote, the offset after which no string closes. It avoids repeated searches to the end."""

    def at(self, offset: int) -> Token:
        """The first token from `offset` on."""
        found = _TOKEN.match(self.text, offset, max(offset, self.limit))
        assert found
        group = found.lastgroup
        assert group
        text = found[group]
        start, end = found.span(group)
        kind = (text if text in RESERVED else NAME) if group == "word" else _KINDS.get(group, text)
        if group == "quote":
            kind, end = self._string(text, start)
            text = self.text[start:end]
        return Token(kind, text, start, end, offset == 0 or self.text.find("\n", offset, start) >= 0)

    def _string(self, quote: str, start: int) -> tuple[str, int]:
        if start < self._unclosed_from[quote]:
            if found := _STRING.match(self.text, start, self.limit):
                return STRING, found.end()
            if self.limit == len(self.text):
                self._unclosed_from[quote] = start
        return OPEN_STRING, min(self.line_end(start), self.limit)

    def after(self, token: Token) -> Token:
        return self.at(token.end)

    def ends_in_comment(self, offset: int) -> bool:
        """Whether the limit is inside a comment. `offset` is the end of the last token before it."""
        return _UNFINISHED_COMMENT.match(self.text, offset, self.limit) is not None

    def skip_text(self, kind: str, start: int) -> tuple[int, str]:
        """Where a run of literal text ends, and the character there, which is "" at the limit.

        `kind` is the quote of an interpolated string, or `MARKUP`.
        """
        found = _TEXT[kind].match(self.text, start, self.limit)
        assert found
        end = found.end()
        return end, self.text[end] if end < self.limit else ""

    def prefix(self, offset: int) -> str:
        return self.source.indentation(offset)

    def line_number(self, offset: int) -> int:
        return self.source.lines.line_at(offset) + 1

    def line_end(self, offset: int) -> int:
        return max(offset, self.source.line_end(offset))

    def is_runaway(self, string: Token) -> bool:
        """Whether a string that spans lines has probably lost its closing quote, and taken the next string's first."""
        if string.kind != STRING or "\n" not in string.text:
            return False
        rest = re.sub(r"\\.", "", self.text[string.end : min(self.line_end(string.end), string.end + 1000)])
        return rest[:1].isalnum() or rest.count(string.text[0]) % 2 == 1

    def skim(self, offset: int) -> Token:
        """Like `at`, for code that is known to be broken: a runaway string ends with its line."""
        token = self.at(offset)
        if token.kind == INTERPOLATION:
            string = self.at(token.start + 1)
            token = Token(string.kind, string.text, token.start, string.end, token.after_break)
        if self.is_runaway(token):
            return Token(OPEN_STRING, token.text[0], token.start, self.line_end(token.start), token.after_break)
        return token

    @cached_property
    def partners(self) -> dict[int, int]:
        """Maps the offset of each opening bracket to the end of its closing bracket, if it has one."""
        limit, self.limit = self.limit, len(self.text)
        partners: dict[int, int] = {}
        waiting: dict[str, list[int]] = {")": [], "]": [], "}": []}
        offset = 0
        while delimiter := _NEXT_DELIMITER.search(self.text, offset):
            token = self.skim(delimiter.start())
            if token.kind in CLOSERS:
                waiting[CLOSERS[token.kind]].append(token.start)
            elif waiting.get(token.kind):
                opener = waiting[token.kind].pop()
                partners[opener] = token.end
                for openers in waiting.values():
                    while openers and openers[-1] > opener:
                        openers.pop()
            offset = token.end
        self.limit = limit
        return partners
