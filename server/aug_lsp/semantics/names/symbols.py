"""What each file declares."""

from collections.abc import Iterator, Mapping
from enum import Enum, StrEnum
from pathlib import Path
from typing import Final, Literal, TypeAlias, TypeGuard

from msgspec import Struct

from aug_lsp.base.grouping import grouped
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.project.packages import Package, module, source_tree
from aug_lsp.project.snapshot import Snapshot, Unreadable, read
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_name

BUILTIN_ERRORS = frozenset({
    "ArithmeticError", "ConcurrencyError", "ConversionError", "CryptoError", "FileError", "HttpError", "IndexError",
    "JsonError", "TimeError",
})  # fmt: skip
BUILTIN_TYPES = BUILTIN_ERRORS | {
    "int", "c_int", "float", "bool", "string", "void", "Bytes", "List", "Set", "Map", "Tuple", "Task", "Shared",
    "Error", "Data", "Json", "Html", "Headers", "HttpAction", "HttpRequest", "HttpResponse", "HttpTestClient",
    "ServerEvent", "RsaPrivateKey", "RsaPublicKey",
}  # fmt: skip
BUILTIN_FUNCTIONS = frozenset({
    "arguments", "assert", "assertEqual", "c_int", "exit", "int", "print", "read_file", "sourceLocation", "write_file",
})  # fmt: skip
BUILTIN_NAMES = BUILTIN_TYPES | BUILTIN_FUNCTIONS | {"next"}


class Form(StrEnum):
    """The kind of a declaration. The values are the words that messages use."""

    FUNCTION = "function"
    EXTERN = "extern function"
    FORWARD = "forwarded function"
    RESOURCE = "resource"
    CLASS = "class"
    RECORD = "record"
    INTERCEPTOR = "interceptor"
    INTERFACE = "interface"
    CAPABILITY = "capability"
    CHOICE = "choice"
    COMPOSITION = "composition"


FUNCTION_FORMS = (Form.FUNCTION, Form.EXTERN, Form.FORWARD)
CLASS_FORMS = (Form.CLASS, Form.RECORD)


class Symbol(Struct, frozen=True, cache_hash=True):
    """A top-level declaration, wherever in its file it stands."""

    path: Path
    name: str
    form: Form


class Builtin(Struct, frozen=True):
    name: str


class Unknown(Enum):
    """The name may well exist: it comes from a broken line, a failed import or a package that is not installed."""

    UNKNOWN = "unknown"


UNKNOWN: Final = Unknown.UNKNOWN
Meaning: TypeAlias = Symbol | Builtin | Literal[Unknown.UNKNOWN]


class Names(Struct, frozen=True):
    """The names that a file declares or sees, or that a folder offers."""

    known: Mapping[str, Symbol | Literal[Unknown.UNKNOWN]]
    complete: bool = True

    def get(self, name: str) -> Symbol | Literal[Unknown.UNKNOWN] | None:
        """The name's meaning; `UNKNOWN` if it may exist, and None if it certainly does not."""
        return self.known.get(name, None if self.complete else UNKNOWN)

    def symbols(self) -> list[Symbol]:
        return [symbol for symbol in self.known.values() if symbol is not UNKNOWN]

    def public(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols() if not is_private(symbol.name)]


_FORMS = {
    nodes.Function: Form.FUNCTION,
    nodes.Extern: Form.EXTERN,
    nodes.Forward: Form.FORWARD,
    nodes.Resource: Form.RESOURCE,
    nodes.Choice: Form.CHOICE,
    nodes.Composition: Form.COMPOSITION,
}
_DECLARATIONS = frozenset({*_FORMS, nodes.Class, nodes.Interface})


@query
def declarations(snapshot: Snapshot, path: Path) -> Mapping[str, nodes.Declaration]:
    """The first declaration of each name. It differs after every edit, so other files should ask for `declared`."""
    found: dict[str, nodes.Declaration] = {}
    for item in module(snapshot, path).items:
        if is_declaration(item):
            found.setdefault(item.name.text, item)
    return found


@query
def declared(snapshot: Snapshot, path: Path) -> Names:
    parsed = module(snapshot, path)
    known: dict[str, Symbol | Literal[Unknown.UNKNOWN]] = {
        word: UNKNOWN for item in parsed.items if type(item) is nodes.Broken for word in item.words
    }
    known |= {name: Symbol(path, name, form_of(node)) for name, node in declarations(snapshot, path).items()}
    refused = any(problem.kind in ("too-deep", "encoding") for problem in parsed.problems)
    return Names(known, complete=not refused and not isinstance(read(snapshot, path), Unreadable))


def package_symbols(snapshot: Snapshot, package: Package) -> Iterator[Symbol]:
    return (symbol for path in source_tree(snapshot, package).modules for symbol in declared(snapshot, path).symbols())


@query
def symbols_by_name(snapshot: Snapshot, package: Package) -> Mapping[str, list[Symbol]]:
    return grouped(package_symbols(snapshot, package), lambda symbol: symbol.name)


def declared_nodes(snapshot: Snapshot, path: Path) -> list[tuple[Symbol, nodes.Declaration]]:
    symbols, first = declared(snapshot, path).known, declarations(snapshot, path)
    return [(symbol, node) for name, node in first.items() if (symbol := symbols[name]) is not UNKNOWN]


def declaration(snapshot: Snapshot, symbol: Symbol) -> nodes.Declaration:
    return declarations(snapshot, symbol.path)[symbol.name]


def locate(snapshot: Snapshot, symbol: Symbol) -> Location:
    name = declaration(snapshot, symbol).name
    return Location(symbol.path, name.start, name.end)


def is_declaration(item: nodes.Item) -> TypeGuard[nodes.Declaration]:
    """Several times faster than `isinstance`, which is slow for each struct class that does not match."""
    return type(item) in _DECLARATIONS


def form_of(node: nodes.Declaration) -> Form:
    if type(node) is nodes.Class or type(node) is nodes.Interface:
        return Form.CLASS if node.form == "error" else Form(node.form)
    return _FORMS[type(node)]


def is_private(name: str) -> bool:
    return name.startswith("_")


def is_importable(name: str) -> bool:
    """Whether an `import` or `export` line can name a declaration, a file or a folder of this name."""
    return is_name(name) and not is_private(name)


def stored_name(field: nodes.Parameter) -> str:
    """The name that a header field has inside its class."""
    return (field.storage or field.name).text


def field_label(field: nodes.Parameter) -> str:
    """The label that a constructor call gives a header field: `int _count` has the label `count`."""
    return field.name.text if field.storage else field.name.text.removeprefix("_")
