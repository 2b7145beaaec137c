"""Where a function, a member or a parameter is written."""

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import declarations, field_label, stored_name
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.syntax import nodes


def defining_node(snapshot: Snapshot, key: Key) -> nodes.Declaration | nodes.Parameter | nodes.Field | None:
    node = declarations(snapshot, key.symbol.path).get(key.symbol.name)
    if key.member is None or not isinstance(node, nodes.Class | nodes.Interface):
        return node if key.member is None else None
    members: list[nodes.Function | nodes.Field] = [
        *node.methods,
        *(node.fields if isinstance(node, nodes.Class) else ()),
    ]
    header = node.header.items if isinstance(node, nodes.Class) and node.header else ()
    field = next((item for item in header if stored_name(item) == key.member), None)
    return field or next((member for member in members if member.name.text == key.member), None)


def defining_name(snapshot: Snapshot, key: Key, label: str | None = None) -> nodes.Name | None:
    """In the file of the key's symbol: the name of what the key stands for, or of its parameter with that label."""
    node = defining_node(snapshot, key)
    if node is None:
        return None
    if label is None:
        return (node.storage or node.name) if isinstance(node, nodes.Parameter) else node.name
    if isinstance(node, nodes.Class):
        return next(
            (item.name for item in (node.header.items if node.header else ()) if field_label(item) == label), None
        )
    parameters = node.signature.parameters.items if isinstance(node, nodes.Function | nodes.Extern) else ()
    return next((item.name for item in parameters if item.name.text == label), None)


def unless_clause(snapshot: Snapshot, key: Key) -> nodes.Unless | None:
    node = defining_node(snapshot, key)
    if isinstance(node, nodes.Function | nodes.Extern):
        return node.signature.unless
    return node.unless if isinstance(node, nodes.Class) else None
