"""Inlay hints that show a wrapper's inferred errors and the C functions that it reaches."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.wording import counted
from aug_lsp.ide.hover.inferred_facts import c_symbols, error_names, facts_of, inferred_facts
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.names.targets import Member
from aug_lsp.ide.results import InlayHint
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, form_of
from aug_lsp.syntax import nodes

_NAMED_ERRORS = 2


def inlay_hints(snapshot: Snapshot, path: Path, start: int, end: int) -> list[InlayHint]:
    if path.suffix != ".aug":
        return []
    hints: list[InlayHint] = []
    for item in module(snapshot, path).items:
        if item.end < start or item.start > end or not isinstance(item, nodes.Function | nodes.Class):
            continue
        owner = Symbol(path, item.name.text, form_of(item))
        for node in item.methods if isinstance(item, nodes.Class) else [item]:
            hints += _hints(snapshot, owner if node is item else Member(owner, node.name.text), node)
    return [hint for hint in hints if start <= hint.offset <= end]


def _hints(snapshot: Snapshot, callee: Symbol | Member, node: nodes.Function) -> Iterator[InlayHint]:
    """Up to two hints: the errors where `unless` would be written, and the C functions after the `:` or `{`."""
    facts = facts_of(snapshot, callee)
    if facts is None or node.body is None or not facts.externs:
        return
    has_unless = node.signature.unless is not None
    tooltip = Page().facts(inferred_facts(snapshot, facts, has_unless=has_unless)).text()
    if not has_unless and (errors := error_names(facts)):
        shown = errors if len(errors) <= _NAMED_ERRORS else [errors[0], f"{len(errors) - 1} more"]
        label = f"unless {' and '.join(shown)}{'' if facts.errors_complete else ' …'}"
        yield InlayHint(node.signature.end, label, tooltip)
    symbols = c_symbols(snapshot, facts)
    reached = symbols[0] if len(symbols) == 1 else counted(len(symbols), "C function")
    safety = {True: ", worker-safe", False: ", not worker-safe", None: ""}[facts.worker_safe]
    yield InlayHint(node.body.start + 1, f"→ {reached}{'' if facts.externs_complete else ' …'}{safety}", tooltip)
