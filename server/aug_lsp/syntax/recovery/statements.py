"""Statements."""

from collections.abc import Callable
from typing import ClassVar

from aug_lsp.syntax.lexer import ASSIGNS, EOF, NAME, Token
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.blocks import Holds
from aug_lsp.syntax.recovery.expressions import ExpressionReader
from aug_lsp.syntax.recovery.lookahead import DECLARATION_KEYWORDS
from aug_lsp.syntax.recovery.wording import quote

_OUT_OF_PLACE = {
    "else": "this `else` follows no `if` block; it belongs at the indentation of its `if`",
    "catch": "this `catch` follows no `try` block; it belongs at the indentation of its `try`",
    "always": "this `always` follows no `try` block; it belongs at the indentation of its `try`",
    "when": "`when` belongs directly inside a `match` or a `test`",
    "it": "`it` belongs directly inside a `when` group of a `test`",
    "initialize": "`initialize` belongs directly inside a class or a record",
    "implement": "`implement` belongs at the top level, in a composition or at the start of a test group",
    "include": "`include` belongs at the top level or at the start of a test group",
    "mutable": "only a field can be `mutable`; any local variable may be assigned again",
    ";": "this `;` ends no statement",
    **{closer: f"this `{closer}` closes nothing" for closer in ")]}"},
}
_ALSO_OPERANDS = ("start", "wait", "missing")


