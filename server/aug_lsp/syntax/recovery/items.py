"""Top-level items, and the entry point."""

import re

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.text import Source
from aug_lsp.base.wording import closest
from aug_lsp.syntax.lexer import ASSIGNS, EOF, FUNCTION_NAMES, NAME, STRING, Token
from aug_lsp.syntax.nodes import Broken, Node, Problem
from aug_lsp.syntax.recovery.blocks import Holds, body, is_indented_under, item, sees_declaration
from aug_lsp.syntax.recovery.expressions import assign_sign, expression, parameters
from aug_lsp.syntax.recovery.modules import binding, composition, export_line, from_import, import_line, include
from aug_lsp.syntax.recovery.parser import Parser, Read
from aug_lsp.syntax.recovery.signatures import (
    clauses,
    errors,
    name_before_type,
    type_arguments,
    type_name,
    type_parameters,
)
from aug_lsp.syntax.recovery.statements import STATEMENTS_BY_KEYWORD, block, statement, variable
from aug_lsp.syntax.recovery.wording import quote

_CLAUSE_OR = "`returns`, `unless`, `uses`, `changes` or "
_CONFLICT_MARKER = re.compile(rb"([<=>|])\1{6}(?!\S)")
_BUILT_IN_RESULTS = ("int", "float", "bool", "string", "c_int")


def diagnose(source: Source) -> tuple[list[Problem], list[Broken]]:
    """The problems of a text, and the ranges without which it parses."""
    p = Parser(source)
    while p.kind != EOF:
        checkpoint()
        item(p, top_level_item, Holds.DECLARATIONS)
    problems = dict.fromkeys(_as_conflict(source, problem) or problem for problem in p.problems)
    return list(problems), p.broken


def _as_conflict(source: Source, problem: Problem) -> Problem | None:
    """Replaces a problem on the line of a merge conflict marker, which would read as a misuse of `<` or `==`."""
    marker = _CONFLICT_MARKER.match(source.data, source.lines.start(source.lines.line_at(problem.start)))
    return marker and Problem("invalid", *marker.span(), "this is the marker of an unresolved merge conflict")


def top_level_item(p: Parser) -> None:
    annotation = p.token if p.tokens.sees_annotations(p.token) else None
    if annotation:
        _annotations(p)
    token = p.token
    read = _ITEMS.get(token.kind) or _contextual_item(p)
    if annotation and read and (token.kind not in ("extern", "endpoint") or _sees_resource(p)):
        p.invalid(annotation, "annotations belong on functions, methods and classes, not on this declaration")
    if read and (token.kind == NAME or p.peek().kind not in ("=", ".")):
        read(p)
    elif p.tokens.sees_declaration(token) or _sees_unfinished_function(p):
        _function_or_class(p)
    else:
        statement(p)


def _sees_resource(p: Parser) -> bool:
    return p.tokens.after(p.peek()).text == "resource"


def _contextual_item(p: Parser) -> Read | None:
    word = p.token.text
    if word not in ("error", "choice", "internal", "forward") or p.peek().kind != NAME:
        return None
    third = p.tokens.after(p.peek())
    if word != "error" and third.kind != ("to" if word == "forward" else "from"):
        return None
    return _CONTEXTUAL[word]


def _sees_unfinished_function(p: Parser) -> bool:
    """Whether a function header without its `)` or `:` begins here, in a file where it cannot be a call."""
    path, opener = p.source.path, p.peek()
    if p.kind != NAME or opener.kind != "(" or path.suffix != ".aug" or path.name == "main.aug":
        return False
    following = p.tokens.after_brackets(opener)
    if following is None:
        return True
    indented = following.after_break and following.kind != EOF and p.tokens.prefix(following.start)
    return bool(indented) and p.tokens.after(opener).kind == ")" and not p.tokens.prefix(p.token.start)


# Functions


def _annotations(p: Parser) -> None:
    while p.kind == "[":
        p.bracketed("[", _annotation)


def _annotation(p: Parser) -> None:
    p.name("the name of an interceptor")
    type_arguments(p)
    if p.kind == "(":
        p.commas("(", _annotation_argument)


def _annotation_argument(p: Parser) -> None:
    p.name("a label")
    assign_sign(p)
    if p.at_word() and p.kind not in ("missing", "true", "false", "null"):
        p.advance()
    else:
        expression(p)


def _function_or_class(p: Parser) -> None:
    keyword = p.token.kind
    _drop_extra_words(p)
    if keyword == "class" or p.tokens.sees_class(p.token):
        _class(p)
    else:
        _function(p)


