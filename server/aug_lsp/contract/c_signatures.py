"""The C signature that an entry calls for, with what each part of it is for."""

from enum import Enum

from msgspec import Struct

from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.contract.kinds import FORMS, Kind, Ownership

ERROR_RECORD = "aug_native_error_v1"
ERROR_FIELDS = (("code", "int32_t", 0), ("message_length", "uint32_t", 4), ("message", "unsigned char[512]", 8))
"""Name, type and offset."""
ERROR_SIZE = 520
ERROR_ALIGNMENT = 4


class Role(Enum):
    """The values describe the role; `{}` stands for a parameter's label."""

    INPUT = "`{}`"
    INPUT_LENGTHS = "the lengths of the items of `{}`"
    INPUT_LENGTH = "the length of `{}`"
    OUTPUT = "the result"
    OUTPUT_LENGTH = "the result's length"
    ERROR = "the error record"
    RELEASED = "what is released"
    RELEASED_LENGTH = "the length of what is released"
    RETURNED = "the returned value"
    STATUS = "the status"


class Slot(Struct, frozen=True):
    """A C parameter, or the return type."""

    type: str
    """As in the table of kinds: for a resource it begins with `H`."""
    role: Role
    pointer: Pointer
    """The descriptor's value that calls for it."""
    label: str = ""
    resource: str | None = None
    read_only: bool = False
    """For a handle that may also be `const`."""

    @property
    def purpose(self) -> str:
        return self.role.value.format(self.label)

    def spelled(self, handle: str) -> str:
        """The type as it is best written, with `handle` for the resource's handle type."""
        if self.resource is None:
            return self.type
        return ("const " if self.read_only else "") + handle + self.type.removeprefix("H")


class Signature(Struct, frozen=True):
    symbol: str
    returns: Slot
    params: tuple[Slot, ...]
    pointer: Pointer
    """Where the descriptor names the symbol."""

    @property
    def shape(self) -> tuple[tuple[str, str | None, bool], ...]:
        """Equal for signatures that C cannot tell apart."""
        return tuple((slot.type, slot.resource, slot.read_only) for slot in (self.returns, *self.params))


def lower_function(entry: FunctionEntry) -> Signature:
    """The C signature of a function. The entry must satisfy `has_sound_c_signature`."""
    params = [slot for at, view in enumerate(entry.params) for slot in _inputs(view, (*entry.pointer, "params", at))]
    forms, kind, status = FORMS[entry.result.kind], (*entry.pointer, "result", "kind"), (*entry.pointer, "status")
    if entry.status == "direct":
        returns = Slot(forms.c_direct or "void", Role.RETURNED, kind)
    else:
        returns = Slot("int32_t", Role.STATUS, status)
        outputs = zip(forms.c_outputs, (Role.OUTPUT, Role.OUTPUT_LENGTH), strict=False)
        params += [Slot(c_type, role, kind, resource=entry.result.resource) for c_type, role in outputs]
        params.append(Slot(f"{ERROR_RECORD} *", Role.ERROR, status))
    return Signature(entry.symbol, returns, tuple(params), (*entry.pointer, "symbol"))


def lower_resource_release(entry: ResourceEntry) -> Signature:
    pointer = (*entry.pointer, "release")
    return _release(entry.release, pointer, Slot("H *", Role.RELEASED, pointer, resource=entry.identity))


def lower_result_release(entry: FunctionEntry) -> Signature | None:
    """The signature of the function that releases the result. None unless the result is a buffer."""
    result, at = entry.result, (*entry.pointer, "result")
    released = FORMS[result.kind].c_released
    if result.release is None or released is None:
        return None
    params = [Slot(released, Role.RELEASED, (*at, "kind"))]
    if result.release_length:
        params.append(Slot("uint64_t", Role.RELEASED_LENGTH, (*at, "releaseLength")))
    return _release(result.release, (*at, "release"), *params)


def lower_entries(entries: Entries) -> dict[str, list[Signature]]:
    """The signatures of all entries without faults, by symbol. A symbol has several only if entries disagree."""
    signatures = [lower_resource_release(resource) for resource in entries.resources if not resource.faulty]
    for function in entries.functions:
        if function.has_sound_c_signature:
            signatures += filter(None, (lower_function(function), lower_result_release(function)))
    by_symbol: dict[str, list[Signature]] = {}
    for signature in signatures:
        earlier = by_symbol.setdefault(signature.symbol, [])
        if all(other.shape != signature.shape for other in earlier):
            earlier.append(signature)
    return by_symbol


def _inputs(view: View, pointer: Pointer) -> list[Slot]:
    types = FORMS[view.kind].c_inputs
    if view.kind is Kind.RESOURCE:
        read_only = view.ownership is Ownership.READ
        return [Slot(types[0], Role.INPUT, (*pointer, "resource"), view.name, view.resource, read_only)]
    roles = [Role.INPUT, *[Role.INPUT_LENGTHS] * (len(types) - 2), Role.INPUT_LENGTH]
    return [Slot(c_type, role, (*pointer, "kind"), view.name) for c_type, role in zip(types, roles, strict=False)]


def _release(symbol: str, pointer: Pointer, *params: Slot) -> Signature:
    return Signature(symbol, Slot("void", Role.RETURNED, pointer), params, pointer)
