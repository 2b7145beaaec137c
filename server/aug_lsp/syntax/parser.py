"""Parses one file. Any bytes give a `Module`."""

import sys

from msgspec.structs import replace
from tree_sitter import Tree

from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax import trees
from aug_lsp.syntax.encoding import encoding_problem, line_end_problem
from aug_lsp.syntax.limits import RECURSION_LIMIT
from aug_lsp.syntax.lowering.context import NeedsDiagnosis
from aug_lsp.syntax.lowering.module import lower, unexplained, unreadable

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
        changes = trees.changes_between(previous.source.data, source.data)
        if trees.is_small_edit(changes, source.data):
            old = trees.edited(previous.tree, previous.source.data, changes)
    tree = trees.sound_tree(source.data, old)
    if tree is None and old is not None:
        tree = trees.sound_tree(source.data)
    try:
        return replace(lower(source, tree, None), tree=tree) if tree else None
    except NeedsDiagnosis:
        return None


def _parse_faulty(source: Source) -> n.Module:
    from aug_lsp.syntax.recovery.items import diagnose

    problems, broken = diagnose(source)
    tree = trees.sound_tree(_masked(source.data, broken))
    if tree is None:
        # The grammar refuses something that diagnosis let pass, so no part of the file can be trusted.
        whole = unreadable(source, n.Node(0, len(source.data)))
        return n.Module(source, (whole,), (), tuple(problems) or (unexplained(n.Node(0, 0)),))
    module = lower(source, tree, {part.start: part for part in broken})
    return replace(module, problems=(*module.problems, *problems))


def _masked(data: bytes, broken: list[n.Broken]) -> bytes:
    masked = bytearray(data)
    for part in broken:
        masked[part.start : part.end] = _MASK * (part.end - part.start)
    return bytes(masked)
