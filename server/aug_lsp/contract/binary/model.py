"""What a library file offers to a linker."""

from enum import Enum

from msgspec import Struct

GCC_BITCODE_MARK = "__gnu_lto_slim"
"""The one symbol of an object that holds only GCC's intermediate code."""
MOST_DEPENDENCIES = 1_000
UNKNOWN_TARGET = "an unknown target"
_SYSTEMS = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}
_FORMATS = {"linux": "ELF", "macos": "Mach-O", "windows": "PE"}


class Symbol(Enum):
    """The kind of a symbol. For a name that is defined more than once, the lowest value wins."""

    FUNCTION = 0
    """A function, or any linkable symbol that is not known to be data."""
    DATA = 1
    HIDDEN = 2


class Linkage(Enum):
    SHARED = "shared library"
    STATIC = "static archive"
    IMPORT = "import library"
    PROGRAM = "program"


class Loading(Struct, frozen=True):
    """What a shared ELF or Mach-O library asks of the system's loader."""

    own_name: str | None = None
    """Its soname or install name: what a program that links it will ask for."""
    libraries: tuple[str, ...] = ()
    """The libraries that it cannot load without, spelled as in the file."""
    search_paths: tuple[str, ...] = ()
    passes_on_paths: bool = True
    """False for `DT_RUNPATH`, which serves this library alone and makes it ignore inherited paths."""
    imports: dict[str, str | None] = {}
    """Its undefined symbols, weak ones aside, each with the library in which the linker saw it, if that is known."""
    needed_versions: dict[str, tuple[str, ...]] = {}
    """Symbol versions, such as `GLIBCXX_3.4.29`, by library."""
    defined_versions: frozenset[str] = frozenset()
    platforms: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """For Mach-O: each Apple platform that it is built for, with the oldest release that it runs on."""

    def __post_init__(self) -> None:
        if len(self.libraries) + len(self.search_paths) > MOST_DEPENDENCIES:
            raise Unsupported(f"names more than the limit of {MOST_DEPENDENCIES:,} libraries and search paths")


class Image(Struct, frozen=True):
    """The code for one target. A universal Mach-O file has several."""

    os: str
    """Spelled as in the manifest, and inferred from the format. Empty, like `arch`, for an archive of bitcode."""
    arch: str
    linkage: Linkage
    symbols: dict[str, Symbol]
    """By their names in C."""
    libc: str | None = None
    """`glibc` or `musl`, if the image asks for one."""
    glibc: tuple[int, ...] = ()
    """The newest version of glibc that it needs."""
    gap: str | None = None
    """Why `symbols` may be incomplete."""
    needs: frozenset[str] = frozenset()
    """For a program, the symbols that it imports from libraries."""
    loading: Loading | None = None
    shareable: frozenset[str] = frozenset()
    """Exports that another library may also define without harm: the weak, the unique and the versioned."""
    has_debug_info: bool = False
    """Whether a shared ELF library has DWARF, or names a file that has."""
    references: dict[str, frozenset[str]] = {}
    """For an ELF archive: the undefined symbols of the member that defines each symbol, if that member was read."""

    def offers(self, function: str) -> bool:
        return self.symbols.get(function) is Symbol.FUNCTION

    @property
    def target(self) -> str:
        return f"{_SYSTEMS[self.os]} {self.arch}" if self.os else UNKNOWN_TARGET

    @property
    def format(self) -> str:
        if self.os == "windows" and self.linkage is not Linkage.SHARED:
            return f"COFF {self.linkage.value}"
        return f"{_FORMATS.get(self.os, '')} {self.linkage.value}".lstrip()


class Binary(Struct, frozen=True):
    images: tuple[Image, ...] = ()
    problem: str | None = None
    """Why there are no images. It continues a sentence that begins with the file's name."""
    damaged: bool = False
    """Whether a linker would refuse the file too."""


class Damaged(Exception):
    """A linker would refuse the file. The message is a `Binary.problem`."""


class Unsupported(Exception):
    """A linker may understand the file, but we do not. Its text is a `Binary.problem`."""


def define(symbols: dict[str, Symbol], name: str, symbol: Symbol) -> None:
    earlier = symbols.get(name)
    if earlier is None or symbol.value < earlier.value:
        symbols[name] = symbol


def name_at(strings: bytes, offset: int) -> str:
    end = strings.find(b"\0", offset)
    if end < 0:
        raise Damaged("is damaged: a symbol's name lies outside its table")
    return strings[offset:end].decode("utf-8", "replace")


def leb128(data: bytes, at: int, table: str = "entries") -> tuple[int, int]:
    """An unsigned number of varying length, and where it ends. `table` says in an error what was being read."""
    value = shift = 0
    for byte in data[at : at + 20]:
        value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
        if byte < 0x80:
            return value, at
    raise Damaged(f"is damaged: its table of {table} cannot be read")
