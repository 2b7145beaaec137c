"""One target's prototypes against the signatures that the descriptor calls for, by the rules of `aug bind header`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import Struct

from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import counted, listing
from aug_lsp.contract.c_signatures import ERROR_ALIGNMENT, ERROR_FIELDS, ERROR_RECORD, ERROR_SIZE, Role, Signature, Slot
from aug_lsp.contract.header.model import UNKNOWN_TYPE, CType, Declaration, Record
from aug_lsp.contract.header.text import Layout, layout_after, token_at, type_before

_HANDLE_SPELLING = re.compile(r"((?:struct )?\w+) \*")
_HANDLE_TYPE = re.compile(r"(?:const )?(void|(?:struct|union) [\w:]+) (\*+)")


class Prototype(Struct, frozen=True):
    source: Source
    declaration: Declaration
    error_type: str | None
    """What `aug_native_error_v1` stands for there."""

    @property
    def name(self) -> Location:
        """The symbol, or the macro that produces it."""
        return self.source.locate(token_at(self.source.data, self.declaration.offset))

    @property
    def is_literal(self) -> bool:
        """Whether `name` is the symbol itself, so that it can be edited."""
        return self.source.text(self.name) == self.declaration.symbol

    @property
    def layout(self) -> Layout | None:
        """None if a macro or a typedef makes the parameter list."""
        found = layout_after(self.source.data, self.name.end) if self.is_literal else None
        return (
            found if found and len(found.params) == len(self.declaration.params) + self.declaration.variadic else None
        )

    @property
    def parameters(self) -> tuple[Location, ...]:
        """Where each parameter is written. Empty if there is no layout."""
        layout = self.layout
        return tuple(map(self.source.locate, layout.params)) if layout else ()

    @property
    def return_type(self) -> Location | None:
        found = type_before(self.source.data, self.declaration.offset, self.declaration.returns.written)
        return self.source.locate(found) if found and self.is_literal else None


class Handle(Struct, frozen=True):
    written: str
    plain: str
    is_released_so: bool
    """Whether the release function spells the type this way, so that the other prototypes must too."""


class Difference(Struct, frozen=True):
    message: str
    """Continues a sentence that begins with the symbol."""
    slot: Slot | None = None
    parameter: int | None = None
    """The parameter to underline. If None, the return type when that is the slot, else the name."""
    is_record_size: bool = False
    """The parameter points to an error record of the wrong size, which is a fault of that type."""


class Mismatch(Struct, frozen=True):
    prototype: Prototype
    signature: Signature
    differences: tuple[Difference, ...]
    kept: tuple[int | None, ...]
    """For each slot of the signature, the parameter that already fits it."""

    @property
    def message(self) -> str:
        return f"`{self.signature.symbol}` {self.differences[0].message}"


class Comparer:
    def __init__(
        self,
        triple: str,
        signatures: Mapping[str, Sequence[Signature]],
        prototypes: Mapping[str, Sequence[Prototype]],
        opaque: frozenset[str],
    ) -> None:
        self._triple = triple
        self._opaque = opaque
        self.handles = _agreed_handles(signatures, prototypes)
        self._released = {
            signature.params[0].resource: param.plain
            for symbol, found in prototypes.items()
            for signature in signatures.get(symbol, ())
            if signature.pointer[0] == "resources"
            for param in found[0].declaration.params[:1]
        }

    def compare(self, prototype: Prototype, signature: Signature) -> Mismatch | None:
        found, slots = prototype.declaration, signature.params
        differences = []
        if not self._returns_fit(found.returns, signature.returns):
            due = needs(signature.returns.type, found.returns, self._triple)
            differences.append(Difference(f"returns {shown(found.returns)}, but {due}", signature.returns))
        if len(found.params) == len(slots):
            kept: list[int | None] = []
            for index, slot in enumerate(slots):
                fault = self._fault(prototype, index, slot)
                kept.append(None if fault else index)
                if fault:
                    differences.append(Difference(fault, slot, index, self._is_record(found.params[index], slot)))
        else:
            kept = self._align(prototype, slots)
            if found.lists_parameters or any(slot.resource or slot.type == "uint8_t" for slot in slots):
                differences.append(self._miscount(found, slots, kept))
        if found.variadic:
            differences.append(Difference("is variadic, but August passes a fixed list", None, len(found.params)))
        if not found.c_convention:
            differences.append(Difference("does not have the C calling convention, which August uses"))
        return Mismatch(prototype, signature, tuple(differences), tuple(kept)) if differences else None

    def _returns_fit(self, returned: CType, slot: Slot) -> bool:
        return returned.plain == plain_type(slot.type, self._triple)

    def _is_record(self, written: CType, slot: Slot) -> bool:
        """Whether a parameter that does not fit is an error record all the same. A header must name August's own."""
        return False

    def _fault(self, prototype: Prototype, index: int, slot: Slot) -> str | None:
        written = prototype.declaration.params[index]
        if slot.resource is not None:
            return self._handle_fault(written, slot, self.handles.get(slot.resource))
        if slot.role is Role.ERROR:
            # A header without the record is one fault, and not one in each prototype.
            fits = written.plain == f"{prototype.error_type} *" if prototype.error_type else written.plain[-1] == "*"
        else:
            fits = written.plain == plain_type(slot.type, self._triple)
        return (
            None
            if fits
            else f"takes {shown(written)} for {slot.purpose}, but {needs(slot.type, written, self._triple)}"
        )

    def _handle_fault(self, written: CType, slot: Slot, handle: Handle | None) -> str | None:
        takes, resource = f"takes {shown(written)} for {slot.purpose}", f"`{(slot.resource or '').rpartition('.')[2]}`"
        if handle is None:
            is_pointer = written.plain.endswith("*")
            # What is wrong with a release's own type is said once, there.
            is_as_released = written.plain == self._released.get(slot.resource) and slot.role is Role.INPUT
            if (is_pointer or is_as_released) and slot.role is not Role.RELEASED:
                return None
            return f"{takes}, but the handle of {resource} must point to `void` or to an incomplete struct"
        stars = slot.type.removeprefix("H")
        if written.plain.removeprefix("const " * (slot.role is not Role.OUTPUT)) != handle.plain + stars:
            return f"{takes}, but the handle type of {resource} calls for `{slot.spelled(handle.written)}`"
        if written.plain.startswith("const ") and not slot.read_only:
            return f"{takes}, but only a handle that is just read may be `const`"
        if slot.role is Role.RELEASED and not handle.is_released_so:
            return f"{takes}, but `aug bind header` accepts only a plain `{handle.written} *` there"
        if slot.role is Role.RELEASED and written.written != "void *" and handle.plain not in self._opaque:
            return (
                f"{takes}, but the handle of {resource} must be `void *` or point to a struct that is left incomplete"
            )
        spelling = written.written.removeprefix("const ")
        if slot.role is Role.INPUT and handle.is_released_so and spelling != handle.written + stars:
            return (
                f"{takes}, but `aug bind header` wants it spelled as in the release: `{slot.spelled(handle.written)}`"
            )
        return None

    def _align(self, prototype: Prototype, slots: Sequence[Slot]) -> list[int | None]:
        """For each slot, the parameter that fits it, matching from the front and then from the back."""
        count = len(prototype.declaration.params)
        kept: list[int | None] = [None] * len(slots)
        front, shorter = 0, min(count, len(slots))
        while front < shorter and not self._fault(prototype, front, slots[front]):
            kept[front] = front
            front += 1
        for back in range(1, shorter - front + 1):
            if self._fault(prototype, count - back, slots[-back]):
                break
            kept[-back] = count - back
        return kept

    def _miscount(self, found: Declaration, slots: Sequence[Slot], kept: Sequence[int | None]) -> Difference:
        lacking = [slot for slot, index in zip(slots, kept, strict=True) if index is None]
        extra = [index for index in range(len(found.params)) if index not in kept]
        counts = f"has {counted(len(found.params), 'parameter')}, but the descriptor calls for {len(slots)}"
        if not lacking:
            return Difference(counts, None, extra[0])
        if extra:
            return Difference(counts, lacking[0], extra[0])
        names = (slot.purpose if slot.resource else f"`{slot.type}` for {slot.purpose}" for slot in lacking)
        return Difference(f"{counts}: it lacks {listing(names)}", lacking[0])


