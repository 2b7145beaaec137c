"""Finds the key or value that the cursor is at, in JSON that is being typed."""

from msgspec import Struct

from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.parser import MAX_DEPTH
from aug_lsp.contract.json.scanner import Container, Place, Scanner


class Spot(Struct, frozen=True):
    """Where a key or a value belongs. For a key, the pointer is that of its object."""

    pointer: Pointer
    is_key: bool
    token: tuple[int, int]
    """The range of what is typed already; it may be empty."""
    has_colon: bool = False


def spot_at(scanner: Scanner, offset: int) -> Spot | None:
    pointer: Pointer = ()
    start = scanner.root
    if not _is_inside(scanner, start, offset):
        return None
    while len(pointer) < MAX_DEPTH:
        container = scanner.container(start)
        child = container.child_before(offset)
        if child is None or child.start == child.end or not _is_inside(scanner, child.start, offset):
            return _spot_in(scanner.text, container, child, pointer, offset)
        pointer, start = (*pointer, child.step), child.start
    return None


def _is_inside(scanner: Scanner, start: int, offset: int) -> bool:
    """Whether an object or list begins at `start` and is still open at `offset`."""
    if not 0 <= start < offset or scanner.text[start] not in "{[":
        return False
    container = scanner.container(start)
    return offset < container.end or not container.is_closed


def _spot_in(text: str, container: Container, child: Place | None, pointer: Pointer, offset: int) -> Spot | None:
    if child is not None:
        has_colon, has_value = child.key_end < child.start, child.start < child.end
        if child.key_start < child.key_end and offset <= child.key_end:
            return _on_token(text, Spot(pointer, True, (child.key_start, child.key_end), has_colon), offset)
        if has_value and offset <= child.end:
            return _on_token(text, Spot((*pointer, child.step), False, (child.start, child.end)), offset)
        if not has_value and not {",", "\n"} & set(text[child.start : offset]):
            return Spot((*pointer, child.step), False, (offset, offset)) if has_colon else None
    if isinstance(container.value, dict):
        return Spot(pointer, True, (offset, offset))
    return Spot((*pointer, len(container.children)), False, (offset, offset))


def _on_token(text: str, spot: Spot, offset: int) -> Spot | None:
    """The spot, unless the cursor is before its token, past its closing quote or at a bracket."""
    start, end = spot.token
    is_past = offset == end and end - start > 1 and text[start] == text[end - 1] == '"'
    return None if is_past or offset < start or text[start] in "{[" else spot
