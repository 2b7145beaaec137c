"""The recovery parser's state: the current token, the enclosing blocks and brackets, and the problems so far.

An error is either reported, and reading goes on, or raised as a `Failure`, which abandons the current item.
"""

from collections.abc import Callable

from msgspec import Struct

from aug_lsp.base.edits import Edit, replace_range
from aug_lsp.base.text import Source, Span
from aug_lsp.base.wording import code_listing
from aug_lsp.syntax.lexer import CLOSERS, EOF, NAME, NUMBER, STRING, Token
from aug_lsp.syntax.limits import MAX_DEPTH, MAX_NESTING
from aug_lsp.syntax.nodes import Broken, Problem
from aug_lsp.syntax.recovery.lookahead import Lookahead
from aug_lsp.syntax.recovery.wording import describe, lexical_problem, misalignment, quote

DEDENT, MISALIGNED = "<dedent>", "<misaligned>"


class Failure(Exception):
    """An error that abandons the current item."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class Layout(Struct, frozen=True):
    """The indentation of a block that opens with `:`: that of its header, and that of its items."""

    base: str
    inner: str


Read = Callable[["Parser"], object]
"""A function that reads one construct."""

Outside = tuple[Token, Layout | None, bool]
"""An opening bracket, with the `layout` and `enclosed` to restore when it closes."""


class Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = Lookahead(source)
        self.problems: list[Problem] = []
        self.tainted = False
        """Whether an error was reported in the current item."""
        self.layout: Layout | None = None
        """The innermost block that opens with `:`. None within brackets, where indentation does not count."""
        self.enclosed = False
        self.nesting = 0
        self.depth = 0
        self.long_string: Token | None = None
        """The current item's first string that may have lost its closing quote."""
        self.previous = self.token = Token(EOF, "", 0, 0, False)
        self.kind = EOF
        """The token's kind, or `DEDENT` or `MISALIGNED` if its indentation puts it outside the block."""
        self.broken: list[Broken] = []
        """The ranges to mask so that the rest parses."""
        self.in_braces = False
        self.bodies_read = 0
        self.faulty_end = -1
        """Where the latest item with an error ends."""
        self.overrun_end = 0
        """How far the latest unfinished item was read into the items after it."""
        self.suspect_brace: Token | None = None
        """The latest `{` whose `}` stood further left than its header."""
        self.seek(0)

    # Moving

    def seek(self, offset: int) -> None:
        self.token = self.tokens.at(offset)
        self.set_layout(self.layout)

    def set_layout(self, layout: Layout | None) -> None:
        self.layout = layout
        self.kind = self.token.kind
        if layout and self.token.after_break and self.kind != EOF:
            prefix = self.tokens.prefix(self.token.start)
            if layout.base.startswith(prefix):
                self.kind = DEDENT
            elif not prefix.startswith(layout.inner) or prefix.strip(layout.inner[0]):
                self.kind = MISALIGNED

    def advance(self) -> Token:
        self.previous = token = self.token
        if token.kind == STRING and self.long_string is None and self.tokens.is_runaway(token):
            self.long_string = token
        self.seek(token.end)
        return token

    def take(self, *kinds: str) -> Token | None:
        return self.advance() if self.kind in kinds else None

    def take_word(self, *words: str) -> Token | None:
        """Takes one of these words, which are keywords only in this position."""
        return self.advance() if self.kind == NAME and self.token.text in words else None

    def peek(self) -> Token:
        return self.tokens.after(self.token)

    def at_word(self) -> bool:
        return self.token.is_word and self.kind == self.token.kind

    def touches(self, *kinds: str) -> bool:
        """Whether the token is one of these, with no space before it."""
        return self.kind in kinds and self.token.start == self.previous.end

    def at_statement_end(self) -> bool:
        return self.token.after_break or self.kind in (";", "}", EOF)

    def at_outer_closer(self) -> bool:
        """Whether the token closes a bracket or a brace block around the current item."""
        return self.token.kind in (")", "]", "}") and (self.enclosed or (self.in_braces and self.token.kind == "}"))

    def nest(self) -> None:
        """Enters a block or a bracket. The caller decrements `nesting` on leaving it."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise self._too_deep(f"blocks and brackets are nested more than {MAX_NESTING} deep here")

    def descend(self) -> None:
        """Enters a level of an expression. The caller restores `depth` on leaving it."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self._too_deep(f"this expression is more than {MAX_DEPTH:,} levels deep")

    def _too_deep(self, what: str) -> Failure:
        return Failure(Problem("too-deep", self.token.start, self.token.end, f"{what}; split it into smaller parts"))

    # Expecting

    def expect(self, kind: str, what: str | None = None) -> Token:
        if self.kind != kind:
            raise self.expected(what or f"`{kind}`")
        return self.advance()

    def expect_word(self, *words: str) -> None:
        if not self.take_word(*words):
            raise self.expected(code_listing(words, "or"))

    def name(self, what: str = "a name", kinds: tuple[str, ...] = (NAME,)) -> Token:
        if self.kind in kinds:
            return self.advance()
        if self.at_word() and not self.token.after_break:
            raise self.failure(self.token, f"expected {what}, but `{self.token.text}` is a reserved word")
        raise self.expected(what)

    def word(self, what: str) -> Token:
        if not self.at_word():
            raise self.expected(what)
        if self.kind == "missing":
            self.foreign(self.token, "`missing` is no longer part of August, and cannot be a label or a member either")
        return self.advance()

    def expected(self, what: str) -> Failure:
        token, previous = self.token, self.previous
        if self.kind == MISALIGNED and self.layout:
            message = misalignment(self.tokens.prefix(token.start), self.layout.base, self.layout.inner)
            return Failure(Problem("indentation", token.start, token.end, message))
        if self.kind in (EOF, DEDENT):
            return self.failure(previous, f"expected {what} after {describe(previous)}")
        if problem := lexical_problem(token):
            return Failure(problem)
        return self.failure(token, f"expected {what}, found {describe(token)}")

    def end(self, alternatives: str = "") -> None:
        """Requires the end of a statement. `alternatives` lists, for the message, what else could come here."""
        if not (self.take(";") or self.kind == EOF or self.token.after_break or self.at_outer_closer()):
            raise self.expected(f"{alternatives}the end of the line")

    # Brackets

    def open(self, kind: str) -> Outside:
        """Enters a bracket, and returns what `close` needs to leave it."""
        if self.kind != kind:
            raise self.expected(f"`{kind}`")
        outside = (self.token, self.layout, self.enclosed)
        self.nest()
        self.layout, self.enclosed = None, True
        self.advance()
        return outside

    def close(self, outside: Outside, alternatives: str = "") -> None:
        opener, layout, enclosed = outside
        closer = CLOSERS[opener.kind]
        if self.kind == EOF:
            raise self.failure(opener, f"this `{opener.kind}` is never closed; expected `{closer}`")
        if self.kind != closer:
            raise self.expected(f"{alternatives}`{closer}`")
        self.nesting -= 1
        self.layout, self.enclosed = layout, enclosed
        self.advance()

    def bracketed(self, opener: str, read: Read) -> None:
        outside = self.open(opener)
        read(self)
        self.close(outside)

    def commas(self, opener: str, read: Read) -> None:
        outside = self.open(opener)
        if self.kind not in (CLOSERS[opener], EOF):
            read(self)
        self.more_commas(outside, read)

    def more_commas(self, outside: Outside, read: Read) -> None:
        """Reads the rest of a bracketed list, after its first item."""
        opener = outside[0]
        closer = CLOSERS[opener.kind]
        while (self.take(",") or self._lacks_comma(opener)) and self.kind not in (closer, EOF):
            read(self)
        self.close(outside, "`,` or ")

    def _lacks_comma(self, opener: Token) -> bool:
        begins_item = self.kind in (NAME, NUMBER, STRING, "own", "borrow", "resolve", "mutable", "optional")
        apart = self.token.after_break or (self.kind == NAME and self.peek().kind == "=")
        if not begins_item or not apart or opener.start not in self.tokens.partners:
            return False
        problem = self.expected(f"`,` or `{CLOSERS[opener.kind]}`").problem
        self.invalid(problem, problem.message, "Insert `,`", self.edit(self.previous.end, self.previous.end, ","))
        return True

    def separated(self, read: Read, *separators: str) -> None:
        """Reads a list without brackets. A `,` or `and` that is not among `separators` is reported."""
        read(self)
        while self.kind in (",", "and"):
            if self.kind in separators:
                self.advance()
            else:
                self.respell(f"this list is joined with `{separators[0]}`, not `{self.kind}`", separators[0])
            read(self)

    # Reporting errors

    def failure(self, span: Span, message: str) -> Failure:
        return Failure(Problem("invalid", span.start, span.end, message))

    def foreign_failure(self, span: Span, message: str) -> Failure:
        return Failure(Problem("foreign-spelling", span.start, span.end, message))

    def report(self, problem: Problem) -> None:
        """Records an error without abandoning the item."""
        self.tainted = True
        if not self.problems or self.problems[-1].start != problem.start:
            self.problems.append(problem)

    def invalid(self, span: Span, message: str, fix_title: str | None = None, *edits: Edit) -> None:
        self.report(Problem("invalid", span.start, span.end, message, fix_title, edits))

    def foreign(self, span: Span, message: str, fix_title: str | None = None, *edits: Edit) -> None:
        """Reports syntax from an older August or from another language."""
        self.report(Problem("foreign-spelling", span.start, span.end, message, fix_title, edits))

    def rewrite(self, span: Span, message: str, start: int, wanted: str) -> None:
        """Reports a foreign spelling, with a fix that replaces what has been read since `start`."""
        self.foreign(span, message, f"Change to {quote(wanted)}", self.edit(start, self.previous.end, wanted))

    def respell(self, message: str, spelling: str) -> None:
        """Takes the token and reports it, with a fix that changes it to `spelling`."""
        token = self.token
        self.foreign(token, message, f"Change to `{spelling}`", self.respelling(token, spelling))
        self.advance()

    def respelling(self, token: Token, spelling: str) -> Edit:
        """An edit that replaces the token, adding spaces where a word replaces a symbol."""
        if not token.is_word and spelling.isalpha():
            text = self.tokens.text
            before = "" if text[token.start - 1 : token.start] in " \t\r\n([{" else " "
            after = "" if text[token.end : token.end + 1] in " \t\r\n" else " "
            spelling = before + spelling + after
        return self.edit(token.start, token.end, spelling)

    def edit(self, start: int, end: int, text: str) -> Edit:
        return replace_range(self.source, start, end, text)

    def written(self, start: int, end: int) -> str:
        return self.source.data[start:end].decode("utf-8", "surrogateescape")
