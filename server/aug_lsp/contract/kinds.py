"""The one table from a descriptor's kinds to August types and C types."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    VOID = "void"
    I64 = "i64"
    I32 = "i32"
    F64 = "f64"
    BOOL = "bool"
    UTF8 = "utf8"
    BYTES = "bytes"
    F64_LIST = "f64-list"
    UTF8_LIST = "utf8-list"
    RESOURCE = "resource"


class Ownership(StrEnum):
    READ = "read"
    BORROW = "borrow"
    CONSUME = "consume"


class Forms(Struct, frozen=True):
    """How one kind is written on each side. `H` stands for a resource's handle type."""

    august: str | None
    """None for a resource, which has a name of its own."""
    c_inputs: tuple[str, ...]
    c_outputs: tuple[str, ...]
    """Under status `i32`."""
    c_direct: str | None = None
    """The return type under status `direct`, where the kind can be returned that way."""
    c_released: str | None = None
    """What the release function takes, where a result needs one."""


def _scalar(august: str, c_type: str) -> Forms:
    return Forms(august, (c_type,), (f"{c_type} *",), c_direct=c_type)


def _buffer(august: str, item: str) -> Forms:
    return Forms(august, (f"const {item} *", "uint64_t"), (f"{item} **", "uint64_t *"), c_released=f"{item} *")


FORMS: dict[Kind, Forms] = {
    Kind.VOID: Forms("void", (), (), c_direct="void"),
    Kind.I64: _scalar("int", "int64_t"),
    Kind.I32: _scalar("c_int", "int32_t"),
    Kind.F64: _scalar("float", "double"),
    Kind.BOOL: _scalar("bool", "uint8_t"),
    Kind.UTF8: _buffer("string", "void"),
    Kind.BYTES: _buffer("Bytes", "void"),
    Kind.F64_LIST: _buffer("List<float>", "double"),
    Kind.UTF8_LIST: Forms("List<string>", ("const void *const *", "const uint64_t *", "uint64_t"), ()),
    Kind.RESOURCE: Forms(None, ("H *",), ("H **",), c_released="H *"),
}
KIND_OF_AUGUST_TYPE = {forms.august: kind for kind, forms in FORMS.items() if forms.august}
BUFFER_KINDS = frozenset({Kind.UTF8, Kind.BYTES, Kind.F64_LIST})
"""The results that C allocates, and August copies and releases."""

INTEGER_RANGES = {Kind.I64: (-(2**63), 2**63 - 1), Kind.I32: (-(2**31), 2**31 - 1)}

MODIFIER_OF_OWNERSHIP: dict[Ownership, str | None] = {
    Ownership.READ: None,
    Ownership.BORROW: "borrow",
    Ownership.CONSUME: "own",
}
OWNERSHIP_OF_MODIFIER = {modifier: ownership for ownership, modifier in MODIFIER_OF_OWNERSHIP.items()}
