"""Statements and blocks."""

from typing import Any

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.builders import Table, Takes, Token, only_part
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis, intact
from aug_lsp.syntax.words import is_word


def _block(cx: Context, start: int, end: int, *statements: n.Statement) -> n.Block:
    return n.Block(start, end, statements, cx.text[start] == "{")


def _skipped(cx: Context, start: int, _end: int) -> n.Broken:
    if cx.broken is None or start not in cx.broken:
        raise NeedsDiagnosis
    return cx.broken[start]


def _serve(cx: Context, start: int, end: int, *parts: Any) -> n.Serve:
    return n.Serve(start, end, cx.all_bound(parts[:-1]), parts[-1])


def _wait(cx: Context, start: int, end: int, value: n.Expression, *names: n.Name) -> n.WaitInto:
    if not _begins_with_wait(cx, start):
        raise NeedsDiagnosis
    return n.WaitInto(start, end, value, cx.all_bound(names))


def _begins_with_wait(cx: Context, start: int) -> bool:
    return cx.text.startswith("wait", start) and not is_word(cx.text[start : start + 5])


def _declare(cx: Context, start: int, end: int, *parts: Any) -> n.Declare:
    *own, type_name, name, value = parts
    return n.Declare(start, end, own[0] if own else None, type_name, cx.bound(name), value)


def _destructure(cx: Context, start: int, end: int, pattern: n.Pattern, value: n.Expression) -> n.Statement:
    if isinstance(pattern, n.Name):
        return n.Assign(start, end, cx.bound(pattern), value)
    return n.Destructure(start, end, pattern, value)


def _assign(cx: Context, start: int, end: int, target: n.Expression, sign: Token, value: n.Expression) -> n.Statement:
    if isinstance(target, (n.Collection, n.MapLiteral)):
        raise NeedsDiagnosis
    # The compiler reads `wait(5) to x` like `wait for task to x`.
    waits = sign.text == "to" and _begins_with_wait(cx, start) and not isinstance(target, n.Binary)
    if waits and isinstance(value, n.Name):
        return n.WaitInto(start, end, target, (value,))
    return n.Assign(start, end, target, value)


def _if(_cx: Context, start: int, end: int, condition: n.Expression, body: n.Block, *clauses: Any) -> n.If:
    first = n.Branch(start, body.end, condition, body)
    if clauses and isinstance(clauses[-1], n.Block):
        return n.If(start, end, (first, *clauses[:-1]), clauses[-1])
    return n.If(start, end, (first, *clauses), None)


def _try(_cx: Context, start: int, end: int, body: n.Block, *clauses: Any) -> n.Try:
    if isinstance(clauses[-1], n.Block):
        return n.Try(start, end, body, clauses[:-1], clauses[-1])
    return n.Try(start, end, body, clauses, None)


STATEMENTS: Table = {
    "block": _block,
    "skipped": _skipped,
    "pass_statement": n.Pass,
    "break_statement": n.Break,
    "continue_statement": n.Continue,
    "return_statement": n.Return,
    "throw_statement": n.Throw,
    "yield_statement": n.Yield,
    "freeze_statement": lambda cx, start, end, value, name: n.Freeze(start, end, value, cx.bound(name)),
    "resolve_statement": lambda cx, start, end, key, name: n.Resolve(start, end, key, cx.bound(name)),
    "serve_statement": _serve,
    "wait_statement": _wait,
    "variable_declaration": _declare,
    "destructuring": _destructure,
    "assignment": (_assign, Takes.PARTS_AND_TOKENS),
    "expression_statement": n.Evaluate,
    "if_statement": _if,
    "else_if_clause": n.Branch,
    "else_clause": only_part,
    "while_statement": n.While,
    "for_statement": lambda cx, start, end, pattern, source, body: n.For(start, end, cx.bound(pattern), source, body),
    "match_statement": lambda _cx, start, end, subject, arms: n.Match(start, end, subject, intact(arms)),
    "try_statement": _try,
    "catch_clause": lambda cx, start, end, error, name, body: n.Catch(start, end, error, cx.bound(name), body),
    "always_clause": only_part,
    "scope_statement": n.Scope,
    "unsafe_statement": n.Unsafe,
    "borrow_statement": lambda cx, start, end, name, body: n.Borrow(start, end, cx.bound(name), body),
    "lock_statement": lambda cx, start, end, shared, name, body: n.Lock(start, end, shared, cx.bound(name), body),
}
