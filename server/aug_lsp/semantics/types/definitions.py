"""Finds the syntax that declares a function, a member or a parameter."""

from typing import TypeAlias

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import declarations, field_label, stored_name
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.syntax import nodes

MemberNode: TypeAlias = nodes.Function | nodes.Parameter | nodes.Field


def defining_node(snapshot: Snapshot, key: Key) -> nodes.Declaration | MemberNode | None:
    node = declarations(snapshot, key.symbol.path).get(key.symbol.name)
    return node if key.member is None else members_in(node).get(key.member)


def defining_name(snapshot: Snapshot, key: Key, label: str | None = None) -> nodes.Name | None:
    """The name in the key's declaration; given a label, the name of that parameter."""
    node = defining_node(snapshot, key)
    if label is not None:
        return next((item.name for text, item in labelled_parameters(node) if text == label), None)
    if isinstance(node, nodes.Parameter):
        return node.storage or node.name
    return node.name if node else None


def members_in(node: nodes.Node | None) -> dict[str, MemberNode]:
    """The fields and methods that a class or interface declares itself. Of two with one name, the first counts."""
    if not isinstance(node, nodes.Class | nodes.Interface):
        return {}
    fields = node.fields if isinstance(node, nodes.Class) else ()
    members: list[MemberNode] = [*parameters_in(node), *fields, *node.methods]
    found: dict[str, MemberNode] = {}
    for member in members:
        found.setdefault(stored_name(member) if isinstance(member, nodes.Parameter) else member.name.text, member)
    return found


def parameters_in(node: nodes.Node | None) -> tuple[nodes.Parameter, ...]:
    """The parameters of a function or an extern, or the header fields of a class."""
    if type(node) is nodes.Function or type(node) is nodes.Extern:
        return node.signature.parameters.items
    return node.header.items if isinstance(node, nodes.Class) and node.header else ()


def labelled_parameters(node: nodes.Node | None) -> list[tuple[str, nodes.Parameter]]:
    """Each parameter with the label by which a call passes it."""
    return [(field_label(item) if type(node) is nodes.Class else item.name.text, item) for item in parameters_in(node)]


def unless_clause(snapshot: Snapshot, key: Key) -> nodes.Unless | None:
    node = defining_node(snapshot, key)
    if isinstance(node, nodes.Function | nodes.Extern):
        return node.signature.unless
    return node.unless if isinstance(node, nodes.Class) else None
