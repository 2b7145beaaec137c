"""Statements."""

from aug_lsp.syntax.lexer import ASSIGNS, EOF, NAME, Token
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.blocks import Holds, body
from aug_lsp.syntax.recovery.expressions import (
    arm_pattern,
    condition,
    expression,
    loop_head,
    pattern,
    resolve_as_value,
    sees_update,
    unary,
)
from aug_lsp.syntax.recovery.lookahead import DECLARATION_KEYWORDS
from aug_lsp.syntax.recovery.parser import Parser, Read
from aug_lsp.syntax.recovery.signatures import name_before_type, type_arguments, type_name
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


def block(p: Parser, anchor: Token, *, of_declaration: bool = False) -> None:
    body(p, anchor, statement, of_declaration=of_declaration)


def statement(p: Parser) -> None:
    token, kind = p.token, p.kind
    if kind != NAME and token.is_word and kind not in _ALSO_OPERANDS and _is_used_as_variable(p):
        raise p.failure(token, f"`{token.text}` is a reserved word, so it cannot name a variable")
    if read := STATEMENTS_BY_KEYWORD.get(kind):
        read(p)
    elif kind in _OUT_OF_PLACE:
        raise p.failure(token, _OUT_OF_PLACE[kind])
    elif kind in DECLARATION_KEYWORDS or _sees_nested_declaration(p):
        what = f"`{kind}`" if kind in DECLARATION_KEYWORDS else "a declaration"
        raise p.failure(token, f"{what} cannot stand inside a block; move it to the top level of the file")
    elif kind in ("own", "optional", "immutable") or p.tokens.sees_typed_name(token):
        p.take("own")
        variable(p)
    elif kind in ("(", "{") and p.tokens.sees_pattern(token):
        pattern(p)
        _value(p)
    elif kind == NAME and _sees_name_before_type(p):
        name_before_type(p)
        _value(p)
    else:
        _expression_statement(p)


def _is_used_as_variable(p: Parser) -> bool:
    following = p.peek()
    return following.kind in ("=", ".") and not following.after_break


def _sees_name_before_type(p: Parser) -> bool:
    colon = p.peek()
    following = p.tokens.after_type(p.tokens.after(colon)) if colon.kind == ":" else None
    return following is not None and following.kind == "=" and not p.tokens.after(colon).after_break


def _sees_nested_declaration(p: Parser) -> bool:
    tokens, token = p.tokens, p.token
    if name := tokens.name_after_extra_words(token):
        return tokens.sees_function(name) or token.text == "error"
    if not tokens.sees_function(token):
        return tokens.sees_class(token) and p.peek().kind != "=>"
    # The grammar takes `f(a < b, c > d)`, and `f()` above a pattern, for calls.
    opener = p.peek()
    following = tokens.after_brackets(opener)
    has_body = following is not None and following.kind in (":", "{", "returns") and not following.after_break
    return token.text not in ("elif", "except", "switch") and has_body


def variable(p: Parser) -> None:
    """Reads a typed local or a field, after its modifiers."""
    if p.kind == NAME and p.peek().kind in ASSIGNS:
        raise p.failure(p.token, f"expected a type before `{p.token.text}`")
    type_name(p)
    p.name()
    _value(p)


def _value(p: Parser) -> None:
    if not p.take(*ASSIGNS):
        raise p.expected("`=` and a value")
    expression(p)
    p.end()


def _expression_statement(p: Parser) -> None:
    first = p.token
    if p.at_word() and p.kind not in (NAME, "not", "handle", "true", "false", "null", *_ALSO_OPERANDS):
        raise p.expected("a statement")
    expression(p)
    last = p.previous
    if first.kind == "wait" and p.kind in ("to", "as") and p.peek().kind == NAME:
        p.advance()
        p.separated(Parser.name, "and", ",")
    elif p.kind in ASSIGNS:
        _assignment(p, first, last)
    elif sees_update(p) and not p.token.after_break:
        _update(p, first, last)
    elif last is first and first.kind == NAME and p.kind == NAME and not p.token.after_break:
        name = p.advance()
        if p.at_statement_end():
            raise p.failure(name, f"expected `=` and a value after `{name.text}`; every variable needs one")
        raise p.failure(name, f"expected `=`, `(` or the end of the line, found `{name.text}`")
    p.end()


def _assignment(p: Parser, first: Token, last: Token) -> None:
    target = Node(first.start, last.end)
    is_literal = first.kind in ("[", "{") or (first.kind == "(" and _is_tuple(p, first, last))
    if is_literal and p.tokens.partners.get(first.start) == last.end:
        p.invalid(target, "a collection cannot be assigned to; a pattern holds only names, as in `(a, b)`")
    p.advance()
    if p.kind == "resolve" and last is first and p.peek().kind == NAME:
        resolve_as_value(p, target, first.text)
    else:
        expression(p)


def _is_tuple(p: Parser, opener: Token, closer: Token) -> bool:
    token: Token | None = p.tokens.after(opener)
    while token and token.start < closer.start and token.kind != ",":
        token = p.tokens.after_brackets(token) or p.tokens.after(token)
    return token is not None and token.kind == ","