def record_fault(record: Record) -> tuple[str, int, int] | None:
    """The first thing that is wrong with the error record, with its file and offset."""
    if record.size < 0:
        return f"`{ERROR_RECORD}` must be a complete struct", record.file, record.offset
    fields = {field.name: field for field in record.fields}
    for name, c_type, offset in ERROR_FIELDS:
        field = fields.get(name)
        if field is None:
            return f"`{ERROR_RECORD}` has no field `{name}`", record.file, record.offset
        if field.type.plain != plain_type(c_type, ""):
            message = f"`{name}` of `{ERROR_RECORD}` is {shown(field.type)}, but August expects `{c_type}`"
            return message, field.file, field.offset
        if field.byte_offset != offset:
            message = f"`{name}` of `{ERROR_RECORD}` is at byte {field.byte_offset}, but August expects it at {offset}"
            return message, field.file, field.offset
    if (record.size, record.alignment) == (ERROR_SIZE, ERROR_ALIGNMENT):
        return None
    has = f"has size {record.size} and alignment {record.alignment}"
    return f"`{ERROR_RECORD}` {has}, but August's has {ERROR_SIZE} and {ERROR_ALIGNMENT}", record.file, record.offset


@cache
def plain_type(c_type: str, triple: str) -> str:
    """A C type with the typedefs of stdint.h replaced by what they stand for on the target."""
    widths = {"8": "char", "32": "int", "64": "long" if "linux" in triple else "long long"}
    return re.sub(r"(u?)int(\d+)_t", lambda found: "unsigned " * len(found[1]) + widths[found[2]], c_type)


