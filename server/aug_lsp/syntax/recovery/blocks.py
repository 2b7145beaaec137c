"""Blocks in both styles, and recovery from an item that fails."""

from enum import Enum, auto

from msgspec import Struct

from aug_lsp.syntax.lexer import CLOSERS, EOF, Token
from aug_lsp.syntax.nodes import Problem
from aug_lsp.syntax.recovery import resume
from aug_lsp.syntax.recovery.lookahead import DECLARATION_KEYWORDS
from aug_lsp.syntax.recovery.parser import DEDENT, MISALIGNED, Failure, Layout, Parser, Read
from aug_lsp.syntax.recovery.wording import amount, describe, misalignment, unclosed_string

_LONG_OVERRUN = 200


class Holds(Enum):
    """What a body holds, which decides what becomes of an item that fails."""

    STATEMENTS = auto()
    """A failed item becomes a `Broken`."""
    DECLARATIONS = auto()
    """A failed item becomes a `Broken` with a name."""
    PARTS = auto()
    """Match arms and the like. Their parent node cannot hold a `Broken`, so the whole parent is broken."""
    VALUES = auto()
    """The body is part of an expression, which fails with it."""


class _Mark(Struct, frozen=True):
    """The parser's state at the start of an item, for rewinding to it."""

    previous: Token
    token: Token
    problems: int
    broken: int
    context: tuple[Layout | None, bool, int, int, bool]


# Items


def item(p: Parser, read: Read, holds: Holds) -> None:
    """Reads one item. If it has an error, records its range as broken and moves past it."""
    if holds is Holds.VALUES:
        _aligned(p, read)
        return
    first = p.token
    outer_tainted, p.tainted, p.long_string = p.tainted, False, None
    kept = len(p.broken)
    _read_or_skip(p, read, holds)
    if p.tainted:
        p.faulty_end = p.previous.end
        del p.broken[kept:]
        if holds is not Holds.PARTS:
            _leave_out(p, first.start, p.previous.end, declares=holds is Holds.DECLARATIONS)
    p.tainted = outer_tainted or (p.tainted and holds is Holds.PARTS)


def _read_or_skip(p: Parser, read: Read, holds: Holds) -> None:
    start, bodies = _mark(p), p.bodies_read
    first, is_arm = start.token, holds is Holds.PARTS
    if first.start < p.overrun_end - _LONG_OVERRUN:
        # Reading on from every line of a long unfinished stretch would take quadratic time.
        end, overrun_end, p.overrun_end = _item_end(p, first, is_arm=is_arm), p.overrun_end, 0
        problem = _attempt(p, read, start, end)
        p.overrun_end = overrun_end
        if problem:
            _skip(p, start, problem, end)
            return
    problem = _attempt(p, read, start, p.tokens.limit)
    if problem is None:
        return
    reached = p.token
    if p.bodies_read > bodies:
        end = _rest_end(p, p.tokens.prefix(first.start), is_arm=is_arm)
    else:
        end = _item_end(p, first, is_arm=is_arm)
    if p.long_string and p.long_string.start < end:
        problem = unclosed_string(p.long_string.start, p.long_string.text[0])
    elif reached.start >= end and p.bodies_read == bodies and problem.kind != "indentation":
        # Reading ran into the next item, perhaps because this one is unfinished. Try again, stopping at its end.
        p.overrun_end = reached.start
        if shorter := _attempt(p, read, start, end):
            problem = shorter
        elif len(p.problems) > start.problems:
            problem = p.problems[-1]
        else:
            end = max(end, _item_end(p, reached))
    _skip(p, start, problem, end)


def _mark(p: Parser) -> _Mark:
    context = (p.layout, p.enclosed, p.nesting, p.depth, p.in_braces)
    return _Mark(p.previous, p.token, len(p.problems), len(p.broken), context)


