"""Blocks in both styles, and recovery from an item that fails."""

from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.syntax.lexer import EOF, Token
from aug_lsp.syntax.nodes import Broken, Problem
from aug_lsp.syntax.recovery import resume
from aug_lsp.syntax.recovery.cursor import DEDENT, MISALIGNED, Failure, Layout
from aug_lsp.syntax.recovery.lookahead import DECLARATION_KEYWORDS
from aug_lsp.syntax.recovery.signatures import SignatureReader
from aug_lsp.syntax.recovery.wording import amount, describe, misalignment, unclosed_string

Read = Callable[[], None]
_CLOSERS = (")", "]", "}")
_LONG_OVERRUN = 200


class Holds(Enum):
    """What a body holds, which decides what becomes of an item that fails."""

    STATEMENTS = auto()
    """It becomes a `Broken`."""
    DECLARATIONS = auto()
    """It becomes a `Broken` with a name."""
    PARTS = auto()
    """Reading goes on, but the nodes have no place for it, so the construct around it is broken."""
    VALUES = auto()
    """The body is part of an expression, which fails with it."""


class _Mark(Struct, frozen=True):
    """Where an item begins, and what the reader had noted and entered by then."""

    previous: Token
    token: Token
    problems: int
    broken: int
    context: tuple[Layout | None, bool, int, int, bool]


