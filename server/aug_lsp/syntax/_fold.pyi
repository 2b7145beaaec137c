from collections.abc import Callable
from typing import Any, TypeAlias

from tree_sitter import Node

_Entry: TypeAlias = tuple[Callable[..., object], int]

class TooDeep(Exception): ...

def fold(
    node: Node,
    table: tuple[_Entry | None, ...],
    context: object,
    text: str,
    max_depth: int,
    /,
) -> Any:
    """Calls the builder of each node, after those of its children, and returns what that of `node` returns.

    `table` has a builder and what it takes for each `kind_id`, or None to leave a kind out. `text` has one character
    for each byte. Raises `TooDeep` at a node more than `max_depth` levels below `node`.
    """
