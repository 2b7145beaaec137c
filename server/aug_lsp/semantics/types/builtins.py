"""The built-in functions and methods. One that is missing here is unknown, and so never wrong."""

from msgspec import structs

from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import (
    BOOL,
    BUILTIN,
    C_INT,
    FLOAT,
    INT,
    STRING,
    UNTYPED,
    VOID,
    Type,
    applied,
    variable,
)

_T, _K, _V = map(variable, "TKV")
_BYTES, _JSON = BUILTIN["Bytes"], BUILTIN["Json"]
_STRINGS = applied("List", [STRING])
_CONVERSION = "ConversionError"


def _operation(name: str, result: Type, error: str | None = None, /, **parameters: Type) -> Signature:
    inputs = tuple(Parameter(label, type_) for label, type_ in parameters.items())
    return Signature(name, None, inputs, result, (BUILTIN[error],) if error else ())


def _table(*operations: Signature) -> dict[str, Signature]:
    return {operation.name: operation for operation in operations}


def _positional(signature: Signature, *variables: str) -> Signature:
    return structs.replace(signature, checked=False, variables=variables)


def _effect(signature: Signature) -> Signature:
    return structs.replace(signature, has_effect=True)


FUNCTIONS = _table(
    _effect(_operation("print", VOID, value=UNTYPED)),
    _effect(_operation("arguments", _STRINGS)),
    _effect(_operation("read_file", STRING, "FileError", path=STRING)),
    _effect(_operation("write_file", VOID, "FileError", path=STRING, content=STRING)),
    _effect(_operation("exit", VOID, status=INT)),
    _operation("c_int", C_INT, _CONVERSION, value=INT),
    _operation("int", INT, value=C_INT),
    _operation("sourceLocation", applied("Tuple", [STRING, INT, INT])),
    _operation("Json", _JSON, value=UNTYPED),
    _positional(_operation("assert", VOID, condition=BOOL)),
    _positional(_operation("assertEqual", VOID, actual=UNTYPED, expected=UNTYPED)),
    _positional(_operation("List", applied("List", [_T])), "T"),
    _positional(_operation("Set", applied("Set", [_T])), "T"),
    _positional(_operation("Map", applied("Map", [_K, _V])), "K", "V"),
    _positional(_operation("Tuple", UNTYPED)),
    Signature("Shared", None, (Parameter("value", _T, "own"),), applied("Shared", [_T]), variables=("T",)),
    *(_operation(name, BUILTIN[name]) for name in sorted(BUILTIN_ERRORS)),
)

VARIABLES = {"List": ("T",), "Set": ("T",), "Map": ("K", "V")}
_LENGTH = _operation("length", INT)
METHODS = {
    "List": _table(
        _LENGTH,
        _operation("get", _T, "IndexError", index=INT),
        _operation("at", _T.with_optional(True), index=INT),
        _operation("append", VOID, value=_T),
        _operation("join", STRING, separator=STRING),
    ),
    "Set": _table(_LENGTH, _operation("contains", BOOL, value=_T), _operation("add", VOID, value=_T)),
    "Map": _table(
        _LENGTH,
        _operation("get", _V.with_optional(True), key=_K),
        _operation("take", _V.with_optional(True), key=_K),
        _operation("contains", BOOL, key=_K),
        _operation("set", VOID, key=_K, value=_V),
    ),
    "Tuple": _table(_LENGTH, _operation("get", UNTYPED, index=INT)),
    "string": _table(
        _LENGTH,
        _operation("byteLength", INT),
        _operation("utf16Length", INT),
        _operation("codePointLength", INT, _CONVERSION),
        _operation("graphemeLength", INT, _CONVERSION),
        _operation("graphemes", _STRINGS, _CONVERSION),
        _operation("bytes", _BYTES),
        _operation("startsWith", BOOL, prefix=STRING),
        _operation("endsWith", BOOL, suffix=STRING),
        _operation("compare", INT, other=STRING),
        _operation("split", _STRINGS, separator=STRING),
        _operation("replace", STRING, _CONVERSION, search=STRING, replacement=STRING),
        _operation("trim", STRING),
        _operation("parseInteger", INT, _CONVERSION),
        _operation("parseFloat", FLOAT, _CONVERSION),
        _operation("isDecimal", BOOL),
        _operation("compareDecimal", INT, _CONVERSION, other=STRING),
        _operation("isToken", BOOL, min=INT, max=INT),
    ),
    "Bytes": _table(
        _LENGTH,
        _operation("slice", _BYTES, "IndexError", start=INT, end=INT),
        _operation("hex", STRING),
        _operation("base64url", STRING),
        _operation("text", STRING, _CONVERSION),
    ),
    "float": _table(_operation("isFinite", BOOL), _operation("float32", FLOAT, _CONVERSION)),
    "Json": _table(
        _operation("has", BOOL, name=STRING),
        _operation("get", _JSON.with_optional(True), name=STRING),
        _operation("require", _JSON, "JsonError", name=STRING),
        _operation("string", STRING, "JsonError"),
        _operation("integer", INT, "JsonError"),
        _operation("boolean", BOOL, "JsonError"),
        _operation("items", applied("List", [_JSON]), "JsonError"),
        _operation("stringify", STRING, "JsonError"),
        # A record that validates adds errors of its own.
        Signature("decode", None, (), _T, (BUILTIN["JsonError"], UNTYPED), variables=("T",)),
    ),
}
STORING = frozenset({"List", "Set", "Tuple", "append", "add", "set"})
"""The built-in operations that keep their arguments in a collection."""