def _attempt(p: Parser, read: Read, start: _Mark, limit: int) -> Problem | None:
    """Reads an item from its start, as if the text ended at `limit`."""
    if p.token is not start.token:
        del p.problems[start.problems :], p.broken[start.broken :]
        p.previous, p.token, p.tainted = start.previous, start.token, False
        p.set_layout(p.layout)
    outer_limit, p.tokens.limit = p.tokens.limit, limit
    try:
        _aligned(p, read)
    except Failure as failure:
        p.layout, p.enclosed, p.nesting, p.depth, p.in_braces = start.context
        return failure.problem
    finally:
        p.tokens.limit = outer_limit
    return None


def _skip(p: Parser, start: _Mark, problem: Problem, end: int) -> None:
    noted = p.problems[start.problems :]
    p.problems[start.problems :] = [earlier for earlier in noted if earlier.start < problem.start]
    p.report(problem)
    _resume(p, end)


def _item_end(p: Parser, first: Token, *, is_arm: bool = False) -> int:
    head = p.tokens.after_annotations(first) if p.tokens.sees_annotations(first) else None
    prefix = p.tokens.prefix(first.start)
    return resume.item_end(p.tokens, (head or first).start, prefix, in_braces=p.in_braces, is_arm=is_arm)


def _rest_end(p: Parser, prefix: str, *, is_arm: bool = False) -> int:
    return resume.rest_end(p.tokens, p.previous.end, prefix, in_braces=p.in_braces, is_arm=is_arm)


def _resume(p: Parser, end: int) -> None:
    p.previous = Token(";", ";", end, end, False)
    p.seek(end)


def _leave_out(p: Parser, start: int, end: int, *, declares: bool = False) -> None:
    # Merge adjacent ranges: once masked, they are a single token to the grammar.
    if p.broken and p.broken[-1].end == start:
        start = p.broken.pop().start
    p.broken.append(resume.broken(p.tokens, start, end, declares=declares))


def _aligned(p: Parser, read: Read) -> None:
    """Reads an item that should have exactly its block's prefix."""
    layout, first = p.layout, p.token
    prefix = p.tokens.prefix(first.start) if layout and first.after_break else None
    if layout is None or prefix is None or prefix == layout.inner:
        read(p)
        return
    _report_misalignment(p, prefix, layout)
    p.set_layout(Layout(layout.base, prefix))
    p.kind = first.kind
    read(p)
    p.set_layout(layout)


def _report_misalignment(p: Parser, prefix: str, layout: Layout) -> None:
    """Reports wrong indentation, except after an item with an error, which may be the misplaced one."""
    p.tainted = True
    if p.previous.end != p.faulty_end:
        message = misalignment(prefix, layout.base, layout.inner)
        p.report(Problem("indentation", p.token.start, p.token.end, message))


# Bodies


def body(
    p: Parser, anchor: Token, read: Read, holds: Holds = Holds.STATEMENTS, *, of_declaration: bool = False
) -> None:
    """Reads a block under the header that begins at `anchor`, calling `read` for each item.

    With `of_declaration`, a block that fails is left out by itself, so that the header still declares its name.
    """
    header_end, opener = p.previous.end, p.token
    base = p.tokens.prefix(anchor.start)
    problems, kept = len(p.problems), len(p.broken)
    if p.kind == "{":
        problem = _brace_body(p, base, read, holds)
    elif p.kind == ":":
        p.advance()
        problem = _colon_body(p, base, read, holds)
    elif is_indented_under(p, anchor):
        message = f"expected `:` after {describe(p.previous)} to open the indented block below"
        p.invalid(p.previous, message, "Insert `:`", p.edit(header_end, header_end, ":"))
        problem = _colon_body(p, base, read, holds)
    else:
        raise p.expected("`:` or `{`")
    if problem is None:
        return
    del p.problems[problems:], p.broken[kept:]
    if not of_declaration or holds is Holds.PARTS or opener.kind not in ("{", ":"):
        raise Failure(problem)
    p.problems.append(problem)
    _skip_body(p, opener, base)
    _leave_out(p, header_end if opener.after_break else opener.start, p.previous.end)


