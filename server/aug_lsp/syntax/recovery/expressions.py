"""Expressions, parameters and patterns. Nothing is built, so precedence plays no part."""

from typing import Literal

from aug_lsp.syntax.lexer import ASSIGNS, EOF, FUNCTION_NAMES, INTERPOLATION, NAME, NUMBER, STRING
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.blocks import Holds, body
from aug_lsp.syntax.recovery.parser import Parser
from aug_lsp.syntax.recovery.signatures import name_before_type, type_arguments, type_name
from aug_lsp.syntax.recovery.text import interpolation, markup, sees_markup
from aug_lsp.syntax.recovery.wording import quote

_OPERATORS = frozenset(("otherwise", "or", "and", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"))
_FOREIGN_OPERATORS = {"&&": "and", "||": "or", "??": "otherwise"}
_WIRES = ("path", "query", "header", "body", "cookie", "form", "request")
_LEAVES = frozenset((STRING, "true", "false", "null", "start", "wait"))


def expression(p: Parser) -> None:
    depth = p.depth
    unary(p)
    while _take_operator(p):
        p.descend()
        unary(p)
    if p.kind == "?" and not p.token.after_break:
        message = "August has no `?` operator; choose with `match c { when true { a } else { b } }`"
        if p.peek().kind == ".":
            message = "August has no `?.`; use `match` with `when some`, or give a fallback with `otherwise`"
        raise p.foreign_failure(p.token, message)
    p.depth = depth


def _take_operator(p: Parser) -> bool:
    if spelling := _FOREIGN_OPERATORS.get(p.kind):
        p.respell(f"August spells `{p.kind}` as `{spelling}`", spelling)
        return True
    if p.kind not in _OPERATORS or sees_update(p) or not _continues(p, p.kind == "-"):
        return False
    operator = p.advance()
    if operator.kind in ("==", "!=") and p.touches("="):
        span = Node(operator.start, p.advance().end)
        p.rewrite(span, f"August spells `{operator.kind}=` as `{operator.kind}`", span.start, operator.kind)
    return True


def sees_update(p: Parser) -> bool:
    """Whether a compound assignment such as `+=` is here, or a `++` or `--` that ends a statement."""
    kind, following = p.kind, p.tokens.text[p.token.end : p.token.end + 1]
    if kind in ("+", "-") and following == kind:
        after = p.tokens.after(p.peek())
        return after.kind in (EOF, ";", "}") or (kind == "+" and after.after_break)
    return kind in ("+", "-", "*", "/", "%") and following == "="


def _continues(p: Parser, may_begin_statement: bool) -> bool:
    """Whether the operator or postfix here applies to what came before."""
    token = p.token
    if not token.after_break or p.enclosed:
        return True
    if may_begin_statement:
        return False
    message = (
        f"a line cannot begin with `{token.text}`, because the line above has ended the expression; "
        f"end that line with `{token.text}`, or wrap the expression in parentheses"
    )
    moved = token.text if token.kind == "." else f" {token.text}"
    following = p.peek()
    gone = token.end if following.after_break else following.start
    edits = p.edit(p.previous.end, p.previous.end, moved), p.edit(token.start, gone, "")
    p.invalid(token, message, f"Move `{token.text}` to the line above", *edits)
    return True


def unary(p: Parser) -> None:
    p.descend()
    kind = p.kind
    if kind == "!":
        p.respell("August spells `!` as `not`", "not")
        unary(p)
    elif kind in ("not", "-", "handle"):
        p.advance()
        unary(p)
    elif kind == "start" and p.peek().kind in FUNCTION_NAMES and not p.peek().after_break:
        p.advance()
        if p.peek().kind in FUNCTION_NAMES:
            p.take_word("worker")
        unary(p)
    elif kind == "wait" and p.peek().kind == "for":
        p.advance()
        p.expect("for")
        unary(p)
        while p.take("and"):
            unary(p)
    else:
        _primary(p)
        _postfixes(p)
    p.depth -= 1


def _postfixes(p: Parser) -> None:
    while p.kind in (".", "(", "[", "with", "<"):
        if p.kind == "<":
            following = p.tokens.after_angles(p.token)
            if following is None or following.kind != "(":
                return
        if not _continues(p, p.kind in ("(", "[")):
            return
        if p.take("."):
            p.word("the name of a member")
        elif p.take("with"):
            p.commas("(", _replacement)
        elif p.kind == "[":
            p.bracketed("[", expression)
        else:
            type_arguments(p)
            p.commas("(", _argument)


def _argument(p: Parser) -> None:
    if p.at_word() and p.peek().kind in (":", *ASSIGNS):
        p.word("a label")
        assign_sign(p)
    expression(p)


def _replacement(p: Parser) -> None:
    p.name("the name of a field")
    if p.kind in (":", *ASSIGNS):
        assign_sign(p)
        expression(p)


def assign_sign(p: Parser) -> None:
    if p.kind == ":":
        following = p.peek()
        edit = p.edit(p.token.start, p.token.end if following.after_break else following.start, "=")
        message = f"a label is followed by `=`, not `:`: write `{p.previous.text}=…`"
        p.foreign(p.advance(), message, "Change to `=`", edit)
    elif not p.take(*ASSIGNS):
        raise p.expected("`=`")


def _primary(p: Parser) -> None:
    kind = p.kind
    if kind == NAME:
        if p.advance().text == "input" and p.take("from"):
            p.expect_word("form")
    elif kind == NUMBER:
        _number(p)
    elif kind == "." and p.peek().kind == NUMBER and p.peek().start == p.token.end:
        dot = p.advance()
        edit = p.edit(dot.start, dot.start, "0")
        p.foreign(Node(dot.start, p.advance().end), "a number begins with a digit", "Insert `0`", edit)
    elif kind in _LEAVES:
        p.advance()
    elif kind == "(":
        _parentheses(p)
    elif kind == "[":
        _list(p)
    elif kind == "{":
        _set_or_map(p)
    elif kind == INTERPOLATION:
        interpolation(p, expression)
    elif kind == "match":
        anchor = p.advance()
        expression(p)
        body(p, anchor, _value_arm, Holds.VALUES)
    elif kind == "<" and sees_markup(p):
        markup(p, expression)
    elif kind == "missing":
        p.respell("August now spells `missing` as `null`", "null")
    elif kind == "resolve" and p.peek().kind == NAME:
        resolve_as_value(p)
    elif p.at_word() and p.peek().kind in (".", ",", ")", "]", EOF) and not p.token.after_break:
        raise p.failure(p.token, f"expected an expression, but `{p.token.text}` is a reserved word")
    else:
        raise p.expected("an expression")


def _number(p: Parser) -> None:
    number = p.advance()
    if p.touches(NAME):
        message = "a number is plain decimal digits, with no exponent, radix prefix, separator or suffix"
        raise p.foreign_failure(Node(number.start, p.token.end), message)


def resolve_as_value(p: Parser, target: Node | None = None, name: str = "name") -> None:
    """Reads and reports `resolve Key` used as a value. `target` is the `name` of `name = resolve Key`."""
    keyword = p.advance()
    start = p.token.start
    type_name(p)
    wanted = f"resolve {p.written(start, p.previous.end)} to {name}"
    message = f"`resolve` is a statement, not a value: write {quote(wanted)}"
    if target and p.at_statement_end():
        p.rewrite(keyword, message, target.start, wanted)
    else:
        p.foreign(keyword, message)


def _parentheses(p: Parser) -> None:
    if p.tokens.sees_closure(p.token):
        parameters(p)
        p.expect("=>")
        expression(p)
    else:
        p.commas("(", expression)


def _list(p: Parser) -> None:
    outside = p.open("[")
    if p.kind not in ("]", EOF):
        expression(p)
    if not p.take("for"):
        p.more_commas(outside, expression)
        return
    loop_head(p)
    if p.take("if"):
        condition(p)
    p.close(outside)


def _set_or_map(p: Parser) -> None:
    outside = p.open("{")
    if p.kind not in ("}", EOF):
        expression(p)
    is_map = p.take(":")
    if is_map:
        expression(p)
    p.more_commas(outside, _map_entry if is_map else expression)


def _map_entry(p: Parser) -> None:
    expression(p)
    p.expect(":", "`:` and a value, as in this map's first entry")
    expression(p)


def condition(p: Parser) -> None:
    expression(p)
    while p.kind in ASSIGNS:
        p.respell(f"`{p.kind}` assigns; a condition compares with `==`", "==")
        expression(p)


# Parameters


def parameters(p: Parser, form: Literal["function", "fields", "endpoint"] = "function") -> None:
    p.commas("(", lambda p: _parameter(p, form))


def _parameter(p: Parser, form: str) -> None:
    p.take("resolve")
    if p.kind == "mutable" and form != "fields":
        raise p.failure(p.token, "only a field can be `mutable`; a function changes what it takes by `borrow`")
    p.take("mutable")
    p.take("own", "borrow")
    if p.at_word() and p.peek().kind == ":":
        name_before_type(p)
    elif p.kind == NAME and p.peek().kind in (",", ")", "="):
        raise p.failure(p.token, f"expected a type and a name, as in `int count`, found only `{p.token.text}`")
    else:
        type_name(p)
        if p.kind == "*":
            raise p.foreign_failure(p.token, "August has no pointers; take a `List`, `Bytes` or a resource")
        p.word("a name")
    if form == "fields" and p.kind == "to" and p.peek().kind == NAME:
        following = p.tokens.after(p.peek())
        if following.kind in (",", ")", *ASSIGNS):
            p.advance()
            p.advance()
    if form == "endpoint" and p.take("from"):
        p.expect_word(*_WIRES)
        p.take(STRING)
    if p.take(*ASSIGNS):
        expression(p)


# Patterns and arms


def loop_head(p: Parser) -> None:
    start = p.token.start
    pattern(p)
    if p.kind == ",":
        comma = p.token
        while p.take(","):
            pattern(p)
        end = p.previous.end
        message = f"several loop variables need parentheses: write {quote(f'({p.written(start, end)})')}"
        p.foreign(comma, message, "Add parentheses", p.edit(start, start, "("), p.edit(end, end, ")"))
    p.expect("in")
    expression(p)


def pattern(p: Parser) -> None:
    if p.kind == "(":
        p.commas("(", pattern)
    elif p.kind == "{":
        p.commas("{", _field_pattern)
    else:
        p.name()


def _field_pattern(p: Parser) -> None:
    p.name("the name of a field")
    if p.take(":"):
        pattern(p)


def _value_arm(p: Parser) -> None:
    anchor = p.token
    arm_pattern(p)
    values: list[int] = []

    def value(p: Parser) -> None:
        if values:
            raise p.failure(p.token, "an arm of a match expression holds exactly one expression")
        values.append(p.token.start)
        expression(p)
        p.end()

    body(p, anchor, value, Holds.VALUES)
    if not values:
        raise p.failure(p.previous, "expected an expression in this arm, found `}`")


def arm_pattern(p: Parser) -> None:
    if p.take("else"):
        return
    p.expect("when", "`when` or `else`")
    if p.kind == "missing":
        p.foreign(p.advance(), "August now spells `missing` as `null`; merge this arm into `when null`")
    elif p.take("some"):
        p.name()
    elif p.take(NAME):
        type_arguments(p)
        p.name("a name for the matched value")
    elif not p.take("null"):
        _scalar(p)


def _scalar(p: Parser) -> None:
    while p.take("-"):
        pass
    if p.kind == "(":
        p.bracketed("(", _scalar)
    elif not p.take(NUMBER, STRING, "true", "false"):
        raise p.expected("a literal, `null`, `some name` or a type and a name")
