"""Declares the built-in functions, and the fields and methods of the built-in types.

The checker and the editor read these tables. The interpreter looks up its implementations by the same names.
"""

from msgspec import structs

from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS
from aug_lsp.semantics.types.signatures import Field, Parameter, Shape, Signature
from aug_lsp.semantics.types.types import (
    BOOL,
    BUILTIN,
    C_INT,
    ERROR,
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
_HEADERS, _STRINGS = BUILTIN["Headers"], applied("List", [STRING])
_CONVERSION = "ConversionError"


def _operation(name: str, result: Type, error: str | None = None, /, **parameters: Type) -> Signature:
    inputs = tuple(Parameter(label, type_, required=not type_.optional) for label, type_ in parameters.items())
    return Signature(name, None, inputs, result, (BUILTIN[error],) if error else ())


def _effect(signature: Signature) -> Signature:
    return structs.replace(signature, has_effect=True)


def _mutating(signature: Signature) -> Signature:
    return structs.replace(signature, mutates=True)


def _constructor(name: str, variables: tuple[str, ...], *inputs: Parameter, unless: tuple[Type, ...] = ()) -> Signature:
    return Signature(name, None, inputs, applied(name, map(variable, variables)), unless, variables=variables)


def _items(type_: Type) -> Parameter:
    return Parameter("items", type_, required=False, positional=True, variadic=True)


def _optional(label: str, type_: Type) -> Parameter:
    return Parameter(label, type_.with_optional(True), required=False)


def _decoder(name: str, error: str) -> Signature:
    """A method that builds its type argument. A record that validates its fields adds errors of its own."""
    return Signature(name, None, (), _T, (BUILTIN[error], UNTYPED), variables=("T",))


def _table(*operations: Signature) -> dict[str, Signature]:
    return {operation.name: operation for operation in operations}


def _shape(*methods: Signature, variables: tuple[str, ...] = (), fields: tuple[Field, ...] = ()) -> Shape:
    return Shape(variables, fields=fields, methods=_table(*methods))


FUNCTIONS = _table(
    _effect(_operation("print", VOID, value=UNTYPED)),
    _effect(_operation("arguments", _STRINGS)),
    _effect(_operation("read_file", STRING, "FileError", path=STRING)),
    _effect(_operation("write_file", VOID, "FileError", path=STRING, content=STRING)),
    _effect(_operation("exit", VOID, status=INT)),
    _operation("c_int", C_INT, _CONVERSION, value=INT),
    _operation("int", INT, value=C_INT),
    _operation("sourceLocation", applied("Tuple", [STRING, INT, INT])),
    Signature("assert", None, (Parameter("condition", BOOL, positional=True),), VOID),
    _operation("assertEqual", VOID, actual=UNTYPED, expected=UNTYPED),
    _constructor("List", ("T",), _items(_T)),
    _constructor("Set", ("T",), _items(_T)),
    _constructor("Map", ("K", "V")),
    # It takes one type argument for each item, which a signature cannot express.
    _constructor("Tuple", (), _items(UNTYPED)),
    _constructor("Shared", ("T",), Parameter("value", _T, "own")),
    _operation("Json", _JSON, value=UNTYPED),
    _constructor("Headers", ()),
    _constructor("HttpTestClient", ()),
    # It throws `HttpError` only if `status` is given and is not a literal.
    _constructor(
        "HttpResponse",
        ("T",),
        Parameter("body", _T),
        _optional("status", INT),
        _optional("headers", _HEADERS),
        unless=(UNTYPED,),
    ),
    _constructor(
        "ServerEvent",
        ("T",),
        Parameter("data", _T),
        _optional("id", STRING),
        _optional("event", STRING),
        _optional("retry", INT),
        unless=(BUILTIN["HttpError"],),
    ),
    *(_operation(name, BUILTIN[name]) for name in sorted(BUILTIN_ERRORS)),
)
IGNORING_OPTIONAL = frozenset({"assert", "exit", "read_file", "write_file"})
"""The functions to which the compiler lets an optional value be passed without narrowing."""

_LENGTH = _operation("length", INT)
SHAPES = {
    "List": _shape(
        _LENGTH,
        _operation("get", _T, "IndexError", index=INT),
        _operation("at", _T.with_optional(True), index=INT),
        _mutating(_operation("append", VOID, value=_T)),
        _operation("join", STRING, separator=STRING),
        variables=("T",),
    ),
    "Set": _shape(
        _LENGTH, _operation("contains", BOOL, value=_T), _mutating(_operation("add", VOID, value=_T)), variables=("T",)
    ),
    "Map": _shape(
        _LENGTH,
        _operation("get", _V.with_optional(True), key=_K),
        _mutating(_operation("take", _V.with_optional(True), key=_K)),
        _operation("contains", BOOL, key=_K),
        _mutating(_operation("set", VOID, key=_K, value=_V)),
        variables=("K", "V"),
    ),
    "Tuple": _shape(_LENGTH, _operation("get", UNTYPED, index=INT)),
    "string": _shape(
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
    "Bytes": _shape(
        _LENGTH,
        _operation("slice", _BYTES, "IndexError", start=INT, end=INT),
        _operation("hex", STRING),
        _operation("base64url", STRING),
        _operation("text", STRING, _CONVERSION),
    ),
    "float": _shape(_operation("isFinite", BOOL), _operation("float32", FLOAT, _CONVERSION)),
    "Json": _shape(
        _operation("has", BOOL, name=STRING),
        _operation("get", _JSON.with_optional(True), name=STRING),
        _operation("require", _JSON, "JsonError", name=STRING),
        _operation("string", STRING, "JsonError"),
        _operation("integer", INT, "JsonError"),
        _operation("boolean", BOOL, "JsonError"),
        _operation("items", applied("List", [_JSON]), "JsonError"),
        _operation("stringify", STRING, "JsonError"),
        _decoder("decode", "JsonError"),
    ),
    "Headers": _shape(
        _operation("with", _HEADERS, "HttpError", name=STRING, value=STRING),
        _operation("get", STRING.with_optional(True), name=STRING),
        _operation("all", _STRINGS, name=STRING),
    ),
    "HttpRequest": _shape(
        _decoder("form", "HttpError"),
        fields=(
            Field("method", None, STRING),
            Field("path", None, STRING),
            Field("headers", None, _HEADERS),
            Field("body", None, _BYTES, unless=(BUILTIN["HttpError"],)),
        ),
    ),
    "HttpResponse": _shape(
        variables=("T",), fields=(Field("body", None, _T), Field("status", None, INT), Field("headers", None, _HEADERS))
    ),
    "HttpTestClient": _shape(
        _operation(
            "request",
            applied("HttpResponse", [_BYTES]),
            "HttpError",
            method=STRING,
            path=STRING,
            headers=_HEADERS.with_optional(True),
            body=_BYTES.with_optional(True),
        )
    ),
    "ServerEvent": Shape(("T",)),
    "Shared": Shape(("T",)),
    "Task": Shape(("T",)),
    **dict.fromkeys(BUILTIN_ERRORS, Shape(parents=(ERROR,))),
}
"""By type name. A built-in type that is not listed has no members and no type parameters."""
