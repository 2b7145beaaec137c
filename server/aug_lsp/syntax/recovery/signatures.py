"""Types, type parameters, and the clauses that follow a parameter list."""

from aug_lsp.syntax.lexer import NAME, NUMBER, Token
from aug_lsp.syntax.nodes import Node
from aug_lsp.syntax.recovery.parser import Parser, Read
from aug_lsp.syntax.recovery.wording import quote

_CLAUSE_OF = {"throws": "unless", "->": "returns", "streams": "returns"}


# Types


def type_name(p: Parser) -> None:
    start = p.token.start
    optional = p.take("optional")
    p.take("immutable")
    p.name("a type")
    type_arguments(p)
    if p.touches("?"):
        written = p.written(start, p.previous.end)
        wanted = written if optional else f"optional {written}"
        message = f"a type that allows null is written {quote(wanted)}, not with `?`"
        p.rewrite(p.advance(), message, start, wanted)
    if p.touches("[") and p.peek().kind == "]":
        wanted = f"List<{p.written(start, p.previous.end)}>"
        brackets = Node(p.advance().start, p.advance().end)
        p.rewrite(brackets, f"August has no array types; write {quote(wanted)}", start, wanted)


def type_arguments(p: Parser) -> None:
    _angles(p, type_name)


def type_parameters(p: Parser) -> None:
    _angles(p, _type_parameter)


def _angles(p: Parser, read: Read) -> None:
    """Reads a list in `<...>`, if there is one."""
    if p.kind != "<":
        return
    p.nest()
    p.advance()
    read(p)
    while p.take(","):
        read(p)
    p.expect(">", "`,` or `>`")
    p.nesting -= 1


def _type_parameter(p: Parser) -> None:
    p.take("in", "out")
    p.name("the name of a type parameter")
    if p.take("implements"):
        type_name(p)
        while p.take("and"):
            type_name(p)


def name_before_type(p: Parser) -> None:
    """Reads and reports `name: Type`, which August writes `Type name`."""
    name, colon = p.advance(), p.advance()
    start, earlier = p.token.start, len(p.problems)
    type_name(p)
    wanted = f"{p.written(start, p.previous.end)} {name.text}"
    # Drop errors inside the type: their fixes would overlap this one, and they reappear once it is applied.
    del p.problems[earlier:]
    p.rewrite(colon, f"the type comes before the name: write {quote(wanted)}", name.start, wanted)


# Clauses


def clauses(p: Parser, *, endpoint: bool = False) -> set[str]:
    seen: set[str] = set()
    while True:
        keyword = p.token
        clause = _CLAUSE_OF.get(p.kind, p.kind)
        if endpoint and p.kind == "with":
            _status(p)
            continue
        if clause not in ("returns", "unless", "uses", "changes"):
            return seen
        if clause in seen:
            advice = "a function has one result" if clause == "returns" else "join the two lists with `and`"
            p.invalid(keyword, f"`{keyword.text}` repeats an earlier clause; {advice}")
        seen.add(clause)
        if clause == "returns":
            _result(p, endpoint)
        elif clause == "unless":
            errors(p, endpoint=endpoint)
        else:
            p.advance()
            p.separated(_operation if clause == "uses" else _effect, ",", "and")


def _result(p: Parser, endpoint: bool) -> None:
    if p.kind == "->":
        p.respell("the result type follows `returns`, not `->`", "returns")
    elif p.kind == "streams" and not endpoint:
        p.invalid(p.advance(), "only an endpoint `streams`; a function `returns`")
    else:
        p.advance()
    p.take("own")
    type_name(p)


def errors(p: Parser, *, endpoint: bool = False) -> None:
    if p.kind == "throws":
        p.respell("errors are declared with `unless`, not `throws`", "unless")
    elif not p.take("unless"):
        return
    p.separated(_endpoint_error if endpoint else type_name, ",", "and")


def _endpoint_error(p: Parser) -> None:
    type_name(p)
    if p.kind == "with":
        _status(p)


def _status(p: Parser) -> None:
    p.advance()
    p.expect_word("status")
    p.expect(NUMBER, "an HTTP status such as `201`")


def _effect(p: Parser) -> Token:
    first = p.name("a name", (NAME, "C"))
    while p.take("."):
        p.name()
    return first


def _operation(p: Parser) -> None:
    first = _effect(p)
    if first is p.previous:
        p.invalid(first, f"expected `.` and an operation after `{first.text}`, since `uses` lists operations")
