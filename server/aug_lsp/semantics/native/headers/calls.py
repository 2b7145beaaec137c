"""The comparison for code that is already written or built. Only what changes the call is a difference.

A header must be spelled as `aug bind header` wants. A definition need not: qualifiers, signedness, typedefs and
`char *` for `void *` leave the call as it is.
"""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from aug_lsp.contract.c_signatures import ERROR_RECORD, ERROR_SIZE, Role, Signature, Slot
from aug_lsp.contract.header.model import UNKNOWN_SIZE, UNKNOWN_TYPE, CType, Declaration
from aug_lsp.semantics.native.headers.comparison import Comparer, Mismatch, Prototype, needs, shown

_POINTER_SIZE = 8
_SIZES = {"void": 0, "uint8_t": 1, "int32_t": 4, "int64_t": 8, "uint64_t": 8, "double": 8, ERROR_RECORD: ERROR_SIZE}
_INTEGER = re.compile(r"(?:(?:(?:un)?signed|char|short|int|long|_Bool|bool|u?int\d+_t) ?)+")
_FLOATS = ("float", "double", "long double")


class _Shape(Struct, frozen=True):
    """A type without qualifiers: what its pointers end in, how many they are, and the size of that target."""

    target: str
    depth: int
    size: int

    @property
    def is_number(self) -> bool:
        return self.target in _FLOATS or bool(_INTEGER.fullmatch(self.target))


class CallComparer(Comparer):
    def __init__(
        self, triple: str, signatures: Mapping[str, Sequence[Signature]], functions: Mapping[str, Sequence[Prototype]]
    ) -> None:
        super().__init__(triple, signatures, functions, frozenset())
        self._handle_structs = {handle.plain for handle in self.handles.values()} - {"void"}

    def compare_with_any(self, function: Prototype, signatures: Sequence[Signature]) -> Mismatch | None:
        """Where entries disagree about a symbol, `symbol/two-signatures` says so, and one that fits is enough."""
        outcomes = [self.compare(function, signature) for signature in signatures]
        return outcomes[0] if all(outcomes) else None

    def _returns_fit(self, returned: CType, slot: Slot) -> bool:
        return self._fits(_shape(returned), slot)

    def _is_record(self, written: CType, slot: Slot) -> bool:
        found = _shape(written)
        is_struct = found.depth == 1 and not found.is_number and found.size > 0
        return slot.role is Role.ERROR and is_struct and found.target not in self._handle_structs

    def _fault(self, prototype: Prototype, index: int, slot: Slot) -> str | None:
        written = prototype.declaration.params[index]
        found, takes = _shape(written), f"takes {shown(written)} for {slot.purpose}"
        if slot.resource is not None:
            handle = self.handles.get(slot.resource)
            if self._fits_handle(found, slot, handle.plain if handle else None):
                return None
            due = slot.spelled(handle.written if handle else "void")
            return f"{takes}, but the handle of `{slot.resource.rpartition('.')[2]}` calls for `{due}`"
        if self._fits(found, slot):
            return None
        if self._is_record(written, slot):
            return f"{takes}, which has {found.size} bytes there, but August's `{ERROR_RECORD}` has {ERROR_SIZE}"
        return f"{takes}, but {needs(slot.type, written, self._triple)}"

    def _fits(self, found: _Shape, slot: Slot) -> bool:
        due = _shape(CType(slot.type, slot.type))
        if found.target == UNKNOWN_TYPE:
            return found.depth <= due.depth
        if found.target in self._handle_structs:
            return False
        if slot.role is Role.RELEASED and due.target == "void":
            return found.depth > 0
        size = _POINTER_SIZE if found.depth < due.depth else _SIZES[due.target]
        if found.depth > due.depth or found.is_number or found.target == "void":
            if found.depth != due.depth:
                return False
            if found.target == "void" or due.target == "void":
                return found.target == due.target or (due.depth > 0 and found.size <= 1)
            is_same_sort = (found.target in _FLOATS) == (due.target in _FLOATS)
            return is_same_sort and found.size in (size, UNKNOWN_SIZE)
        # A struct may wrap what is due, as Rust's `MaybeUninit<u64>` and `Option<&T>` do.
        if found.depth == due.depth > 0 and (due.target == "void" or (slot.role is Role.ERROR and not found.size)):
            return True
        is_list = due.target == "double" and due.depth > 0 and found.size > 0 and found.size % size == 0
        return is_list or found.size in (size, UNKNOWN_SIZE)

    def _fits_handle(self, found: _Shape, slot: Slot, handle: str | None) -> bool:
        depth = slot.type.count("*")
        if found.target == UNKNOWN_TYPE:
            return True
        if found.target == handle:
            return found.depth == depth
        if found.target in self._handle_structs and handle not in (None, "void"):
            return False
        if found.target == f"struct {ERROR_RECORD}":
            return False
        # `uintptr_t`, or a struct around a pointer, carries a handle as well as a pointer does.
        is_as_wide = found.size in (_POINTER_SIZE, UNKNOWN_SIZE) and found.target not in _FLOATS
        return found.depth >= depth or (found.depth == depth - 1 and is_as_wide)


def misplaced_inputs(function: Declaration, signature: Signature) -> dict[int, int]:
    """For inputs that have each other's labels as names: the parameter that belongs in each place, lengths included.

    Types cannot show this where the inputs are of one kind.
    """
    places: dict[str, list[int]] = {}
    for at, slot in enumerate(signature.params):
        if slot.label:
            places.setdefault(slot.label, []).append(at)
    names = {label: function.names[own[0]] for label, own in places.items()}
    moved = {label: name for label, name in names.items() if name != label and name in places}
    if set(moved) != set(moved.values()) or any(len(places[at]) != len(places[name]) for at, name in moved.items()):
        return {}
    return {due: at for label, name in moved.items() for due, at in zip(places[name], places[label], strict=True)}


def have_one_cause(first: Mismatch, second: Mismatch) -> bool:
    """Whether two sides differ from the descriptor in the same places, so that they seem to agree with each other."""

    def places(mismatch: Mismatch) -> object:
        return mismatch.signature, [(each.slot, each.parameter) for each in mismatch.differences]

    return places(first) == places(second)


def _shape(c_type: CType) -> _Shape:
    plain = re.sub(r"\b(?:const|volatile|restrict)\b ?", "", c_type.plain)
    target = plain.rstrip("* ")
    return _Shape(target, plain[len(target) :].count("*"), 0 if target == "void" else c_type.size)
