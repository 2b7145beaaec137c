"""The state of lowering one file, and the lowering of names and types, which every construct needs."""

from collections.abc import Callable, Mapping
from operator import attrgetter

from tree_sitter import Node as Tree

from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Source, Span
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.words import unescape


class NeedsDiagnosis(Exception):
    """The grammar accepted something that the compiler may reject, so the recovery parser must look at it."""


_named_children = attrgetter("named_children")


def _without_comments(tree: Tree) -> list[Tree]:
    return [child for child in tree.named_children if not child.is_extra]


class Context:
    def __init__(self, source: Source, broken: Mapping[int, n.Broken] | None) -> None:
        """`broken` has the node for each `skipped` token by its offset, and is None until the text is diagnosed."""
        self.source = source
        self.broken = broken
        self.problems: list[n.Problem] = []
        self.type_names: list[n.TypeName] = []
        # One character per byte, so that a word is a plain slice.
        self.text = source.data.decode("latin-1")
        self.parts: Callable[[Tree], list[Tree]] = _without_comments

    def expect_comments(self, present: bool) -> None:
        """Sets whether `parts` filters out comments. Most items have none, and skipping the filter is faster."""
        self.parts = _without_comments if present else _named_children

    def report(self, span: Span, message: str, fix_title: str | None = None, *edits: Edit) -> None:
        self.problems.append(n.Problem("invalid", span.start, span.end, message, fix_title, edits))

    def name(self, tree: Tree) -> n.Name:
        start, end = tree.byte_range
        return n.Name(start, end, self.text[start:end])

    def names(self, trees: list[Tree]) -> tuple[n.Name, ...]:
        return tuple([self.bound_name(tree) for tree in trees])

    def bound_name(self, tree: Tree) -> n.Name:
        """Lowers a name where `start` and `wait` are reserved. The grammar accepts both as plain names."""
        start, end = tree.byte_range
        name = n.Name(start, end, self.text[start:end])
        if name.text in ("start", "wait"):
            self.report(name, f"`{name.text}` is a reserved word, so it cannot be a name here")
        return name

    def keyword(self, tree: Tree) -> n.Name:
        """The first token of a construct."""
        return self.name(tree.children[0])

    def string_value(self, start: int, end: int) -> str:
        return unescape(self.source.data[start + 1 : end - 1].decode("utf-8", "replace"))

    def word_or_string(self, tree: Tree) -> n.Name:
        if tree.type != "string":
            return self.name(tree)
        start, end = tree.byte_range
        return n.Name(start, end, self.string_value(start, end))

    def skipped(self, tree: Tree) -> n.Broken:
        if self.broken is None or tree.start_byte not in self.broken:
            raise NeedsDiagnosis
        return self.broken[tree.start_byte]

    def intact(self, body: Tree) -> list[Tree]:
        """The children of a body whose node cannot hold a `Broken`. Raises `NeedsDiagnosis` if one is broken."""
        parts = self.parts(body)
        if any(part.type == "skipped" for part in parts):
            raise NeedsDiagnosis
        return parts

    def type(self, tree: Tree) -> n.TypeName:
        kind = tree.type
        if kind == "type_identifier":
            name = self.bound_name(tree)
            found = n.TypeName(name.start, name.end, name)
        elif kind == "generic_type":
            head, arguments = self.parts(tree)
            found = n.TypeName(*tree.byte_range, self.bound_name(head), self.types(arguments))
        else:
            plain = self.type(self.parts(tree)[0])
            self.type_names.pop()
            words = [child.type for child in tree.children]
            found = n.TypeName(*tree.byte_range, plain.name, plain.arguments, "optional" in words, "immutable" in words)
        self.type_names.append(found)
        return found

    def types(self, tree: Tree) -> tuple[n.TypeName, ...]:
        return tuple([self.type(part) for part in self.parts(tree) if part.type != "status_clause"])
