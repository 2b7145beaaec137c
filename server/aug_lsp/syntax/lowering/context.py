"""The state of lowering one file, and what the builders of several tables need."""

from collections.abc import Mapping
from typing import TypeVar

from aug_lsp.base.text import Source, Span
from aug_lsp.syntax import nodes as n

N = TypeVar("N", bound=n.Node)

TASK_WORDS = frozenset(("start", "wait"))
"""Reserved in some places only, so the grammar accepts both as plain names."""


class NeedsDiagnosis(Exception):
    """The grammar accepted something that the compiler may reject, so the recovery parser must look at it."""


class Context:
    def __init__(self, source: Source, broken: Mapping[int, n.Broken] | None) -> None:
        """`broken` has the node for each `skipped` token by its offset, and is None until the text is diagnosed."""
        self.source = source
        self.broken = broken
        self.text = source.data.decode("latin-1")
        """One character for each byte, so that offsets index it."""
        self.problems: list[n.Problem] = []
        self.comments: list[n.Comment] = []
        self.type_names: dict[int, n.TypeName] = {}
        """Every type by its start."""
        self.parentheses: dict[n.Node, tuple[int, int]] = {}
        """The start and end of the outermost parentheses around an expression."""
        self.doubtful_markup: set[n.Markup] = set()
        """Elements that follow a token after which the compiler may not read markup."""

    def report(self, span: Span, message: str) -> None:
        self.problems.append(n.Problem("invalid", span.start, span.end, message))

    def bound(self, node: N) -> N:
        """Passes on a name or a pattern in a place where `start` and `wait` are reserved."""
        if isinstance(node, n.Name) and node.text in TASK_WORDS:
            self.report(node, f"`{node.text}` is a reserved word, so it cannot be a name here")
        return node

    def all_bound(self, nodes: tuple[N, ...]) -> tuple[N, ...]:
        for node in nodes:
            self.bound(node)
        return nodes

    def name_of(self, declared: n.TypeName) -> n.Name:
        """The name in a `type_identifier` that is no use of a type, such as the name of a class in its header."""
        del self.type_names[declared.start]
        return declared.name

    def drop_types_in(self, span: Span) -> None:
        """Forgets the types of code that was lowered but is left out of the module."""
        self.type_names = {at: name for at, name in self.type_names.items() if not span.start <= at < span.end}


def intact(parts: tuple[N | n.Broken, ...]) -> tuple[N, ...]:
    """The parts of a body whose node cannot hold a `Broken`. Raises `NeedsDiagnosis` if one is broken."""
    whole = tuple([part for part in parts if not isinstance(part, n.Broken)])
    if len(whole) < len(parts):
        raise NeedsDiagnosis
    return whole
