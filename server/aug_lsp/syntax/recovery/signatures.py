"""Bracketed lists, types, parameters and clauses."""

from collections.abc import Callable
from typing import Literal

from aug_lsp.syntax.lexer import ASSIGNS, CLOSERS, EOF, NAME, NUMBER, STRING, Token
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.cursor import Cursor, Layout
from aug_lsp.syntax.recovery.wording import quote

_WIRES = ("path", "query", "header", "body", "cookie", "form", "request")
_CLAUSE_OF = {"throws": "unless", "->": "returns", "streams": "returns"}

Outside = tuple[Token, Layout | None, bool]


class SignatureReader(Cursor):
    def expression(self) -> None:
        raise NotImplementedError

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

    def commas(self, opener: str, read: Callable[[], object]) -> None:
        outside = self.open(opener)
        if self.kind not in (CLOSERS[opener], EOF):
            read()
        self.more_commas(outside, read)

    def more_commas(self, outside: Outside, read: Callable[[], object]) -> None:
        """The rest of a list whose first item has been read."""
        opener = outside[0]
        closer = CLOSERS[opener.kind]
        while (self.take(",") or self._lacks_comma(opener)) and self.kind not in (closer, EOF):
            read()
        self.close(outside, "`,` or ")

    def _lacks_comma(self, opener: Token) -> bool:
        begins_item = self.kind in (NAME, NUMBER, STRING, "own", "borrow", "resolve", "mutable", "optional")
        apart = self.token.after_break or (self.kind == NAME and self.peek().kind == "=")
        if not begins_item or not apart or opener.start not in self.tokens.partners:
            return False
        problem = self.expected(f"`,` or `{CLOSERS[opener.kind]}`").problem
        self.invalid(problem, problem.message, "Insert `,`", self.edit(self.previous.end, self.previous.end, ","))
        return True

    def separated(self, read: Callable[[], object], *separators: str) -> None:
        """A list without brackets, in which the other one of `,` and `and` would be a mistake."""
        read()
        while self.kind in (",", "and"):
            if self.kind in separators:
                self.advance()
            else:
                self.respell(f"this list is joined with `{separators[0]}`, not `{self.kind}`", separators[0])
            read()

    # Types

    def type(self) -> None:
        start = self.token.start
        optional = self.take("optional")
        self.take("immutable")
        self.name("a type")
        self.type_arguments()
        if self.touches("?"):
            written = self.written(start, self.previous.end)
            wanted = written if optional else f"optional {written}"
            edit = self.edit(start, self.token.end, wanted)
            message = f"a type that allows null is written {quote(wanted)}, not with `?`"
            self.foreign(self.advance(), message, f"Change to {quote(wanted)}", edit)
        if self.touches("[") and self.peek().kind == "]":
            wanted = f"List<{self.written(start, self.previous.end)}>"
            brackets = Node(self.advance().start, self.advance().end)
            edit = self.edit(start, brackets.end, wanted)
            self.foreign(
                brackets, f"August has no array types; write {quote(wanted)}", f"Change to {quote(wanted)}", edit
            )

    def type_arguments(self) -> None:
        if self.kind == "<":
            self._angles(self.type)

    def type_parameters(self) -> None:
        if self.kind == "<":
            self._angles(self._type_parameter)

    def _angles(self, read: Callable[[], None]) -> None:
        self.nest()
        self.advance()
        read()
        while self.take(","):
            read()
        self.expect(">", "`,` or `>`")
        self.nesting -= 1

    def _type_parameter(self) -> None:
        self.take("in", "out")
        self.name("the name of a type parameter")
        if self.take("implements"):
            self.type()
            while self.take("and"):
                self.type()

    # Parameters

    def parameters(self, form: Literal["function", "fields", "endpoint"] = "function") -> None:
        self.commas("(", lambda: self._parameter(form))

    def _parameter(self, form: str) -> None:
        self.take("resolve")
        if self.kind == "mutable" and form != "fields":
            raise self.failure(
                self.token, "only a field can be `mutable`; a function changes what it takes by `borrow`"
            )
        self.take("mutable")
        self.take("own", "borrow")
        if self.at_word() and self.peek().kind == ":":
            self.name_before_type()
        elif self.kind == NAME and self.peek().kind in (",", ")", "="):
            raise self.failure(
                self.token, f"expected a type and a name, as in `int count`, found only `{self.token.text}`"
            )
        else:
            self.type()
            if self.kind == "*":
                raise self.foreign_failure(self.token, "August has no pointers; take a `List`, `Bytes` or a resource")
            self.word("a name")
        if form == "fields" and self.kind == "to" and self.peek().kind == NAME:
            following = self.tokens.after(self.peek())
            if following.kind in (",", ")", *ASSIGNS):
                self.advance()
                self.advance()
        if form == "endpoint" and self.take("from"):
            if not self.take_word(*_WIRES):
                raise self.expected("`path`, `query`, `header`, `body`, `cookie`, `form` or `request`")
            self.take(STRING)
        if self.take(*ASSIGNS):
            self.expression()

    def name_before_type(self) -> None:
        """`name: Type`."""
        name, colon = self.advance(), self.advance()
        start, earlier = self.token.start, len(self.problems)
        self.type()
        wanted = f"{self.written(start, self.previous.end)} {name.text}"
        edit = self.edit(name.start, self.previous.end, wanted)
        # A fault within the type shows again once this one is mended.
        del self.problems[earlier:]
        self.foreign(
            colon, f"the type comes before the name: write {quote(wanted)}", f"Change to {quote(wanted)}", edit
        )

    # Clauses

    def clauses(self, *, endpoint: bool = False) -> set[str]:
        seen: set[str] = set()
        while True:
            keyword = self.token
            clause = _CLAUSE_OF.get(self.kind, self.kind)
            if endpoint and self.kind == "with":
                self._status()
                continue
            if clause not in ("returns", "unless", "uses", "changes"):
                return seen
            if clause in seen:
                advice = "a function has one result" if clause == "returns" else "join the two lists with `and`"
                self.invalid(keyword, f"`{keyword.text}` repeats an earlier clause; {advice}")
            seen.add(clause)
            if clause == "returns":
                self._result(endpoint)
            elif clause == "unless":
                self.errors(endpoint=endpoint)
            else:
                self.advance()
                self.separated(self._operation if clause == "uses" else self._effect, ",", "and")

    def _result(self, endpoint: bool) -> None:
        if self.kind == "->":
            self.respell("the result type follows `returns`, not `->`", "returns")
        elif self.kind == "streams" and not endpoint:
            self.invalid(self.advance(), "only an endpoint `streams`; a function `returns`")
        else:
            self.advance()
        self.take("own")
        self.type()

    def errors(self, *, endpoint: bool = False) -> None:
        if self.kind == "throws":
            self.respell("errors are declared with `unless`, not `throws`", "unless")
        elif not self.take("unless"):
            return
        self.separated(self._endpoint_error if endpoint else self.type, ",", "and")

    def _endpoint_error(self) -> None:
        self.type()
        if self.kind == "with":
            self._status()

    def _status(self) -> None:
        self.advance()
        if not self.take_word("status"):
            raise self.expected("`status`")
        self.expect(NUMBER, "an HTTP status such as `201`")

    def _effect(self) -> Token:
        first = self.name("a name", (NAME, "C"))
        while self.take("."):
            self.name()
        return first

    def _operation(self) -> None:
        first = self._effect()
        if first is self.previous:
            self.invalid(first, f"expected `.` and an operation after `{first.text}`, since `uses` lists operations")
