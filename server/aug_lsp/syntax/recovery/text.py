"""Interpolated strings and markup, where text and code take turns."""

import re

from aug_lsp.syntax.lexer import EOF, OPEN_STRING, STRING, Token
from aug_lsp.syntax.lowering.expressions import wrong_closing_tag
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.blocks import BlockReader
from aug_lsp.syntax.recovery.cursor import Failure
from aug_lsp.syntax.recovery.wording import unclosed_string
from aug_lsp.syntax.words import BEFORE_MARKUP

_QUOTED_TEXT = {quote: re.compile(rf"(?s)(?:[^{quote}{{}}\\]|\\.|\{{\{{|\}}\}})*+") for quote in "\"'"}
_MARKUP_TEXT = re.compile(r"[^<{]*")
_TAG = re.compile(r"[A-Za-z_][A-Za-z0-9_:-]*")


class TextReader(BlockReader):
    def _skip_text(self, pattern: re.Pattern[str], start: int) -> tuple[int, str]:
        """Where a run of text ends, and the character there."""
        found = pattern.match(self.tokens.text, start, self.tokens.limit)
        assert found
        end = found.end()
        return end, self.tokens.text[end] if end < self.tokens.limit else ""

    def _hole(self, start: int) -> int:
        """Reads `{ expression }`, and returns where it ends."""
        self.layout = None
        self.seek(start)
        outside = self.open("{")
        self.expression()
        self.close(outside)
        return self.previous.end

    def interpolation(self) -> None:
        opening, layout = self.token, self.layout
        quote, offset = opening.text[-1], opening.end
        if self.long_string is None and self.tokens.skim(opening.start).kind == OPEN_STRING:
            self.long_string = Token(STRING, quote, opening.start + 1, opening.end, False)
        while True:
            offset, character = self._skip_text(_QUOTED_TEXT[quote], offset)
            if character == quote:
                break
            if character == "{":
                offset = self._hole(offset)
            elif character == "}":
                self.seek(offset)
                message = "a single `}` closes no hole; the brace itself is written `}}`"
                self.invalid(self.token, message, "Change to `}}`", self.edit(offset, offset, "}"))
                offset += 1
            else:
                raise Failure(unclosed_string(opening.start, opening.text))
        self.previous, self.layout = Token(STRING, quote, opening.start, offset + 1, False), layout
        self.seek(offset + 1)

    def sees_markup(self) -> bool:
        following = self.tokens.text[self.token.end : self.token.end + 1]
        return following == ">" or _TAG.match(following) is not None

    def markup(self) -> None:
        layout, start = self.layout, self.token.start
        misplaced = self.previous if self.previous.kind not in (*BEFORE_MARKUP, EOF) else None
        self.layout = None
        end = self._element(start, ())
        if misplaced:
            message = f"markup cannot follow `{misplaced.text}` directly; put the element in parentheses"
            edits = self.edit(start, start, "("), self.edit(end, end, ")")
            self.invalid(Node(start, start + 1), message, "Add parentheses", *edits)
        self.previous, self.layout = Token(">", ">", end - 1, end, False), layout
        self.seek(end)

    def _element(self, start: int, around: tuple[str, ...]) -> int:
        """Reads from a `<`, and returns where the element ends."""
        self.previous = Token("<", "<", start, start + 1, False)
        self.seek(start + 1)
        self.nest()
        name = self._tag_name()
        while name and self._tag_name():
            self._attribute_value()
        if name and self.tokens.text.startswith("/>", self.token.start, self.tokens.limit):
            end = self.token.start + 2
        else:
            opening = Node(start, self._tag_end("an attribute, `>` or `/>`" if name else "the name of a tag"))
            end = self._children(opening, name, around)
        self.nesting -= 1
        return end

    def _tag_name(self) -> str:
        found = _TAG.match(self.tokens.text, self.token.start, self.tokens.limit)
        if found is None:
            return ""
        self.previous = Token(found[0], found[0], *found.span(), False)
        self.seek(found.end())
        return found[0]

    def _tag_end(self, expectation: str) -> int:
        if self.kind not in (">", ">="):
            raise self.expected(expectation)
        return self.token.start + 1

    def _attribute_value(self) -> None:
        if not self.take("=") or self.take(STRING):
            return
        if self.kind != "{":
            raise self.expected("a plain string, or an expression in braces")
        self._hole(self.token.start)

    def _children(self, opening: Node, name: str, around: tuple[str, ...]) -> int:
        offset = opening.end
        while True:
            if self.tokens.text.startswith(('$"', "$'"), offset):
                raise self.failure(
                    Node(offset, offset + 2), "markup text cannot begin like this; put the string in braces"
                )
            offset, character = self._skip_text(_MARKUP_TEXT, offset)
            if not character:
                raise self._unclosed_element(opening, name)
            if character == "{":
                offset = self._hole(offset)
            elif self.tokens.text.startswith("</", offset):
                return self._closing_tag(offset, opening, name, around)
            else:
                offset = self._element(offset, (*around, name))

    def _unclosed_element(self, opening: Node, name: str) -> Failure:
        message = f"`<{name}>` is never closed; expected `</{name}>`"
        return self.failure(opening, message + (f", or write it as `<{name} />`" if name else ""))

    def _closing_tag(self, start: int, opening: Node, name: str, around: tuple[str, ...]) -> int:
        self.previous = Token("</", "</", start, start + 2, False)
        self.seek(start + 2)
        closed = self._tag_name()
        end = self._tag_end("`>`")
        if closed != name and closed in around:
            raise self._unclosed_element(opening, name)
        if closed != name:
            raise Failure(wrong_closing_tag(self.source, Node(start, end), name, closed))
        return end
