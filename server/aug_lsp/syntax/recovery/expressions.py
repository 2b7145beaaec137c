"""Expressions and patterns. Nothing is built, so precedence plays no part."""

from aug_lsp.syntax.lexer import ASSIGNS, EOF, FUNCTION_NAMES, INTERPOLATION, NAME, NUMBER, STRING
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.blocks import Holds
from aug_lsp.syntax.recovery.text import TextReader
from aug_lsp.syntax.recovery.wording import quote

_OPERATORS = frozenset(("otherwise", "or", "and", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"))
_FOREIGN_OPERATORS = {"&&": "and", "||": "or", "??": "otherwise"}
_LEAVES = frozenset((STRING, "true", "false", "null", "start", "wait"))


class ExpressionReader(TextReader):
    def expression(self) -> None:
        depth = self.depth
        self.unary()
        while self._take_operator():
            self.descend()
            self.unary()
        if self.kind == "?" and not self.token.after_break:
            message = "August has no `?` operator; choose with `match c { when true { a } else { b } }`"
            if self.peek().kind == ".":
                message = "August has no `?.`; use `match` with `when some`, or give a fallback with `otherwise`"
            raise self.foreign_failure(self.token, message)
        self.depth = depth

    def _take_operator(self) -> bool:
        if spelling := _FOREIGN_OPERATORS.get(self.kind):
            self.respell(f"August spells `{self.kind}` as `{spelling}`", spelling)
            return True
        if self.kind not in _OPERATORS or self.sees_update() or not self._continues(self.kind == "-"):
            return False
        operator = self.advance()
        if operator.kind in ("==", "!=") and self.touches("="):
            span, title = Node(operator.start, self.advance().end), f"Change to `{operator.kind}`"
            message = f"August spells `{operator.kind}=` as `{operator.kind}`"
            self.foreign(span, message, title, self.edit(span.start, span.end, operator.kind))
        return True

    def sees_update(self) -> bool:
        """`+=` and its kin, or a `++` or `--` that ends a statement."""
        kind, following = self.kind, self.tokens.text[self.token.end : self.token.end + 1]
        if kind in ("+", "-") and following == kind:
            after = self.tokens.after(self.peek())
            return after.kind in (EOF, ";", "}") or (kind == "+" and after.after_break)
        return kind in ("+", "-", "*", "/", "%") and following == "="

    def _continues(self, may_begin_statement: bool) -> bool:
        """Whether the operator or postfix here applies to what came before."""
        token = self.token
        if not token.after_break or self.enclosed:
            return True
        if may_begin_statement:
            return False
        message = (
            f"a line cannot begin with `{token.text}`, because the line above has ended the expression; "
            f"end that line with `{token.text}`, or wrap the expression in parentheses"
        )
        moved = token.text if token.kind == "." else f" {token.text}"
        following = self.peek()
        gone = token.end if following.after_break else following.start
        edits = self.edit(self.previous.end, self.previous.end, moved), self.edit(token.start, gone, "")
        self.invalid(token, message, f"Move `{token.text}` to the line above", *edits)
        return True

    def unary(self) -> None:
        self.descend()
        kind = self.kind
        if kind == "!":
            self.respell("August spells `!` as `not`", "not")
            self.unary()
        elif kind in ("not", "-", "handle"):
            self.advance()
            self.unary()
        elif kind == "start" and self.peek().kind in FUNCTION_NAMES and not self.peek().after_break:
            self.advance()
            if self.peek().kind in FUNCTION_NAMES:
                self.take_word("worker")
            self.unary()
        elif kind == "wait" and self.peek().kind == "for":
            self.advance()
            self.expect("for")
            self.unary()
            while self.take("and"):
                self.unary()
        else:
            self._primary()
            self._postfixes()
        self.depth -= 1

    def _postfixes(self) -> None:
        while self.kind in (".", "(", "[", "with", "<"):
            if self.kind == "<":
                following = self.tokens.after_angles(self.token)
                if following is None or following.kind != "(":
                    return
            if not self._continues(self.kind in ("(", "[")):
                return
            if self.take("."):
                self.word("the name of a member")
            elif self.take("with"):
                self.commas("(", self._replacement)
            elif self.kind == "[":
                outside = self.open("[")
                self.expression()
                self.close(outside)
            else:
                self.type_arguments()
                self.commas("(", self._argument)

    def _argument(self) -> None:
        if self.at_word() and self.peek().kind in (":", *ASSIGNS):
            self.word("a label")
            self.assign_sign()
        self.expression()

    def _replacement(self) -> None:
        self.name("the name of a field")
        if self.kind in (":", *ASSIGNS):
            self.assign_sign()
            self.expression()

    def assign_sign(self) -> None:
        if self.kind == ":":
            following = self.peek()
            edit = self.edit(self.token.start, self.token.end if following.after_break else following.start, "=")
            message = f"a label is followed by `=`, not `:`: write `{self.previous.text}=…`"
            self.foreign(self.advance(), message, "Change to `=`", edit)
        elif not self.take(*ASSIGNS):
            raise self.expected("`=`")

    def _primary(self) -> None:
        kind = self.kind
        if kind == NAME:
            if self.advance().text == "input" and self.take("from") and not self.take_word("form"):
                raise self.expected("`form`")
        elif kind == NUMBER:
            self._number()
        elif kind == "." and self.peek().kind == NUMBER and self.peek().start == self.token.end:
            dot = self.advance()
            edit = self.edit(dot.start, dot.start, "0")
            self.foreign(Node(dot.start, self.advance().end), "a number begins with a digit", "Insert `0`", edit)
        elif kind in _LEAVES:
            self.advance()
        elif kind == "(":
            self._parentheses()
        elif kind == "[":
            self._list()
        elif kind == "{":
            self._set_or_map()
        elif kind == INTERPOLATION:
            self.interpolation()
        elif kind == "match":
            anchor = self.advance()
            self.expression()
            self.body(anchor, self._value_arm, Holds.VALUES)
        elif kind == "<" and self.sees_markup():
            self.markup()
        elif kind == "missing":
            self.respell("August now spells `missing` as `null`", "null")
        elif kind == "resolve" and self.peek().kind == NAME:
            self.resolve_as_value()
        elif self.at_word() and self.peek().kind in (".", ",", ")", "]", EOF) and not self.token.after_break:
            raise self.failure(self.token, f"expected an expression, but `{self.token.text}` is a reserved word")
        else:
            raise self.expected("an expression")

    def _number(self) -> None:
        number = self.advance()
        if self.touches(NAME):
            message = "a number is plain decimal digits, with no exponent, radix prefix, separator or suffix"
            raise self.foreign_failure(Node(number.start, self.token.end), message)

    def resolve_as_value(self, target: Node | None = None, name: str = "name") -> None:
        """`target` is the start of `name = resolve Key`, if that is the whole statement."""
        keyword = self.advance()
        start = self.token.start
        self.type()
        wanted = f"resolve {self.written(start, self.previous.end)} to {name}"
        message = f"`resolve` is a statement, not a value: write {quote(wanted)}"
        if target and (self.token.after_break or self.kind in (";", "}", EOF)):
            edit = self.edit(target.start, self.previous.end, wanted)
            self.foreign(keyword, message, f"Change to {quote(wanted)}", edit)
        else:
            self.foreign(keyword, message)

    def _parentheses(self) -> None:
        if self.tokens.sees_closure(self.token):
            self.parameters()
            self.expect("=>")
            self.expression()
        else:
            self.commas("(", self.expression)

    def _list(self) -> None:
        outside = self.open("[")
        if self.kind not in ("]", EOF):
            self.expression()
        if not self.take("for"):
            self.more_commas(outside, self.expression)
            return
        self.loop_head()
        if self.take("if"):
            self.condition()
        self.close(outside)

    def _set_or_map(self) -> None:
        outside = self.open("{")
        if self.kind not in ("}", EOF):
            self.expression()
        is_map = self.take(":")
        if is_map:
            self.expression()
        self.more_commas(outside, self._map_entry if is_map else self.expression)

    def _map_entry(self) -> None:
        self.expression()
        self.expect(":", "`:` and a value, as in this map's first entry")
        self.expression()

    def condition(self) -> None:
        self.expression()
        while self.kind in ASSIGNS:
            self.respell(f"`{self.kind}` assigns; a condition compares with `==`", "==")
            self.expression()

    # Patterns and arms

    def loop_head(self) -> None:
        start = self.token.start
        self.pattern()
        if self.kind == ",":
            comma = self.token
            while self.take(","):
                self.pattern()
            end = self.previous.end
            message = f"several loop variables need parentheses: write {quote(f'({self.written(start, end)})')}"
            self.foreign(comma, message, "Add parentheses", self.edit(start, start, "("), self.edit(end, end, ")"))
        self.expect("in")
        self.expression()

    def pattern(self) -> None:
        if self.kind == "(":
            self.commas("(", self.pattern)
        elif self.kind == "{":
            self.commas("{", self._field_pattern)
        else:
            self.name()

    def _field_pattern(self) -> None:
        self.name("the name of a field")
        if self.take(":"):
            self.pattern()

    def _value_arm(self) -> None:
        anchor = self.token
        self.arm_pattern()
        values: list[int] = []

        def value() -> None:
            if values:
                raise self.failure(self.token, "an arm of a match expression holds exactly one expression")
            values.append(self.token.start)
            self.expression()
            self.end()

        self.body(anchor, value, Holds.VALUES)
        if not values:
            raise self.failure(self.previous, "expected an expression in this arm, found `}`")

    def arm_pattern(self) -> None:
        if self.take("else"):
            return
        self.expect("when", "`when` or `else`")
        if self.kind == "missing":
            self.foreign(self.advance(), "August now spells `missing` as `null`; merge this arm into `when null`")
        elif self.take("some"):
            self.name()
        elif self.take(NAME):
            self.type_arguments()
            self.name("a name for the matched value")
        elif not self.take("null"):
            self._scalar()

    def _scalar(self) -> None:
        while self.take("-"):
            pass
        if self.kind == "(":
            outside = self.open("(")
            self._scalar()
            self.close(outside)
        elif not self.take(NUMBER, STRING, "true", "false"):
            raise self.expected("a literal, `null`, `some name` or a type and a name")
