"""What is sent to libclang and what comes back. Files are numbered in the order of the request."""

from enum import Enum

from msgspec import Struct

UNKNOWN_TYPE = "?"
"""In `CType.plain`, a type that could not be worked out."""
UNKNOWN_SIZE = -1


class Linkage(Enum):
    C = "C"
    STATIC = "static"
    CPP = "C++"
    OVERLOAD = "overload"
    """C++, beside a prototype of the same name that has C linkage and other types."""
    UNKNOWN = "unknown"


class Include(Struct, frozen=True):
    """The name in an `#include` or `__has_include`."""

    name: str
    quoted: bool


class Request(Struct, frozen=True):
    texts: tuple[bytes, ...]
    """The header first, then whatever it may include."""
    links: tuple[tuple[int, Include, int], ...]
    """The including file, the name it uses, and the file that this name means."""
    standard: frozenset[str]
    """The standard headers that the texts include."""
    triple: str
    defines: tuple[str, ...] = ()
    language: str = ""
    """For a source, as after Clang's `-x`. The reply then has definitions alone, of the `wanted` symbols."""
    wanted: frozenset[str] = frozenset()
    blank_macros: tuple[str, ...] = ()
    """Macros whose definitions are absent, and that are read as empty."""


class CType(Struct, frozen=True, gc=False, array_like=True):
    written: str
    """The type as written, with its typedef names."""
    plain: str
    """Without typedefs and outermost qualifiers, and with arrays as pointers. Equal means compatible."""
    size: int = UNKNOWN_SIZE
    """For a definition, the bytes of the type or of what its pointers end in. 0 for an incomplete struct."""


class Declaration(Struct, frozen=True, gc=False, array_like=True):
    """A function's prototype or definition."""

    symbol: str
    file: int
    offset: int
    """The offset of the name, or of the macro that produces it."""
    returns: CType
    params: tuple[CType, ...]
    names: tuple[str, ...]
    variadic: bool = False
    lists_parameters: bool = True
    """False for `f()`."""
    c_convention: bool = True
    doubtful: bool = False
    """True if it, or a type that it uses, has an error. Clang then substitutes `int`, so the types may be wrong."""
    linkage: Linkage = Linkage.C
    start: int = 0
    """For a definition, the offset of its first word."""

    @property
    def is_fully_known(self) -> bool:
        return not self.doubtful and not any(
            each.plain.startswith(UNKNOWN_TYPE) for each in (self.returns, *self.params)
        )


class Field(Struct, frozen=True):
    name: str
    type: CType
    """Here `plain` keeps arrays, qualifiers and bit widths."""
    byte_offset: int
    file: int
    offset: int


class Record(Struct, frozen=True):
    """The type that has the error record's name."""

    plain: str
    size: int
    """Negative if the type is incomplete."""
    alignment: int
    fields: tuple[Field, ...]
    file: int
    offset: int
    doubtful: bool


class Problem(Struct, frozen=True):
    """An error from Clang."""

    message: str
    file: int | None
    """None for the command line and the standard headers."""
    offset: int
    missing: str | None = None
    """The name of an include that was not found."""
    conflicting: str | None = None
    """The function that is declared again with another type."""


class Reply(Struct, frozen=True):
    declarations: tuple[Declaration, ...] = ()
    error_record: Record | None = None
    opaque: frozenset[str] = frozenset()
    """The structs and unions that functions point to and that have no definition."""
    problems: tuple[Problem, ...] = ()
    failure: str | None = None
    """Why there is no answer at all."""


OUT_OF_TIME = Reply(failure="libclang ran out of the time that a package's headers may take")
STILL_READING = Reply(failure="libclang is still reading it")
