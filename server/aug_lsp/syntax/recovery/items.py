"""Top-level items, and the entry point."""

import re
from collections.abc import Callable
from typing import ClassVar

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Source
from aug_lsp.base.wording import closest
from aug_lsp.syntax.lexer import ASSIGNS, EOF, FUNCTION_NAMES, NAME, STRING, Token
from aug_lsp.syntax.nodes import Broken, Node, Problem
from aug_lsp.syntax.recovery.blocks import Holds
from aug_lsp.syntax.recovery.modules import ModuleReader
from aug_lsp.syntax.recovery.wording import quote

_CLAUSE_OR = "`returns`, `unless`, `uses`, `changes` or "
_CONFLICT_MARKER = re.compile(rb"([<=>|])\1{6}(?!\S)")
_BUILT_IN_RESULTS = ("int", "float", "bool", "string", "c_int")


def diagnose(source: Source) -> tuple[list[Problem], list[Broken]]:
    """The problems of a text, and the ranges without which it parses."""
    reader = ItemReader(source)
    while reader.kind != EOF:
        checkpoint()
        reader.item(reader.top_level_item, Holds.DECLARATIONS)
    problems = dict.fromkeys(_as_conflict(source, problem) or problem for problem in reader.problems)
    return list(problems), reader.broken


def _as_conflict(source: Source, problem: Problem) -> Problem | None:
    """What git left in the file would otherwise be explained as a misuse of `<` or `==`."""
    marker = _CONFLICT_MARKER.match(source.data, source.lines.start(source.lines.line_at(problem.start)))
    return marker and Problem("invalid", *marker.span(), "this is the marker of an unresolved merge conflict")