def is_indented_under(p: Parser, anchor: Token) -> bool:
    base, prefix = p.tokens.prefix(anchor.start), p.tokens.prefix(p.token.start)
    begins_line = p.token.after_break and p.kind not in (EOF, DEDENT, MISALIGNED, *CLOSERS.values())
    return begins_line and prefix != base and prefix.startswith(base)


def _skip_body(p: Parser, opener: Token, base: str) -> None:
    tokens = p.tokens
    end = _rest_end(p, base)
    _resume(p, end)
    # A body that was not indented would pass for top-level statements.
    is_flat = end == opener.end and p.nesting == 0
    while is_flat and p.kind != EOF and not sees_declaration(p):
        if tokens.line_number(p.token.start) > tokens.line_number(p.previous.end) + 1:
            break
        _resume(p, resume.item_end(tokens, p.token.start, base, in_braces=False))


def sees_declaration(p: Parser) -> bool:
    tokens, token = p.tokens, p.token
    contextual = token.text in ("error", "choice", "forward") and p.peek().is_word
    declares = token.kind in DECLARATION_KEYWORDS or contextual
    return declares or tokens.sees_annotations(token) or tokens.sees_declaration(token)


def _brace_body(p: Parser, base: str, read: Read, holds: Holds) -> Problem | None:
    opener, layout, in_braces = p.token, p.layout, p.in_braces
    is_closed = opener.start in p.tokens.partners
    p.nest()
    p.layout, p.in_braces = None, True
    p.bodies_read += holds is not Holds.VALUES
    p.advance()
    while p.kind not in ("}", EOF):
        if not is_closed and p.token.after_break and base.startswith(p.tokens.prefix(p.token.start)):
            break
        item(p, read, holds)
    p.nesting -= 1
    p.layout, p.in_braces = layout, in_braces
    if p.kind != "}":
        return _unclosed_brace(p, opener)
    stolen = p.token.after_break and len(p.tokens.prefix(p.token.start)) < len(base)
    if stolen and not (p.suspect_brace and p.suspect_brace.start > opener.start):
        p.suspect_brace = opener
    p.advance()
    return None


def _unclosed_brace(p: Parser, opener: Token) -> Problem:
    last = p.broken[-1] if p.broken and p.broken[-1].start > opener.start else None
    skipped = p.tokens.text[last.start : last.end] if last else ""
    if skipped.count("}") > skipped.count("{"):
        # An unclosed string or comment has swallowed the brace, and is the real fault.
        return p.problems[-1]
    if p.suspect_brace and p.suspect_brace.start > opener.start:
        opener = p.suspect_brace
    end = p.previous.end
    message = f"expected `}}`: the `{{` on line {p.tokens.line_number(opener.start)} is never closed"
    return Problem("invalid", min(p.previous.start, end - 1), end, message)


def _colon_body(p: Parser, base: str, read: Read, holds: Holds) -> Problem | None:
    outer, inner = p.layout, p.tokens.prefix(p.token.start)
    if problem := _missing_body(p, base, inner):
        return problem
    p.nest()
    layout = Layout(base, inner)
    p.set_layout(layout)
    p.bodies_read += holds is not Holds.VALUES
    while p.kind not in (EOF, DEDENT) and not p.at_outer_closer():
        item(p, read, holds)
    if p.kind == MISALIGNED:
        _report_misalignment(p, p.tokens.prefix(p.token.start), layout)
    p.nesting -= 1
    p.set_layout(outer)
    return None


def _missing_body(p: Parser, base: str, inner: str) -> Problem | None:
    token = p.token
    if token.kind == EOF or p.at_outer_closer() or (base.startswith(inner) and _ends_empty_body(p, base, inner)):
        token, message = p.previous, "expected an indented block after `:`; an empty one is written `pass`"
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


def _ends_empty_body(p: Parser, base: str, prefix: str) -> bool:
    """Whether the line after a `:` is plainly not meant as its body."""
    follows = p.token.kind in ("else", "catch", "always", "when", "it") or sees_declaration(p)
    return p.token.after_break and (prefix != base or follows)