class StatementReader(ExpressionReader):
    def block(self, anchor: Token, *, of_declaration: bool = False) -> None:
        self.body(anchor, self.statement, of_declaration=of_declaration)

    def statement(self) -> None:
        token, kind = self.token, self.kind
        if kind != NAME and token.is_word and kind not in _ALSO_OPERANDS and self._is_used_as_variable():
            raise self.failure(token, f"`{token.text}` is a reserved word, so it cannot name a variable")
        if read := self._BY_KEYWORD.get(kind):
            read(self)
        elif kind in _OUT_OF_PLACE:
            raise self.failure(token, _OUT_OF_PLACE[kind])
        elif kind in DECLARATION_KEYWORDS or self._sees_nested_declaration():
            what = f"`{kind}`" if kind in DECLARATION_KEYWORDS else "a declaration"
            raise self.failure(token, f"{what} cannot stand inside a block; move it to the top level of the file")
        elif kind in ("own", "optional", "immutable") or self.tokens.sees_typed_name(token):
            self.take("own")
            self.variable()
        elif kind in ("(", "{") and self.tokens.sees_pattern(token):
            self.pattern()
            self._value()
        elif kind == NAME and self._sees_name_before_type():
            self.name_before_type()
            self._value()
        else:
            self._expression_statement()

    def _is_used_as_variable(self) -> bool:
        following = self.peek()
        return following.kind in ("=", ".") and not following.after_break

    def _sees_name_before_type(self) -> bool:
        colon = self.peek()
        following = self.tokens.after_type(self.tokens.after(colon)) if colon.kind == ":" else None
        return following is not None and following.kind == "=" and not self.tokens.after(colon).after_break

    def _sees_nested_declaration(self) -> bool:
        tokens, token = self.tokens, self.token
        if name := tokens.name_after_extra_words(token):
            return tokens.sees_function(name) or token.text == "error"
        if not tokens.sees_function(token):
            return tokens.sees_class(token) and self.peek().kind != "=>"
        # The grammar takes `f(a < b, c > d)`, and `f()` above a pattern, for calls.
        opener = self.peek()
        following = tokens.after_brackets(opener)
        has_body = following is not None and following.kind in (":", "{", "returns") and not following.after_break
        return token.text not in ("elif", "except", "switch") and has_body

    def variable(self) -> None:
        """A typed local or a field, after its modifiers."""
        if self.kind == NAME and self.peek().kind in ASSIGNS:
            raise self.failure(self.token, f"expected a type before `{self.token.text}`")
        self.type()
        self.name()
        self._value()

    def _value(self) -> None:
        if not self.take(*ASSIGNS):
            raise self.expected("`=` and a value")
        self.expression()
        self.end()

    def _expression_statement(self) -> None:
        first = self.token
        if self.at_word() and self.kind not in (NAME, "not", "handle", "true", "false", "null", *_ALSO_OPERANDS):
            raise self.expected("a statement")
        self.expression()
        last = self.previous
        if first.kind == "wait" and self.kind in ("to", "as") and self.peek().kind == NAME:
            self.advance()
            self.separated(self.name, "and", ",")
        elif self.kind in ASSIGNS:
            self._assignment(first, last)
        elif self.sees_update() and not self.token.after_break:
            self._update(first, last)
        elif last is first and first.kind == NAME and self.kind == NAME and not self.token.after_break:
            name = self.advance()
            if self.token.after_break or self.kind in (";", "}", EOF):
                raise self.failure(name, f"expected `=` and a value after `{name.text}`; every variable needs one")
            raise self.failure(name, f"expected `=`, `(` or the end of the line, found `{name.text}`")
        self.end()

    def _assignment(self, first: Token, last: Token) -> None:
        target = Node(first.start, last.end)
        is_literal = first.kind in ("[", "{") or (first.kind == "(" and self._is_tuple(first, last))
        if is_literal and self.tokens.partners.get(first.start) == last.end:
            self.invalid(target, "a collection cannot be assigned to; a pattern holds only names, as in `(a, b)`")
        self.advance()
        if self.kind == "resolve" and last is first and self.peek().kind == NAME:
            self.resolve_as_value(target, first.text)
        else:
            self.expression()

    def _is_tuple(self, opener: Token, closer: Token) -> bool:
        token: Token | None = self.tokens.after(opener)
        while token and token.start < closer.start and token.kind != ",":
            token = self.tokens.after_brackets(token) or self.tokens.after(token)
        return token is not None and token.kind == ","

    def _update(self, first: Token, last: Token) -> None:
        """`x += 1` or `x++`."""
        operator, second = self.advance(), self.advance()
        target, value = self.written(first.start, last.end), "1"
        if second.kind == "=":
            start, before = self.token.start, len(self.problems)
            self.unary()
            is_operand = self.token.after_break or self.kind in (";", "}", EOF)
            if not is_operand:
                self.previous = second
                self.seek(start)
                self.expression()
            del self.problems[before:]
            value = self.written(start, self.previous.end)
            value = value if is_operand else f"({value})"
        wanted = f"{target} = {target} {operator.text} {value}"
        span, message = Node(operator.start, second.end), f"August has no `{operator.text}{second.text}`"
        if "(" in target:
            # The call would run twice.
            self.foreign(span, f"{message}; write the assignment out")
        else:
            edit = self.edit(first.start, self.previous.end, wanted)
            self.foreign(span, f"{message}; write {quote(wanted)}", "Write the assignment out", edit)

    # Statements that begin with a keyword

    def _bare(self) -> None:
        self.advance()
        self.end()

    def _with_value(self) -> None:
        keyword = self.advance()
        ends = self.token.after_break or self.kind in (";", "}", EOF)
        if not (keyword.kind == "return" and ends):
            self.expression()
        self.end()

    def _freeze(self) -> None:
        self._value_as_name()
        self.end()

    def _value_as_name(self) -> Token:
        keyword = self.advance()
        self.expression()
        self.expect("as")
        self.name()
        return keyword

    def _resolve(self) -> None:
        self.advance()
        self.name("a type")
        self.type_arguments()
        self.expect("to")
        self.name()
        self.end()

    def _serve(self) -> None:
        self.advance()
        self.separated(lambda: self.name("the name of an endpoint"), "and", ",")
        for word in ("on", "port"):
            if not self.take_word(word):
                raise self.expected(f"`{word}`")
        self.expression()
        self.end()

    def _if(self) -> None:
        anchor = self.advance()
        while True:
            self.condition()
            self.block(anchor)
            anchor = self.token
            if self._sees_foreign_clause("elif", "elseif", "elsif"):
                self.respell(f"August spells `{anchor.text}` as `else if`", "else if")
            elif not self.take("else"):
                return
            elif self.kind == "if":
                anchor = self.advance()
            else:
                self.block(anchor)
                return

    def _sees_foreign_clause(self, *words: str) -> bool:
        """Whether one of these names begins a header, rather than a statement that uses it as a variable."""
        if self.kind != NAME or self.token.text not in words:
            return False
        token = self.peek()
        if token.kind in (*ASSIGNS, "."):
            return False
        while not token.after_break and token.kind not in (":", "{", ";", "}", EOF):
            token = self.tokens.after_brackets(token) or self.tokens.after(token)
        return token.kind in (":", "{")

    def _while(self) -> None:
        anchor = self.advance()
        self.condition()
        self.block(anchor)

    def _for(self) -> None:
        anchor = self.advance()
        self.loop_head()
        self.block(anchor)

    def _match(self) -> None:
        anchor = self.advance()
        self.expression()
        self.body(anchor, self._arm, Holds.PARTS)

    def _arm(self) -> None:
        anchor = self.token
        self.arm_pattern()
        self.block(anchor)

    def _try(self) -> None:
        anchor = self.advance()
        self.block(anchor)
        caught = False
        while self.kind == "catch" or self._sees_foreign_clause("except"):
            self._catch()
            caught = True
        if self._sees_foreign_clause("finally"):
            self.respell("August spells `finally` as `always`", "always")
        elif not self.take("always"):
            if not caught:
                self.invalid(anchor, "expected `catch` or `always` after the block of this `try`")
            return
        self.block(anchor)

    def _catch(self) -> None:
        anchor = self.token
        if not self.take("catch"):
            raise self.foreign_failure(anchor, "August spells `except E as e` as `catch E e`")
        outside = self.open("(") if self.kind == "(" else None
        self.type()
        self.name("a name for the error")
        if outside:
            opener = outside[0]
            self.close(outside)
            space = " " if opener.start == anchor.end else ""
            edits = self.edit(opener.start, opener.end, space), self.edit(self.previous.start, self.previous.end, "")
            self.foreign(
                opener, "`catch` takes its type and name without parentheses", "Remove the parentheses", *edits
            )
        self.block(anchor)

    def _borrow(self) -> None:
        anchor = self.advance()
        self.name()
        if self.kind == NAME and self.peek().kind in ASSIGNS:
            raise self.failure(anchor, "a local variable cannot be declared `borrow`; use a `borrow name` block")
        self.block(anchor)

    _BY_KEYWORD: ClassVar[dict[str, Callable[["StatementReader"], None]]] = {
        "pass": _bare,
        "break": _bare,
        "continue": _bare,
        "return": _with_value,
        "throw": _with_value,
        "yield": _with_value,
        "freeze": _freeze,
        "resolve": _resolve,
        "serve": _serve,
        "if": _if,
        "while": _while,
        "for": _for,
        "match": _match,
        "try": _try,
        "scope": lambda self: self.block(self.advance()),
        "unsafe": lambda self: self.block(self.advance()),
        "borrow": _borrow,
        "lock": lambda self: self.block(self._value_as_name()),
    }
