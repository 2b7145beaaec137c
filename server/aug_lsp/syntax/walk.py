"""Walking over nodes."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from aug_lsp.syntax.nodes import Module, Node


def children(node: Node | Module) -> list[Node]:
    """The nodes directly inside, in the order they are written."""
    if isinstance(node, Module):
        return list(node.items)
    found = []
    for value in astuple(node)[2:]:
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, tuple):
            found += [item for item in value if isinstance(item, Node)]
    if len(found) > 1:
        found.sort(key=lambda child: child.start)
    return found


def walk(node: Node | Module) -> Iterator[Node]:
    """The node and all inside it, each before its children, in the order they are written."""
    pending = children(node)[::-1] if isinstance(node, Module) else [node]
    while pending:
        current = pending.pop()
        yield current
        pending += children(current)[::-1]


def item_index(module: Module, offset: int) -> int:
    """The index of the last item that begins at or before the offset; -1 if none does."""
    return bisect_right(module.items, offset, key=lambda item: item.start) - 1


def nodes_at(module: Module, offset: int) -> list[Node]:
    """The nodes around a cursor, outermost first. The end of a node is in it, unless another begins there."""
    index, path = item_index(module, offset), list[Node]()
    candidates: Sequence[Node] = module.items[index : index + 1]
    while touching := [node for node in candidates if node.start <= offset <= node.end]:
        path.append(touching[-1])
        candidates = children(touching[-1])
    return path
