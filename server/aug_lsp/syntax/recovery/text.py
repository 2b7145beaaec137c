"""Interpolated strings and markup, which mix text and code. `expression` reads the code in their holes."""

import re

from aug_lsp.syntax.lexer import EOF, MARKUP, OPEN_STRING, STRING, Token
from aug_lsp.syntax.lowering.markup import wrong_closing_tag
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.parser import Failure, Parser, Read
from aug_lsp.syntax.recovery.wording import unclosed_string
from aug_lsp.syntax.words import BEFORE_MARKUP

_TAG = re.compile(r"[A-Za-z_][A-Za-z0-9_:-]*")


def _hole(p: Parser, expression: Read, start: int) -> int:
    """Reads `{ expression }`, and returns where it ends."""
    p.layout = None
    p.seek(start)
    p.bracketed("{", expression)
    return p.previous.end


def interpolation(p: Parser, expression: Read) -> None:
    opening, layout = p.token, p.layout
    quote, offset = opening.text[-1], opening.end
    if p.long_string is None and p.tokens.skim(opening.start).kind == OPEN_STRING:
        p.long_string = Token(STRING, quote, opening.start + 1, opening.end, False)
    while True:
        offset, character = p.tokens.skip_text(quote, offset)
        if character == quote:
            break
        if character == "{":
            offset = _hole(p, expression, offset)
        elif character == "}":
            p.seek(offset)
            message = "a single `}` closes no hole; the brace itself is written `}}`"
            p.invalid(p.token, message, "Change to `}}`", p.edit(offset, offset, "}"))
            offset += 1
        else:
            raise Failure(unclosed_string(opening.start, opening.text))
    p.previous, p.layout = Token(STRING, quote, opening.start, offset + 1, False), layout
    p.seek(offset + 1)


def sees_markup(p: Parser) -> bool:
    following = p.tokens.text[p.token.end : p.token.end + 1]
    return following == ">" or _TAG.match(following) is not None


def markup(p: Parser, expression: Read) -> None:
    layout, start = p.layout, p.token.start
    misplaced = p.previous if p.previous.kind not in (*BEFORE_MARKUP, EOF) else None
    p.layout = None
    end = _element(p, expression, start, ())
    if misplaced:
        message = f"markup cannot follow `{misplaced.text}` directly; put the element in parentheses"
        edits = p.edit(start, start, "("), p.edit(end, end, ")")
        p.invalid(Node(start, start + 1), message, "Add parentheses", *edits)
    p.previous, p.layout = Token(">", ">", end - 1, end, False), layout
    p.seek(end)


def _element(p: Parser, expression: Read, start: int, around: tuple[str, ...]) -> int:
    """Reads from a `<`, and returns where the element ends."""
    p.previous = Token("<", "<", start, start + 1, False)
    p.seek(start + 1)
    p.nest()
    name = _tag_name(p)
    while name and _tag_name(p):
        _attribute_value(p, expression)
    if name and p.tokens.text.startswith("/>", p.token.start, p.tokens.limit):
        end = p.token.start + 2
    else:
        opening = Node(start, _tag_end(p, "an attribute, `>` or `/>`" if name else "the name of a tag"))
        end = _children(p, expression, opening, name, around)
    p.nesting -= 1
    return end


def _tag_name(p: Parser) -> str:
    found = _TAG.match(p.tokens.text, p.token.start, p.tokens.limit)
    if found is None:
        return ""
    p.previous = Token(found[0], found[0], *found.span(), False)
    p.seek(found.end())
    return found[0]


def _tag_end(p: Parser, expectation: str) -> int:
    if p.kind not in (">", ">="):
        raise p.expected(expectation)
    return p.token.start + 1


def _attribute_value(p: Parser, expression: Read) -> None:
    if not p.take("=") or p.take(STRING):
        return
    if p.kind != "{":
        raise p.expected("a plain string, or an expression in braces")
    _hole(p, expression, p.token.start)


def _children(p: Parser, expression: Read, opening: Node, name: str, around: tuple[str, ...]) -> int:
    offset = opening.end
    while True:
        if p.tokens.text.startswith(('$"', "$'"), offset):
            raise p.failure(Node(offset, offset + 2), "markup text cannot begin like this; put the string in braces")
        offset, character = p.tokens.skip_text(MARKUP, offset)
        if not character:
            raise _unclosed_element(p, opening, name)
        if character == "{":
            offset = _hole(p, expression, offset)
        elif p.tokens.text.startswith("</", offset):
            return _closing_tag(p, offset, opening, name, around)
        else:
            offset = _element(p, expression, offset, (*around, name))


def _unclosed_element(p: Parser, opening: Node, name: str) -> Failure:
    message = f"`<{name}>` is never closed; expected `</{name}>`"
    return p.failure(opening, message + (f", or write it as `<{name} />`" if name else ""))


def _closing_tag(p: Parser, start: int, opening: Node, name: str, around: tuple[str, ...]) -> int:
    p.previous = Token("</", "</", start, start + 2, False)
    p.seek(start + 2)
    closed = _tag_name(p)
    end = _tag_end(p, "`>`")
    if closed != name and closed in around:
        raise _unclosed_element(p, opening, name)
    if closed != name:
        raise Failure(wrong_closing_tag(p.source, Node(start, end), name, closed))
    return end