def _drop_extra_words(p: Parser) -> None:
    """Skips and reports words before a declaration's name, such as the `def` of `def f(` or the `int` of `int f(`."""
    first, name = p.token, p.tokens.name_after_extra_words(p.token)
    if name is None:
        return
    extra = p.written(first.start, name.start).rstrip()
    span = Node(first.start, first.start + len(extra.encode(errors="surrogateescape")))
    message = f"remove {quote(extra)}: a declaration begins with its name"
    title = f"Remove {quote(extra)}"
    edits = [p.edit(first.start, name.start, "")]
    opener = p.tokens.after_angles(p.tokens.after(name), declaring=True)
    closed = p.tokens.partners.get(opener.start) if opener else None
    result = re.sub(r"^((static|public|private|const)\s+)+", "", extra)
    if first.kind == "class":
        message += ", and a class is known by its `implements`"
    elif result[0].isupper() or result.startswith("optional ") or result in _BUILT_IN_RESULTS:
        message += ", and its result type goes after `returns`"
        if closed and p.tokens.at(closed).kind != "returns":
            title = f"Move {quote(result)} after `returns`"
            edits.append(p.edit(closed, closed, f" returns {result}"))
    p.foreign(span, message, title, *edits)
    p.previous = first
    p.seek(span.end)


def _header(p: Parser, *, endpoint: bool = False) -> Token:
    _annotations(p)
    _drop_extra_words(p)
    name = p.name("the name of a function", FUNCTION_NAMES)
    type_parameters(p)
    parameters(p, "endpoint" if endpoint else "function")
    clauses(p, endpoint=endpoint)
    return name


def _function(p: Parser, *, endpoint: bool = False) -> None:
    name = _header(p, endpoint=endpoint)
    _result_after_colon(p, has_body=True)
    if p.kind in ("{", ":") or (is_indented_under(p, name) and _sees_statement(p)):
        block(p, name, of_declaration=True)
    else:
        p.end(f"`:`, `{{`, {_CLAUSE_OR}")


def _result_after_colon(p: Parser, *, has_body: bool) -> None:
    """Reads and reports a result type written as `f(): int`."""
    first = p.peek()
    following = p.tokens.after_type(first) if p.kind == ":" and not first.after_break else None
    if following and (following.kind in ("{", ":") or not has_body):
        p.respell("the result type follows `returns`, not `:`", "returns")
        type_name(p)
        clauses(p)


def _sees_statement(p: Parser) -> bool:
    """Whether the indented line under a header without `:` is its body, rather than an indented declaration."""
    if p.nesting == 0:
        return p.token.text != "internal" and not sees_declaration(p)
    return p.layout is not None or (p.kind in STATEMENTS_BY_KEYWORD and p.kind != "pass")


def _fixture(p: Parser) -> None:
    p.advance()
    _function(p)


def _forward(p: Parser) -> None:
    p.advance()
    p.name()
    p.expect("to")
    p.name("the name of a function")
    if p.kind == ";":
        semicolon = p.advance()
        message = "a `forward` line ends with its line, not with `;`"
        p.invalid(semicolon, message, "Remove `;`", p.edit(semicolon.start, semicolon.end, ""))
    else:
        p.end()


def _extern(p: Parser) -> None:
    p.advance()
    if p.token.text in ('"C"', "c"):
        p.respell("a C declaration begins with `extern C`", "C")
    elif p.kind == NAME and not p.token.after_break:
        add = p.edit(p.token.start, p.token.start, "C ")
        p.invalid(p.token, "a C declaration begins with `extern C`", "Add `C`", add)
    else:
        p.expect("C")
    if p.take_word("resource") or _take_misspelt_resource(p):
        p.name("the name of a resource")
        p.end()
        return
    if p.take_word("value"):
        p.take("pure")
    _header(p)
    _result_after_colon(p, has_body=False)
    if p.kind in ("{", ":") and not p.token.after_break:
        raise p.failure(p.token, "an extern function has no body; its code is in the C library")
    p.end(_CLAUSE_OR)


def _take_misspelt_resource(p: Parser) -> bool:
    word, name = p.token, p.peek()
    if word.kind != NAME or name.kind != NAME or name.after_break or p.tokens.after(name).kind in ("(", "<"):
        return False
    if not closest(word.text, ["resource"]):
        return False
    message = f"expected `resource`, found {quote(word.text)}"
    p.invalid(word, message, "Change to `resource`", p.respelling(word, "resource"))
    p.advance()
    return True