def needs(c_type: str, written: CType, triple: str) -> str:
    """Says which type is needed. It adds the underlying type where only `long` differs from `long long`."""
    plain = plain_type(c_type, triple)
    is_subtle = plain.replace("long long", "long") == written.plain.replace("long long", "long")
    return f"the descriptor calls for `{c_type}`" + f", which is `{plain}`" * is_subtle


def shown(written: CType) -> str:
    """A type for a message, followed by its meaning if it uses one of the header's own typedefs."""
    if written.plain.startswith(UNKNOWN_TYPE):
        return f"`{written.written}`"
    hides_pointer = written.plain.count("*") > len(re.findall(r"[*[]", written.written))
    is_telling = written.plain == written.written or re.search(r"int\d+_t|[*[]", written.written)
    return f"`{written.written}`" if is_telling and not hides_pointer else f"`{written.written}` (`{written.plain}`)"


def _agreed_handles(
    signatures: Mapping[str, Sequence[Signature]], prototypes: Mapping[str, Sequence[Prototype]]
) -> dict[str, Handle]:
    """Each resource's C handle type: its release function's, unless most prototypes agree on another."""
    uses: dict[str, list[tuple[Slot, CType, str]]] = {}
    for symbol, found in prototypes.items():
        params = found[0].declaration.params
        for signature in signatures.get(symbol, ()):
            is_comparable = len(params) == len(signature.params) or signature.pointer[0] == "resources"
            for slot, written in zip(signature.params, params, strict=False) if is_comparable else ():
                if slot.resource is None:
                    continue
                handle = _HANDLE_TYPE.fullmatch(written.plain)
                if handle and len(handle[2]) == slot.type.count("*"):
                    uses.setdefault(slot.resource, []).append((slot, written, handle[1]))
    handles = {}
    for resource, used in uses.items():
        used.sort(key=lambda use: use[0].role is not Role.RELEASED)
        votes = Counter(pointee for _, _, pointee in used)
        plain = max(votes, key=votes.__getitem__)
        handles[resource] = Handle(plain, plain, is_released_so=False)
        for slot, written, pointee in used:
            spelling = _HANDLE_SPELLING.fullmatch(written.written.removeprefix("const "))
            if pointee == plain and spelling and slot.role is not Role.OUTPUT:
                handles[resource] = Handle(spelling[1], plain, slot.role is Role.RELEASED)
                break
    return handles
