"""Lowers a whole file, item by item."""

from collections.abc import Mapping
from itertools import pairwise

from tree_sitter import Node, Tree

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax._fold import TooDeep, fold
from aug_lsp.syntax.limits import MAX_DEPTH
from aug_lsp.syntax.lowering.builders import by_kind_id, of_type
from aug_lsp.syntax.lowering.context import Context, NeedsDiagnosis
from aug_lsp.syntax.lowering.expressions import EXPRESSIONS
from aug_lsp.syntax.lowering.items import ITEMS
from aug_lsp.syntax.lowering.markup import MARKUP
from aug_lsp.syntax.lowering.signatures import SIGNATURES
from aug_lsp.syntax.lowering.statements import STATEMENTS
from aug_lsp.syntax.trees import LANGUAGE
from aug_lsp.syntax.words import words_in


def _comment(cx: Context, start: int, end: int) -> None:
    written = cx.source.data[start:end].removesuffix(b"\r")
    cx.comments.append(n.Comment(start, start + len(written), written.decode(errors="replace")))


_BUILDERS = by_kind_id(
    LANGUAGE, {"source_file": None, "comment": _comment, **ITEMS, **STATEMENTS, **EXPRESSIONS, **SIGNATURES, **MARKUP}
)


def lower(source: Source, tree: Tree, broken: Mapping[int, n.Broken] | None) -> n.Module:
    """Lowers a whole tree. Raises `NeedsDiagnosis` only if recovery has not run yet, when `broken` is None."""
    cx = Context(source, broken)
    items: list[n.Item] = []
    # tree-sitter's nodes keep their children alive. Dropping each item when it is done lets the next reuse its memory.
    pending = tree.root_node.named_children[::-1]
    while pending:
        checkpoint()
        node = pending.pop()
        try:
            if item := fold(node, _BUILDERS, cx, cx.text, MAX_DEPTH):
                items.append(item)
        except TooDeep:
            message = f"this holds an expression more than {MAX_DEPTH:,} levels deep; split it into smaller parts"
            items.append(_abandon(cx, node))
            cx.problems.append(n.Problem("too-deep", node.start_byte, node.start_byte + 1, message))
        except NeedsDiagnosis:
            if broken is None:
                raise
            items.append(_abandon(cx, node))
            cx.problems.append(unexplained(items[-1]))
    if broken is None and (cx.doubtful_markup or _lacks_colon(source, items)):
        raise NeedsDiagnosis
    if source.path.name == "main.aug":
        _check_bodies(cx, items)
    return n.Module(source, tuple(items), tuple(cx.comments), tuple(cx.problems), None, tuple(cx.type_names.values()))


def _abandon(cx: Context, item: Node) -> n.Broken:
    """Undoes the half-finished lowering of an item, and keeps only its comments."""
    span = n.Node(*item.byte_range)
    cx.drop_types_in(span)
    for found in (cx.comments, cx.problems):
        while found and found[-1].start >= span.start:
            found.pop()
    pending = [item]
    while pending:
        node = pending.pop()
        if node.type == "comment":
            _comment(cx, *node.byte_range)
        pending += reversed(node.named_children)
    return unreadable(cx.source, span)


def _lacks_colon(source: Source, items: list[n.Item]) -> bool:
    """Whether a function header lost its `:`. The grammar reads it and its body as two items."""
    for item, following in pairwise(items):
        if isinstance(item, n.Evaluate):
            is_header = isinstance(item.value, n.Call) and not item.value.arguments
        else:
            is_header = isinstance(item, n.Function) and item.body is None
        if is_header and len(source.indentation(following.start)) > len(source.indentation(item.start)):
            return True
    return False


def _check_bodies(cx: Context, items: list[n.Item]) -> None:
    """Reports each function that has neither a body nor a clause, which main.aug does not allow."""
    for function in of_type(n.Function, items):
        if function.form == "function" and function.end == function.signature.parameters.end:
            cx.report(function.name, f"`{function.name.text}` needs a body, in braces or after `:`")


def unreadable(source: Source, span: n.Node) -> n.Broken:
    return n.Broken(span.start, span.end, None, words_in(source.text(span)))


def unexplained(span: n.Node) -> n.Problem:
    return n.Problem("invalid", span.start, min(span.start + 1, span.end), "this is not valid August syntax")