class ItemReader(ModuleReader):
    def top_level_item(self) -> None:
        annotation = self.token if self.tokens.sees_annotations(self.token) else None
        if annotation:
            self._annotations()
        token = self.token
        read = self._ITEMS.get(token.kind) or self._contextual_item()
        if annotation and read and (token.kind not in ("extern", "endpoint") or self._sees_resource()):
            self.invalid(annotation, "annotations belong on functions, methods and classes, not on this declaration")
        if read and (token.kind == NAME or self.peek().kind not in ("=", ".")):
            read(self)
        elif self.tokens.sees_declaration(token) or self._sees_unfinished_function():
            self._function_or_class()
        else:
            self.statement()

    def _sees_resource(self) -> bool:
        return self.tokens.after(self.peek()).text == "resource"

    def _contextual_item(self) -> Callable[["ItemReader"], None] | None:
        word = self.token.text
        if word not in ("error", "choice", "internal", "forward") or self.peek().kind != NAME:
            return None
        third = self.tokens.after(self.peek())
        if word != "error" and third.kind != ("to" if word == "forward" else "from"):
            return None
        return self._CONTEXTUAL[word]

    def _sees_unfinished_function(self) -> bool:
        """A header without its `)` or its `:`, in a file where it could not be a call."""
        path, opener = self.source.path, self.peek()
        if self.kind != NAME or opener.kind != "(" or path.suffix != ".aug" or path.name == "main.aug":
            return False
        following = self.tokens.after_brackets(opener)
        if following is None:
            return True
        indented = following.after_break and following.kind != EOF and self.tokens.prefix(following.start)
        return bool(indented) and self.tokens.after(opener).kind == ")" and not self.tokens.prefix(self.token.start)

    # Functions

    def _annotations(self) -> None:
        while self.kind == "[":
            outside = self.open("[")
            self.name("the name of an interceptor")
            self.type_arguments()
            if self.kind == "(":
                self.commas("(", self._annotation_argument)
            self.close(outside)

    def _annotation_argument(self) -> None:
        self.name("a label")
        self.assign_sign()
        if self.at_word() and self.kind not in ("missing", "true", "false", "null"):
            self.advance()
        else:
            self.expression()

    def _function_or_class(self) -> None:
        keyword = self.token.kind
        self._drop_extra_words()
        if keyword == "class" or self.tokens.sees_class(self.token):
            self._class()
        else:
            self._function()

    def _drop_extra_words(self) -> None:
        """Passes the `def` of `def f(`, the `int` of `int f(` and their kin."""
        first, name = self.token, self.tokens.name_after_extra_words(self.token)
        if name is None:
            return
        extra = self.written(first.start, name.start).rstrip()
        span, edits = Node(first.start, first.start + len(extra.encode(errors="surrogateescape"))), list[Edit]()
        message = f"remove {quote(extra)}: a declaration begins with its name"
        title = f"Remove {quote(extra)}"
        edits.append(self.edit(first.start, name.start, ""))
        opener = self.tokens.after_angles(self.tokens.after(name), declaring=True)
        closed = self.tokens.partners.get(opener.start) if opener else None
        result = re.sub(r"^((static|public|private|const)\s+)+", "", extra)
        if first.kind == "class":
            message += ", and a class is known by its `implements`"
        elif result[0].isupper() or result.startswith("optional ") or result in _BUILT_IN_RESULTS:
            message += ", and its result type goes after `returns`"
            if closed and self.tokens.at(closed).kind != "returns":
                title = f"Move {quote(result)} after `returns`"
                edits.append(self.edit(closed, closed, f" returns {result}"))
        self.foreign(span, message, title, *edits)
        self.previous = first
        self.seek(span.end)

    def _header(self, *, endpoint: bool = False) -> Token:
        self._annotations()
        self._drop_extra_words()
        name = self.name("the name of a function", FUNCTION_NAMES)
        self.type_parameters()
        self.parameters("endpoint" if endpoint else "function")
        self.clauses(endpoint=endpoint)
        return name

    def _function(self, *, endpoint: bool = False) -> None:
        name = self._header(endpoint=endpoint)
        self._result_after_colon(has_body=True)
        if self.kind in ("{", ":") or (self.is_indented_under(name) and self._sees_statement()):
            self.block(name, of_declaration=True)
        else:
            self.end(f"`:`, `{{`, {_CLAUSE_OR}")

    def _result_after_colon(self, *, has_body: bool) -> None:
        """`f(): int`."""
        first = self.peek()
        following = self.tokens.after_type(first) if self.kind == ":" and not first.after_break else None
        if following and (following.kind in ("{", ":") or not has_body):
            self.respell("the result type follows `returns`, not `:`", "returns")
            self.type()
            self.clauses()

    def _sees_statement(self) -> bool:
        """Under a header without `:`. Declarations may be indented in any way, and so may members in braces."""
        if self.nesting == 0:
            return self.token.text != "internal" and not self.sees_declaration()
        return self.layout is not None or (self.kind in self._BY_KEYWORD and self.kind != "pass")

    def _fixture(self) -> None:
        self.advance()
        self._function()

    def _forward(self) -> None:
        self.advance()
        self.name()
        self.expect("to")
        self.name("the name of a function")
        if self.kind == ";":
            semicolon = self.advance()
            message = "a `forward` line ends with its line, not with `;`"
            self.invalid(semicolon, message, "Remove `;`", self.edit(semicolon.start, semicolon.end, ""))
        else:
            self.end()

    def _extern(self) -> None:
        self.advance()
        if self.token.text in ('"C"', "c"):
            self.respell("a C declaration begins with `extern C`", "C")
        elif self.kind == NAME and not self.token.after_break:
            add = self.edit(self.token.start, self.token.start, "C ")
            self.invalid(self.token, "a C declaration begins with `extern C`", "Add `C`", add)
        else:
            self.expect("C")
        if self.take_word("resource") or self._take_misspelt_resource():
            self.name("the name of a resource")
            self.end()
            return
        if self.take_word("value"):
            self.take("pure")
        self._header()
        self._result_after_colon(has_body=False)
        if self.kind in ("{", ":") and not self.token.after_break:
            raise self.failure(self.token, "an extern function has no body; its code is in the C library")
        self.end(_CLAUSE_OR)

    def _take_misspelt_resource(self) -> bool:
        word, name = self.token, self.peek()
        if word.kind != NAME or name.kind != NAME or name.after_break or self.tokens.after(name).kind in ("(", "<"):
            return False
        if not closest(word.text, ["resource"]):
            return False
        message = f"expected `resource`, found {quote(word.text)}"
        self.invalid(word, message, "Change to `resource`", self.respelling(word, "resource"))
        self.advance()
        return True

    def _endpoint(self) -> None:
        self.advance()
        self.name("an HTTP method such as `GET`")
        self.expect(STRING, "a path in quotes")
        self.expect("as")
        self._function(endpoint=True)

    # Classes and their kin

    def _type_header(self, *, needs_fields: bool = False) -> Token:
        name = self.name()
        self.type_parameters()
        if needs_fields or self.kind == "(":
            self.parameters("fields")
        return name

    def _class(self) -> None:
        name = self._type_header()
        self.errors()
        if self.kind == "=>":
            message = "a constructor's code goes in an `initialize` block in the class's body, not after `=>`"
            raise self.foreign_failure(self.token, message)
        self.expect("implements", "`implements` and an interface")
        self.separated(self.type, ",")
        self.body(name, self._member, Holds.DECLARATIONS, of_declaration=True)

    def _member(self) -> None:
        opener = self.tokens.after_angles(self.peek(), declaring=True)
        if self.kind in ("initialize", "pass"):
            self._record_member()
        elif self.kind == "[" or (opener and opener.kind == "(") or self.tokens.name_after_extra_words(self.token):
            self._function()
        elif self.kind == NAME and self.peek().kind == ":":
            self.name_before_type()
            if self.take(*ASSIGNS):
                self.expression()
            self.end()
        elif self.kind in (NAME, "mutable", "optional", "immutable"):
            self.take("mutable")
            self.variable()
        else:
            raise self.expected("a field, a method or `initialize`")

    def _record_member(self) -> None:
        if self.kind == "initialize":
            self.block(self.advance(), of_declaration=True)
        else:
            self.expect("pass", "`initialize` or `pass`, since a record has no methods")
            self.end()

    def _method(self) -> None:
        if self.take("pass"):
            self.end()
        else:
            self._function()

    def _record(self) -> None:
        anchor = self.advance()
        self._type_header(needs_fields=True)
        self.errors()
        if self.kind in ("{", ":"):
            self.body(anchor, self._record_member, Holds.DECLARATIONS, of_declaration=True)
        else:
            self.end("`unless`, `:`, `{` or ")

    def _error(self) -> None:
        self.advance()
        self._type_header(needs_fields=True)
        self.end()

    def _choice(self) -> None:
        self.advance()
        self.name()
        self.expect("from")
        self.separated(self.type, "and")
        self.end()

    def _interface(self) -> None:
        anchor = self.advance()
        self.name()
        self.type_parameters()
        if self.take("extends"):
            self.separated(self.type, ",")
        self.body(anchor, self._method, Holds.DECLARATIONS, of_declaration=True)

    def _interceptor(self) -> None:
        anchor = self.advance()
        self._type_header()
        self.body(anchor, self._method, Holds.DECLARATIONS, of_declaration=True)

    # Tests

    def _suite(self) -> None:
        anchor = self.advance()
        endpoint = self.take("endpoint")
        self.type()
        if endpoint:
            self.name("a name for the client")
        else:
            self.take(NAME)
        self.body(anchor, self._group, Holds.PARTS)

    def _group(self) -> None:
        anchor = self.expect("when", "a `when` group")
        self._title()
        self.body(anchor, self._group_item, of_declaration=True)

    def _title(self) -> None:
        if not self.take(STRING):
            self.word("a word or a string as its title")

    def _group_item(self) -> None:
        if self.kind in ("implement", "bind"):
            self.binding()
        elif self.kind == "include":
            self.include()
        elif self.kind == "it":
            self._case()
        else:
            self.statement()

    def _case(self) -> None:
        anchor = self.advance()
        self._title()
        if self.take("for"):
            if self.kind == "(":
                outside = self.open("(")
                self.separated(self.name, ",")
                self.close(outside, "`,` or ")
            else:
                self.name()
            self.expect("in")
            self.expression()
        self.block(anchor, of_declaration=True)

    _ITEMS: ClassVar[dict[str, Callable[["ItemReader"], None]]] = {
        "import": ModuleReader.import_line,
        "from": ModuleReader.from_import,
        "export": ModuleReader.export_line,
        "implement": ModuleReader.binding,
        "bind": ModuleReader.binding,
        "include": ModuleReader.include,
        "composition": ModuleReader.composition,
        "fixture": _fixture,
        "extern": _extern,
        "endpoint": _endpoint,
        "record": _record,
        "interface": _interface,
        "capability": _interface,
        "interceptor": _interceptor,
        "test": _suite,
    }
    _CONTEXTUAL: ClassVar[dict[str, Callable[["ItemReader"], None]]] = {
        "error": _error,
        "choice": _choice,
        "internal": ModuleReader.export_line,
        "forward": _forward,
    }