class BlockReader(SignatureReader):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.broken: list[Broken] = []
        self._in_braces = False
        self._bodies_read = 0
        self._faulty_end = -1
        self._overrun_end = 0
        """How far the latest unfinished item was read into the items after it."""
        self._suspect_brace: Token | None = None
        """The latest `{` whose `}` stood further left than its header."""

    def end(self, alternatives: str = "") -> None:
        if not (self.take(";") or self.kind == EOF or self.token.after_break or self._at_outer_closer()):
            raise self.expected(f"{alternatives}the end of the line")

    # Items

    def item(self, read: Read, holds: Holds) -> None:
        """Reads one item. If it is faulty, notes that and moves past it."""
        if holds is Holds.VALUES:
            self._aligned(read)
            return
        first = self.token
        outer_tainted, self.tainted, self.long_string = self.tainted, False, None
        kept = len(self.broken)
        self._read_or_skip(read, holds)
        if self.tainted:
            self._faulty_end = self.previous.end
            del self.broken[kept:]
            if holds is not Holds.PARTS:
                self._leave_out(first.start, self.previous.end, declares=holds is Holds.DECLARATIONS)
        self.tainted = outer_tainted or (self.tainted and holds is Holds.PARTS)

    def _read_or_skip(self, read: Read, holds: Holds) -> None:
        start, bodies = self._mark(), self._bodies_read
        first, is_arm = start.token, holds is Holds.PARTS
        if first.start < self._overrun_end - _LONG_OVERRUN:
            # Reading on from every line of a long unfinished stretch would take quadratic time.
            end, overrun_end, self._overrun_end = self._item_end(first, is_arm=is_arm), self._overrun_end, 0
            problem = self._attempt(read, start, end)
            self._overrun_end = overrun_end
            if problem:
                self._skip(start, problem, end)
                return
        problem = self._attempt(read, start, self.tokens.limit)
        if problem is None:
            return
        reached = self.token
        if self._bodies_read > bodies:
            end = self._rest_end(self.tokens.prefix(first.start), is_arm=is_arm)
        else:
            end = self._item_end(first, is_arm=is_arm)
        if self.long_string and self.long_string.start < end:
            problem = unclosed_string(self.long_string.start, self.long_string.text[0])
        elif reached.start >= end and self._bodies_read == bodies and problem.kind != "indentation":
            # Reading ran on into the next item. The fault may be that this one stops short.
            self._overrun_end = reached.start
            if shorter := self._attempt(read, start, end):
                problem = shorter
            elif len(self.problems) > start.problems:
                problem = self.problems[-1]
            else:
                end = max(end, self._item_end(reached))
        self._skip(start, problem, end)

    def _mark(self) -> _Mark:
        context = (self.layout, self.enclosed, self.nesting, self.depth, self._in_braces)
        return _Mark(self.previous, self.token, len(self.problems), len(self.broken), context)

    def _attempt(self, read: Read, start: _Mark, limit: int) -> Problem | None:
        """Reads an item from its start, as if the text ended at `limit`."""
        if self.token is not start.token:
            del self.problems[start.problems :], self.broken[start.broken :]
            self.previous, self.token, self.tainted = start.previous, start.token, False
            self.set_layout(self.layout)
        outer_limit, self.tokens.limit = self.tokens.limit, limit
        try:
            self._aligned(read)
        except Failure as failure:
            self.layout, self.enclosed, self.nesting, self.depth, self._in_braces = start.context
            return failure.problem
        finally:
            self.tokens.limit = outer_limit
        return None

    def _skip(self, start: _Mark, problem: Problem, end: int) -> None:
        noted = self.problems[start.problems :]
        self.problems[start.problems :] = [earlier for earlier in noted if earlier.start < problem.start]
        self.report(problem)
        self._resume(end)

    def _item_end(self, first: Token, *, is_arm: bool = False) -> int:
        head = self.tokens.after_annotations(first) if self.tokens.sees_annotations(first) else None
        prefix = self.tokens.prefix(first.start)
        return resume.item_end(self.tokens, (head or first).start, prefix, in_braces=self._in_braces, is_arm=is_arm)

    def _rest_end(self, prefix: str, *, is_arm: bool = False) -> int:
        return resume.rest_end(self.tokens, self.previous.end, prefix, in_braces=self._in_braces, is_arm=is_arm)

    def _resume(self, end: int) -> None:
        self.previous = Token(";", ";", end, end, False)
        self.seek(end)

    def _leave_out(self, start: int, end: int, *, declares: bool = False) -> None:
        # The mask that stands for a broken range cannot show where one ends and the next begins.
        if self.broken and self.broken[-1].end == start:
            start = self.broken.pop().start
        self.broken.append(resume.broken(self.tokens, start, end, declares=declares))

    def _aligned(self, read: Read) -> None:
        """Reads an item that should have exactly its block's prefix."""
        layout, first = self.layout, self.token
        prefix = self.tokens.prefix(first.start) if layout and first.after_break else None
        if layout is None or prefix is None or prefix == layout.inner:
            read()
            return
        self._report_misalignment(prefix, layout)
        self.set_layout(Layout(layout.base, prefix))
        self.kind = first.kind
        read()
        self.set_layout(layout)

    def _report_misalignment(self, prefix: str, layout: Layout) -> None:
        """After a faulty item, it cannot be told which of the two is indented wrongly."""
        self.tainted = True
        if self.previous.end != self._faulty_end:
            message = misalignment(prefix, layout.base, layout.inner)
            self.report(Problem("indentation", self.token.start, self.token.end, message))

    # Bodies

    def body(self, anchor: Token, read: Read, holds: Holds = Holds.STATEMENTS, *, of_declaration: bool = False) -> None:
        """A faulty body of a declaration is left out alone, so that its header still counts."""
        header_end, opener = self.previous.end, self.token
        base = self.tokens.prefix(anchor.start)
        problems, kept = len(self.problems), len(self.broken)
        if self.kind == "{":
            problem = self._brace_body(base, read, holds)
        elif self.kind == ":":
            self.advance()
            problem = self._colon_body(base, read, holds)
        elif self.is_indented_under(anchor):
            message = f"expected `:` after {describe(self.previous)} to open the indented block below"
            self.invalid(self.previous, message, "Insert `:`", self.edit(header_end, header_end, ":"))
            problem = self._colon_body(base, read, holds)
        else:
            raise self.expected("`:` or `{`")
        if problem is None:
            return
        del self.problems[problems:], self.broken[kept:]
        if not of_declaration or holds is Holds.PARTS or opener.kind not in ("{", ":"):
            raise Failure(problem)
        self.problems.append(problem)
        self._skip_body(opener, base)
        self._leave_out(header_end if opener.after_break else opener.start, self.previous.end)

    def is_indented_under(self, anchor: Token) -> bool:
        base, prefix = self.tokens.prefix(anchor.start), self.tokens.prefix(self.token.start)
        begins_line = self.token.after_break and self.kind not in (EOF, DEDENT, MISALIGNED, *_CLOSERS)
        return begins_line and prefix != base and prefix.startswith(base)

    def _skip_body(self, opener: Token, base: str) -> None:
        tokens = self.tokens
        end = self._rest_end(base)
        self._resume(end)
        # A body that was not indented would pass for top-level statements.
        is_flat = end == opener.end and self.nesting == 0
        while is_flat and self.kind != EOF and not self.sees_declaration():
            if tokens.line_number(self.token.start) > tokens.line_number(self.previous.end) + 1:
                break
            self._resume(resume.item_end(tokens, self.token.start, base, in_braces=False))

    def sees_declaration(self) -> bool:
        tokens, token = self.tokens, self.token
        contextual = token.text in ("error", "choice", "forward") and self.peek().is_word
        declares = token.kind in DECLARATION_KEYWORDS or contextual
        return declares or tokens.sees_annotations(token) or tokens.sees_declaration(token)

    def _brace_body(self, base: str, read: Read, holds: Holds) -> Problem | None:
        opener, layout, in_braces = self.token, self.layout, self._in_braces
        is_closed = opener.start in self.tokens.partners
        self.nest()
        self.layout, self._in_braces = None, True
        self._bodies_read += holds is not Holds.VALUES
        self.advance()
        while self.kind not in ("}", EOF):
            if not is_closed and self.token.after_break and base.startswith(self.tokens.prefix(self.token.start)):
                break
            self.item(read, holds)
        self.nesting -= 1
        self.layout, self._in_braces = layout, in_braces
        if self.kind != "}":
            return self._unclosed_brace(opener)
        stolen = self.token.after_break and len(self.tokens.prefix(self.token.start)) < len(base)
        if stolen and not (self._suspect_brace and self._suspect_brace.start > opener.start):
            self._suspect_brace = opener
        self.advance()
        return None

    def _unclosed_brace(self, opener: Token) -> Problem:
        last = self.broken[-1] if self.broken and self.broken[-1].start > opener.start else None
        if last and self.tokens.text.count("}", last.start, last.end) > self.tokens.text.count(
            "{", last.start, last.end
        ):
            # An unclosed string or comment has swallowed the brace, and is the real fault.
            return self.problems[-1]
        if self._suspect_brace and self._suspect_brace.start > opener.start:
            opener = self._suspect_brace
        end = self.previous.end
        message = f"expected `}}`: the `{{` on line {self.tokens.line_number(opener.start)} is never closed"
        return Problem("invalid", min(self.previous.start, end - 1), end, message)

    def _colon_body(self, base: str, read: Read, holds: Holds) -> Problem | None:
        outer, inner = self.layout, self.tokens.prefix(self.token.start)
        if problem := self._missing_body(base, inner):
            return problem
        self.nest()
        layout = Layout(base, inner)
        self.set_layout(layout)
        self._bodies_read += holds is not Holds.VALUES
        while self.kind not in (EOF, DEDENT) and not self._at_outer_closer():
            self.item(read, holds)
        if self.kind == MISALIGNED:
            self._report_misalignment(self.tokens.prefix(self.token.start), layout)
        self.nesting -= 1
        self.set_layout(outer)
        return None

    def _at_outer_closer(self) -> bool:
        return self.token.kind in _CLOSERS and (self.enclosed or (self._in_braces and self.token.kind == "}"))

    def _missing_body(self, base: str, inner: str) -> Problem | None:
        token = self.token
        if (
            token.kind == EOF
            or self._at_outer_closer()
            or (base.startswith(inner) and self._ends_empty_body(base, inner))
        ):
            token, message = self.previous, "expected an indented block after `:`; an empty one is written `pass`"
        elif not token.after_break:
            message = "a block that opens with `:` begins on the next line; for one line, use braces"
        elif " " in inner and "\t" in inner:
            message = "this line's indentation mixes tabs and spaces; a block uses only one of them"
        elif base.startswith(inner):
            message = "expected this line to be indented, as the body of the `:` above; an empty body is written `pass`"
        elif not inner.startswith(base):
            message = f"this line is indented by {amount(inner)}, but its header by {amount(base)}; use the same kind"
        else:
            return None
        return Problem("indentation", token.start, token.end, message)

    def _ends_empty_body(self, base: str, prefix: str) -> bool:
        """Whether the line after a `:` is plainly not meant as its body."""
        follows = self.token.kind in ("else", "catch", "always", "when", "it") or self.sees_declaration()
        return self.token.after_break and (prefix != base or follows)