def _endpoint(p: Parser) -> None:
    p.advance()
    p.name("an HTTP method such as `GET`")
    p.expect(STRING, "a path in quotes")
    p.expect("as")
    _function(p, endpoint=True)


# Classes, records and interfaces


def _type_header(p: Parser, *, needs_fields: bool = False) -> Token:
    name = p.name()
    type_parameters(p)
    if needs_fields or p.kind == "(":
        parameters(p, "fields")
    return name


def _class(p: Parser) -> None:
    name = _type_header(p)
    errors(p)
    if p.kind == "=>":
        message = "a constructor's code goes in an `initialize` block in the class's body, not after `=>`"
        raise p.foreign_failure(p.token, message)
    p.expect("implements", "`implements` and an interface")
    p.separated(type_name, ",")
    body(p, name, _member, Holds.DECLARATIONS, of_declaration=True)


def _member(p: Parser) -> None:
    opener = p.tokens.after_angles(p.peek(), declaring=True)
    if p.kind in ("initialize", "pass"):
        _record_member(p)
    elif p.kind == "[" or (opener and opener.kind == "(") or p.tokens.name_after_extra_words(p.token):
        _function(p)
    elif p.kind == NAME and p.peek().kind == ":":
        name_before_type(p)
        if p.take(*ASSIGNS):
            expression(p)
        p.end()
    elif p.kind in (NAME, "mutable", "optional", "immutable"):
        p.take("mutable")
        variable(p)
    else:
        raise p.expected("a field, a method or `initialize`")


def _record_member(p: Parser) -> None:
    if p.kind == "initialize":
        block(p, p.advance(), of_declaration=True)
    else:
        p.expect("pass", "`initialize` or `pass`, since a record has no methods")
        p.end()


def _method(p: Parser) -> None:
    if p.take("pass"):
        p.end()
    else:
        _function(p)


def _record(p: Parser) -> None:
    anchor = p.advance()
    _type_header(p, needs_fields=True)
    errors(p)
    if p.kind in ("{", ":"):
        body(p, anchor, _record_member, Holds.DECLARATIONS, of_declaration=True)
    else:
        p.end("`unless`, `:`, `{` or ")


def _error(p: Parser) -> None:
    p.advance()
    _type_header(p, needs_fields=True)
    p.end()


def _choice(p: Parser) -> None:
    p.advance()
    p.name()
    p.expect("from")
    p.separated(type_name, "and")
    p.end()


def _interface(p: Parser) -> None:
    anchor = p.advance()
    p.name()
    type_parameters(p)
    if p.take("extends"):
        p.separated(type_name, ",")
    body(p, anchor, _method, Holds.DECLARATIONS, of_declaration=True)


def _interceptor(p: Parser) -> None:
    anchor = p.advance()
    _type_header(p)
    body(p, anchor, _method, Holds.DECLARATIONS, of_declaration=True)


# Tests


def _suite(p: Parser) -> None:
    anchor = p.advance()
    endpoint = p.take("endpoint")
    type_name(p)
    if endpoint:
        p.name("a name for the client")
    else:
        p.take(NAME)
    body(p, anchor, _group, Holds.PARTS)


def _group(p: Parser) -> None:
    anchor = p.expect("when", "a `when` group")
    _title(p)
    body(p, anchor, _group_item, of_declaration=True)


def _title(p: Parser) -> None:
    if not p.take(STRING):
        p.word("a word or a string as its title")


def _group_item(p: Parser) -> None:
    if p.kind in ("implement", "bind"):
        binding(p)
    elif p.kind == "include":
        include(p)
    elif p.kind == "it":
        _case(p)
    else:
        statement(p)


def _case(p: Parser) -> None:
    anchor = p.advance()
    _title(p)
    if p.take("for"):
        if p.kind == "(":
            outside = p.open("(")
            p.separated(Parser.name, ",")
            p.close(outside, "`,` or ")
        else:
            p.name()
        p.expect("in")
        expression(p)
    block(p, anchor, of_declaration=True)


_ITEMS: dict[str, Read] = {
    "import": import_line,
    "from": from_import,
    "export": export_line,
    "implement": binding,
    "bind": binding,
    "include": include,
    "composition": composition,
    "fixture": _fixture,
    "extern": _extern,
    "endpoint": _endpoint,
    "record": _record,
    "interface": _interface,
    "capability": _interface,
    "interceptor": _interceptor,
    "test": _suite,
}
_CONTEXTUAL: dict[str, Read] = {
    "error": _error,
    "choice": _choice,
    "internal": export_line,
    "forward": _forward,
}
