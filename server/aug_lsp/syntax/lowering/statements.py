"""Statements and blocks."""

from collections.abc import Callable

from tree_sitter import Node as Tree

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis
from aug_lsp.syntax.lowering.expressions import lower_expression, lower_inner, lower_pair, lower_pattern, lower_when
from aug_lsp.syntax.words import is_word


def lower_statement(cx: Context, tree: Tree) -> n.Statement:
    return _STATEMENTS[tree.type](cx, tree)


def lower_block(cx: Context, tree: Tree) -> n.Block:
    start, end = tree.byte_range
    statements = tuple([_STATEMENTS[part.type](cx, part) for part in cx.parts(tree)])
    return n.Block(start, end, statements, cx.text[start] == "{")


def lower_body(cx: Context, tree: Tree) -> n.Block:
    """Lowers the block of a construct whose only child is a block, such as `unsafe`."""
    return lower_block(cx, cx.parts(tree)[0])


def _return(cx: Context, tree: Tree) -> n.Return:
    start, end = tree.byte_range
    parts = cx.parts(tree)
    return n.Return(start, end, lower_expression(cx, parts[0]) if parts else None)


def _evaluate(cx: Context, tree: Tree) -> n.Evaluate:
    start, end = tree.byte_range
    return n.Evaluate(start, end, lower_inner(cx, tree))


def _freeze(cx: Context, tree: Tree) -> n.Freeze:
    value, name = cx.parts(tree)
    return n.Freeze(*tree.byte_range, lower_expression(cx, value), cx.bound_name(name))


def _resolve(cx: Context, tree: Tree) -> n.Resolve:
    key, name = cx.parts(tree)
    return n.Resolve(*tree.byte_range, cx.type(key), cx.bound_name(name))


def _serve(cx: Context, tree: Tree) -> n.Serve:
    *endpoints, port = cx.parts(tree)
    return n.Serve(*tree.byte_range, cx.names(endpoints), lower_expression(cx, port))


def _wait(cx: Context, tree: Tree) -> n.WaitInto:
    value, *names = cx.parts(tree)
    if not _begins_with_wait(cx, tree.start_byte):
        raise NeedsDiagnosis
    return n.WaitInto(*tree.byte_range, lower_expression(cx, value), cx.names(names))


def _begins_with_wait(cx: Context, start: int) -> bool:
    return cx.text.startswith("wait", start) and not is_word(cx.text[start : start + 5])


def _declare(cx: Context, tree: Tree) -> n.Declare:
    start, end = tree.byte_range
    *modifiers, type_name, name, value = cx.parts(tree)
    own = cx.name(modifiers[0]) if modifiers else None
    return n.Declare(start, end, own, cx.type(type_name), cx.bound_name(name), lower_expression(cx, value))


def _destructure(cx: Context, tree: Tree) -> n.Destructure | n.Assign:
    target, value = cx.parts(tree)
    pattern = lower_pattern(cx, target)
    if isinstance(pattern, n.Name):
        return n.Assign(*tree.byte_range, pattern, lower_expression(cx, value))
    return n.Destructure(*tree.byte_range, pattern, lower_expression(cx, value))


def _assign(cx: Context, tree: Tree) -> n.Assign | n.WaitInto:
    start, end = tree.byte_range
    target, value = lower_pair(cx, tree)
    if isinstance(target, n.Collection | n.MapLiteral):
        raise NeedsDiagnosis
    # The compiler reads `wait(5) to x` like `wait for task to x`.
    waits = _begins_with_wait(cx, start) and not isinstance(target, n.Binary)
    if waits and isinstance(value, n.Name) and any(child.type == "to" for child in tree.children):
        return n.WaitInto(start, end, target, (value,))
    return n.Assign(start, end, target, value)


def _if(cx: Context, tree: Tree) -> n.If:
    start, end = tree.byte_range
    condition, body, *clauses = cx.parts(tree)
    branches = [n.Branch(start, body.end_byte, lower_expression(cx, condition), lower_block(cx, body))]
    otherwise = None
    for clause in clauses:
        if clause.type == "else_clause":
            otherwise = lower_body(cx, clause)
        else:
            condition, body = cx.parts(clause)
            branches.append(n.Branch(*clause.byte_range, lower_expression(cx, condition), lower_block(cx, body)))
    return n.If(start, end, tuple(branches), otherwise)


def _while(cx: Context, tree: Tree) -> n.While:
    condition, body = cx.parts(tree)
    return n.While(*tree.byte_range, lower_expression(cx, condition), lower_block(cx, body))


def _for(cx: Context, tree: Tree) -> n.For:
    pattern, source, body = cx.parts(tree)
    return n.For(*tree.byte_range, lower_pattern(cx, pattern), lower_expression(cx, source), lower_block(cx, body))


def _match_statement(cx: Context, tree: Tree) -> n.Match:
    subject, body = cx.parts(tree)
    arms = []
    for arm in cx.intact(body):
        when, block = cx.parts(arm)
        arms.append(n.Arm(*arm.byte_range, lower_when(cx, when), lower_block(cx, block)))
    return n.Match(*tree.byte_range, lower_expression(cx, subject), tuple(arms))


def _try(cx: Context, tree: Tree) -> n.Try:
    body, *clauses = cx.parts(tree)
    always = lower_body(cx, clauses.pop()) if clauses[-1].type == "always_clause" else None
    return n.Try(*tree.byte_range, lower_block(cx, body), tuple([_catch(cx, clause) for clause in clauses]), always)


def _catch(cx: Context, tree: Tree) -> n.Catch:
    type_name, name, body = cx.parts(tree)
    return n.Catch(*tree.byte_range, cx.type(type_name), cx.bound_name(name), lower_block(cx, body))


def _borrow(cx: Context, tree: Tree) -> n.Borrow:
    name, body = cx.parts(tree)
    return n.Borrow(*tree.byte_range, cx.bound_name(name), lower_block(cx, body))


def _lock(cx: Context, tree: Tree) -> n.Lock:
    shared, name, body = cx.parts(tree)
    return n.Lock(*tree.byte_range, lower_expression(cx, shared), cx.bound_name(name), lower_block(cx, body))


_STATEMENTS: dict[str, Callable[[Context, Tree], n.Statement]] = {
    "pass_statement": lambda _, tree: n.Pass(*tree.byte_range),
    "break_statement": lambda _, tree: n.Break(*tree.byte_range),
    "continue_statement": lambda _, tree: n.Continue(*tree.byte_range),
    "return_statement": _return,
    "throw_statement": lambda cx, tree: n.Throw(*tree.byte_range, lower_inner(cx, tree)),
    "yield_statement": lambda cx, tree: n.Yield(*tree.byte_range, lower_inner(cx, tree)),
    "freeze_statement": _freeze,
    "resolve_statement": _resolve,
    "serve_statement": _serve,
    "wait_statement": _wait,
    "variable_declaration": _declare,
    "destructuring": _destructure,
    "assignment": _assign,
    "expression_statement": _evaluate,
    "if_statement": _if,
    "while_statement": _while,
    "for_statement": _for,
    "match_statement": _match_statement,
    "try_statement": _try,
    "scope_statement": lambda cx, tree: n.Scope(*tree.byte_range, lower_body(cx, tree)),
    "unsafe_statement": lambda cx, tree: n.Unsafe(*tree.byte_range, lower_body(cx, tree)),
    "borrow_statement": _borrow,
    "lock_statement": _lock,
    "skipped": Context.skipped,
}
