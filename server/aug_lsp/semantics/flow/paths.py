"""Finds the variable at the start of an expression, as the compiler does when it decides who may change a value."""

from aug_lsp.syntax import nodes


def root_of(node: nodes.Node) -> nodes.Name | None:
    """The `a` of `a` or `a.b.c`."""
    while isinstance(node, nodes.Member):
        node = node.receiver
    return node if isinstance(node, nodes.Name) else None


def source_of(node: nodes.Node) -> nodes.Name | None:
    """Like `root_of`, but also through method calls and indexing: the `a` of `a.b().c[0]`."""
    while True:
        if isinstance(node, nodes.Member | nodes.Index):
            node = node.receiver
        elif isinstance(node, nodes.Call) and isinstance(node.callee, nodes.Member):
            node = node.callee.receiver
        else:
            return node if isinstance(node, nodes.Name) else None


def receiver_of(call: nodes.Node) -> nodes.Expression | None:
    return call.callee.receiver if isinstance(call, nodes.Call) and isinstance(call.callee, nodes.Member) else None