def _update(p: Parser, first: Token, last: Token) -> None:
    """Reads and reports `x += 1` or `x++`, which August lacks."""
    operator, second = p.advance(), p.advance()
    target, value = p.written(first.start, last.end), "1"
    if second.kind == "=":
        start, before = p.token.start, len(p.problems)
        unary(p)
        is_operand = p.at_statement_end()
        if not is_operand:
            p.previous = second
            p.seek(start)
            expression(p)
        del p.problems[before:]
        value = p.written(start, p.previous.end)
        value = value if is_operand else f"({value})"
    wanted = f"{target} = {target} {operator.text} {value}"
    span, message = Node(operator.start, second.end), f"August has no `{operator.text}{second.text}`"
    if "(" in target:
        # No fix: writing the target twice would run its call twice.
        p.foreign(span, f"{message}; write the assignment out")
    else:
        edit = p.edit(first.start, p.previous.end, wanted)
        p.foreign(span, f"{message}; write {quote(wanted)}", "Write the assignment out", edit)


# Statements that begin with a keyword


def _bare(p: Parser) -> None:
    p.advance()
    p.end()


def _with_value(p: Parser) -> None:
    keyword = p.advance()
    if not (keyword.kind == "return" and p.at_statement_end()):
        expression(p)
    p.end()


def _freeze(p: Parser) -> None:
    _value_as_name(p)
    p.end()


def _value_as_name(p: Parser) -> Token:
    keyword = p.advance()
    expression(p)
    p.expect("as")
    p.name()
    return keyword


def _resolve(p: Parser) -> None:
    p.advance()
    p.name("a type")
    type_arguments(p)
    p.expect("to")
    p.name()
    p.end()


def _serve(p: Parser) -> None:
    p.advance()
    p.separated(lambda p: p.name("the name of an endpoint"), "and", ",")
    p.expect_word("on")
    p.expect_word("port")
    expression(p)
    p.end()


def _if(p: Parser) -> None:
    anchor = p.advance()
    while True:
        condition(p)
        block(p, anchor)
        anchor = p.token
        if _sees_foreign_clause(p, "elif", "elseif", "elsif"):
            p.respell(f"August spells `{anchor.text}` as `else if`", "else if")
        elif not p.take("else"):
            return
        elif p.kind == "if":
            anchor = p.advance()
        else:
            block(p, anchor)
            return


def _sees_foreign_clause(p: Parser, *words: str) -> bool:
    """Whether one of these names begins a header, rather than a statement that uses it as a variable."""
    if p.kind != NAME or p.token.text not in words:
        return False
    token = p.peek()
    if token.kind in (*ASSIGNS, "."):
        return False
    while not token.after_break and token.kind not in (":", "{", ";", "}", EOF):
        token = p.tokens.after_brackets(token) or p.tokens.after(token)
    return token.kind in (":", "{")


def _while(p: Parser) -> None:
    anchor = p.advance()
    condition(p)
    block(p, anchor)


def _for(p: Parser) -> None:
    anchor = p.advance()
    loop_head(p)
    block(p, anchor)


def _match(p: Parser) -> None:
    anchor = p.advance()
    expression(p)
    body(p, anchor, _arm, Holds.PARTS)


def _arm(p: Parser) -> None:
    anchor = p.token
    arm_pattern(p)
    block(p, anchor)


def _try(p: Parser) -> None:
    anchor = p.advance()
    block(p, anchor)
    caught = False
    while p.kind == "catch" or _sees_foreign_clause(p, "except"):
        _catch(p)
        caught = True
    if _sees_foreign_clause(p, "finally"):
        p.respell("August spells `finally` as `always`", "always")
    elif not p.take("always"):
        if not caught:
            p.invalid(anchor, "expected `catch` or `always` after the block of this `try`")
        return
    block(p, anchor)


def _catch(p: Parser) -> None:
    anchor = p.token
    if not p.take("catch"):
        raise p.foreign_failure(anchor, "August spells `except E as e` as `catch E e`")
    outside = p.open("(") if p.kind == "(" else None
    type_name(p)
    p.name("a name for the error")
    if outside:
        opener = outside[0]
        p.close(outside)
        space = " " if opener.start == anchor.end else ""
        edits = p.edit(opener.start, opener.end, space), p.edit(p.previous.start, p.previous.end, "")
        p.foreign(opener, "`catch` takes its type and name without parentheses", "Remove the parentheses", *edits)
    block(p, anchor)


def _borrow(p: Parser) -> None:
    anchor = p.advance()
    p.name()
    if p.kind == NAME and p.peek().kind in ASSIGNS:
        raise p.failure(anchor, "a local variable cannot be declared `borrow`; use a `borrow name` block")
    block(p, anchor)


STATEMENTS_BY_KEYWORD: dict[str, Read] = {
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
    "scope": lambda p: block(p, p.advance()),
    "unsafe": lambda p: block(p, p.advance()),
    "borrow": _borrow,
    "lock": lambda p: block(p, _value_as_name(p)),
}
