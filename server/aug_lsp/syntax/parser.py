"""Parses one file. Any bytes give a `Module`."""

import sys
from bisect import bisect
from collections.abc import Mapping
from itertools import pairwise

from msgspec.structs import replace
from tree_sitter import Tree

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax import trees
from aug_lsp.syntax.encoding import encoding_problem, line_end_problem
from aug_lsp.syntax.limits import MAX_DEPTH, RECURSION_LIMIT
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis
from aug_lsp.syntax.lowering.items import lower_item
from aug_lsp.syntax.words import words_in

# The grammar takes a run of this byte for a `skipped` item or body.
_MASK = b"\x1a"


def parse(source: Source, previous: n.Module | None = None, *, keep_tree: bool = False) -> n.Module:
    """Parses a file. Passing a `previous` version that was parsed with `keep_tree` only makes this faster."""
    if sys.getrecursionlimit() < RECURSION_LIMIT:
        sys.setrecursionlimit(RECURSION_LIMIT)
    problem = encoding_problem(source.data)
    if problem and problem.kind == "encoding":
        return _refused(source, problem)
    module = _parse_valid(source, previous)
    if module is None and (cause := line_end_problem(source.data)):
        return _refused(source, cause)
    module = module or _parse_faulty(source)
    problems = [*module.problems, problem] if problem else module.problems
    if len(problems) > 1:
        problems = sorted({problem.start: problem for problem in problems}.values(), key=lambda problem: problem.start)
    return replace(module, problems=tuple(problems), tree=module.tree if keep_tree else None)


def _refused(source: Source, problem: n.Problem) -> n.Module:
    return n.Module(source, (n.Broken(0, len(source.data), None, frozenset()),), (), (problem,))


def _parse_valid(source: Source, previous: n.Module | None) -> n.Module | None:
    old = None
    if previous and isinstance(previous.tree, Tree):
        old = trees.edited(previous.tree, previous.source.data, source.data)
    tree = trees.sound_tree(source.data, old)
    if tree is None and old is not None:
        tree = trees.sound_tree(source.data)
    try:
        return _lower(source, tree, None) if tree else None
    except NeedsDiagnosis:
        return None


def _parse_faulty(source: Source) -> n.Module:
    from aug_lsp.syntax.recovery.items import diagnose

    problems, broken = diagnose(source)
    tree = trees.sound_tree(_masked(source.data, broken))
    if tree is None:
        # The grammar refuses something that diagnosis let pass, so no part of the file can be trusted.
        whole = _unreadable(source, n.Node(0, len(source.data)))
        return n.Module(source, (whole,), (), tuple(problems) or (_unexplained(n.Node(0, 0)),))
    module = _lower(source, tree, {part.start: part for part in broken})
    return replace(module, problems=(*module.problems, *problems), tree=None)


def _masked(data: bytes, broken: list[n.Broken]) -> bytes:
    masked = bytearray(data)
    for part in broken:
        masked[part.start : part.end] = _MASK * (part.end - part.start)
    return bytes(masked)


def _lower(source: Source, tree: Tree, broken: Mapping[int, n.Broken] | None) -> n.Module:
    """Lowers a whole tree. Raises `NeedsDiagnosis` only if recovery has not run yet, when `broken` is None."""
    comments = trees.comments(source, tree)
    cx = Context(source, broken)
    comment_starts = [comment.start for comment in comments]
    items: list[n.Item] = []
    # tree-sitter's nodes keep their children alive. Dropping each item when it is done lets the next reuse its memory.
    pending = cx.parts(tree.root_node)[::-1]
    while pending:
        checkpoint()
        part = pending.pop()
        if part.descendant_count > MAX_DEPTH and trees.is_too_deep(part):
            message = f"this holds an expression more than {MAX_DEPTH:,} levels deep; split it into smaller parts"
            cx.problems.append(n.Problem("too-deep", part.start_byte, part.start_byte + 1, message))
            items.append(_unreadable(source, n.Node(*part.byte_range)))
            continue
        cx.expect_comments(bisect(comment_starts, part.start_byte) < bisect(comment_starts, part.end_byte))
        known_types = len(cx.type_names)
        try:
            items.append(lower_item(cx, part))
        except NeedsDiagnosis:
            if broken is None:
                raise
            del cx.type_names[known_types:]
            items.append(_unreadable(source, n.Node(*part.byte_range)))
            cx.problems.append(_unexplained(items[-1]))
    if broken is None and any(_lacks_colon(source, *pair) for pair in pairwise(items)):
        raise NeedsDiagnosis
    return n.Module(source, tuple(items), comments, tuple(cx.problems), tree, tuple(cx.type_names))


def _lacks_colon(source: Source, item: n.Item, following: n.Item) -> bool:
    """Whether `item` is a function header that lost its `:`. The grammar reads it and its body as two items."""
    if isinstance(item, n.Evaluate):
        is_header = isinstance(item.value, n.Call) and not item.value.arguments
    else:
        is_header = isinstance(item, n.Function) and item.body is None
    return is_header and len(source.indentation(following.start)) > len(source.indentation(item.start))


def _unreadable(source: Source, span: n.Node) -> n.Broken:
    return n.Broken(span.start, span.end, None, words_in(source.text(span)))


def _unexplained(span: n.Node) -> n.Problem:
    return n.Problem("invalid", span.start, min(span.start + 1, span.end), "this is not valid August syntax")
